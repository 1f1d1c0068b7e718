package train

import (
	"context"
	"math/rand/v2"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
)

// The back end is fed up to runUpdates updates at a time, or as many as have runRows rows.
const runUpdates, runRows = 32, 1 << 14

// batcher deals out rows, an epoch at a time, to a program with the inputs of [Program].
type batcher struct {
	rows *data.Table
	feed graph.Feed

	batches, batchRows, run int // in an epoch; in the largest batch; updates fed at a time
	updates, total          int // done, and to do
	done                    int // epochs
	order                   []int32
	source                  rand.PCG
	random                  *rand.Rand
	number                  graph.Matrix // 1×1, for reading states
}

func newBatcher(rows *data.Table, batches, epochs int) *batcher {
	b := &batcher{rows: rows, batches: batches, total: batches * epochs, order: make([]int32, rows.Rows()), number: graph.RowVector(0)}
	b.batchRows = (rows.Rows() + batches - 1) / batches
	b.run, b.random = min(max(runRows/b.batchRows, 1), runUpdates), rand.New(&b.source)
	return b
}

// pass goes through the rest of an epoch, whose order comes from seed. For each run of n batches it fills the
// feed, and calls update and then after.
func (b *batcher) pass(ctx context.Context, seed uint64, update func(first, n int) error, after func() error) error {
	for i := range b.order {
		b.order[i] = int32(i)
	}
	b.source.Seed(seed, 0)
	b.random.Shuffle(len(b.order), func(i, j int) { b.order[i], b.order[j] = b.order[j], b.order[i] })
	for first := b.updates - b.done*b.batches; first < b.batches; first += b.run {
		if err := ctx.Err(); err != nil {
			return err
		}
		n := min(b.run, b.batches-first)
		b.fill(first, n)
		if err := update(first, n); err != nil {
			return err
		}
		b.updates += n
		if err := after(); err != nil {
			return err
		}
	}
	return nil
}

// batch lists the rows of one of the epoch's batches.
func (b *batcher) batch(i int) []int32 {
	bound := func(i int) int64 { return int64(i) * int64(len(b.order)) / int64(b.batches) }
	return b.order[bound(i):bound(i+1)]
}

func (b *batcher) fill(first, n int) {
	rows, shares, progress := b.feed[models.InputRows], b.feed[inputShares].Floats, b.feed[inputProgress].Floats
	clear(shares)
	// The padding must not depend on what was fed before, or a resumed run would round differently.
	clear(rows.Bits)
	clear(rows.Floats)
	clear(b.feed[models.InputGaps].Bits)
	complete := b.feed[models.InputGaps].Rows == 0 // so that the loop is short, and its waits for memory overlap
	for step := range n {
		batch := b.batch(first + step)
		for i, row := range batch {
			if complete {
				models.CopyRow(rows, step*b.batchRows+i, b.rows, int(row))
			} else {
				models.Fill(b.feed, step*b.batchRows+i, b.rows, int(row))
			}
			shares[step*b.batchRows+i] = 1 / float32(len(batch))
		}
		progress[step] = float32(float64(b.updates+step) / float64(b.total))
	}
}

// drain returns the mean, over an epoch's batches, of what they added to a state, and zeroes that.
func (b *batcher) drain(machine graph.Machine, state string) (float64, error) {
	if err := machine.Get(state, b.number); err != nil {
		return 0, err
	}
	mean := float64(b.number.Floats[0]) / float64(b.batches)
	b.number.Floats[0] = 0
	return mean, machine.Set(state, b.number)
}
