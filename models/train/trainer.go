package train

import (
	"context"
	"errors"
	"math/rand/v2"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/optim"
)

const (
	// The back end is fed up to runUpdates updates at a time, or as many as have runRows rows.
	runUpdates, runRows = 32, 1 << 14
	// growthBlock is the number of units by which an iRBM's room grows.
	growthBlock = 64
)

// trainer feeds batches to the update's machine.
type trainer struct {
	Config
	backend graph.Backend
	rows    *data.Table
	// model gives the program its shapes and settings. The current parameters are in the machine.
	model   *models.Model
	program *graph.Program
	machine graph.Machine
	feed    graph.Feed

	batches, batchRows, run int // in an epoch; in the largest batch; updates fed at a time
	updates, units          int
	arranged                struct{ updates, units int } // when arrange last ran
	order                   []int32
	source                  rand.PCG
	random                  *rand.Rand
	number                  graph.Matrix // 1×1, for reading states
	edit                    editor
}

func newTrainer(b graph.Backend, set *data.Set, c Config) (*trainer, error) {
	rows := set.Train
	t := &trainer{Config: c, backend: b, rows: rows, batches: c.Batches(rows.Rows()), units: c.Hidden, order: make([]int32, rows.Rows()), number: graph.RowVector(0)}
	t.batchRows = (rows.Rows() + t.batches - 1) / t.batches
	t.run = min(max(runRows/t.batchRows, 1), runUpdates)
	t.random = rand.New(&t.source)
	t.source.Seed(graph.Derive(c.Seed, "start", 0), 0)

	if c.Model == models.IRBM {
		t.units = 1
	}
	m := models.New(c.Model, rows.Columns(), t.room(), c.Beta)
	m.Schema, m.Means = set.Schema, models.Means(rows)
	m.Schema.Columns, m.A = rows.Columns(), m.Base()
	if c.Model != models.IRBM {
		for i := range m.W.Floats {
			m.W.Floats[i] = firstWeight(t.random)
		}
	}
	err := t.compile(m)
	if err != nil {
		return nil, err
	}
	t.feed = t.program.NewFeed(t.run)
	if c.Model == models.IRBM {
		err = t.machine.Set(models.StateUnits, graph.RowVector(1))
	}
	for rung := range c.rungs() {
		chains := graph.NewMatrix(graph.Shape{Rows: c.Batch, Cols: rows.Columns()}, graph.Binary)
		for r := range chains.Rows {
			copy(chains.BitRow(r), rows.Row(t.random.IntN(rows.Rows())))
		}
		err = errors.Join(err, t.machine.Set(stateChains(rung), chains))
	}
	return t, err
}

func firstWeight(r *rand.Rand) float32 { return float32(0.01 * r.NormFloat64()) }

func (t *trainer) compile(m *models.Model) error {
	p := Program(m, t.Config, t.batchRows)
	machine, err := t.backend.Compile(p)
	if err == nil {
		t.model, t.program, t.machine = m, p, machine
	}
	return err
}

// room is how many hidden units the next run of updates can need, as an iRBM gains at most one in each.
func (t *trainer) room() int {
	return min((t.units+t.run+growthBlock-1)/growthBlock*growthBlock, t.Largest())
}

// epoch goes once through the rows in a new order, and returns their mean free energy on the way.
// It calls advance after each run of updates.
func (t *trainer) epoch(ctx context.Context, epoch int, advance func(done, total int)) (energy float64, err error) {
	for i := range t.order {
		t.order[i] = int32(i)
	}
	t.source.Seed(graph.Derive(t.Seed, "shuffle", epoch), 0)
	t.random.Shuffle(len(t.order), func(i, j int) { t.order[i], t.order[j] = t.order[j], t.order[i] })
	t.number.Floats[0] = 0
	if err := t.machine.Set(stateEnergy, t.number); err != nil {
		return 0, err
	}
	for first := 0; first < t.batches; first += t.run {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		if err := t.update(first, min(t.run, t.batches-first)); err != nil {
			return 0, err
		}
		if advance != nil {
			advance(t.updates, t.Epochs*t.batches)
		}
	}
	err = t.machine.Get(stateEnergy, t.number)
	return float64(t.number.Floats[0]) / float64(t.batches), err
}

// update makes n updates, from the epoch's batch first on.
func (t *trainer) update(first, n int) error {
	if err := t.arrange(); err != nil {
		return err
	}
	rows, shares, progress := t.feed[inputRows], t.feed[inputShares].Floats, t.feed[inputProgress].Floats
	clear(shares)
	clear(rows.Bits)
	bound := func(batch int) int64 { return int64(batch) * int64(len(t.order)) / int64(t.batches) }
	for step := range n {
		batch := t.order[bound(first+step):bound(first+step+1)]
		for i, row := range batch {
			copy(rows.BitRow(step*t.batchRows+i), t.rows.Row(int(row)))
			shares[step*t.batchRows+i] = 1 / float32(len(batch))
		}
		progress[step] = float32(float64(t.updates+step) / float64(t.Epochs) / float64(t.batches))
	}
	if err := t.machine.Run(graph.Clock{Seed: graph.Derive(t.Seed, "updates", 0), Step: uint64(t.updates)}, n, t.feed); err != nil {
		return err
	}
	t.updates += n
	if t.Model != models.IRBM {
		return nil
	}
	err := t.machine.Get(models.StateUnits, t.number)
	t.units = int(t.number.Floats[0])
	return err
}

// snapshot returns the model as it is now, without spare room.
func (t *trainer) snapshot() (*models.Model, error) {
	m := t.model.Resized(t.model.Hidden())
	var err error
	for name, into := range m.Tensors() {
		if t.Average > 0 && t.updates > 0 {
			name += optim.Averaged
		}
		err = errors.Join(err, t.machine.Get(name, *into))
	}
	if err == nil {
		err = m.Validate()
	}
	if t.units < m.Hidden() {
		m = m.Resized(t.units)
	}
	return m, err
}
