package train

import (
	"errors"
	"math/rand/v2"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/optim"
)

// growthBlock is the number of units by which an iRBM's room grows.
const growthBlock = 64

// trainer feeds batches to the update's machine.
type trainer struct {
	Config
	backend graph.Backend
	*batcher
	// model gives the program its shapes and settings. The current parameters are in the machine.
	model   *models.Model
	program *graph.Program
	machine graph.Machine

	units    int
	arranged struct{ updates, units int } // when arrange last ran
	edit     editor
}

func newTrainer(b graph.Backend, set *data.Set, c Config) (*trainer, error) {
	rows := set.Train
	c.dense, c.gaps = rows.Dense(), !rows.Complete()
	t := &trainer{Config: c, backend: b, batcher: newBatcher(rows, c.Batches(rows.Rows()), c.Epochs), units: c.Hidden}
	t.source.Seed(graph.Derive(c.Seed, "start", 0), 0)

	if c.Model == models.IRBM {
		t.units = 1
	}
	schema := set.Schema
	schema.Columns, schema.Types = rows.Schema().Columns, rows.Schema().Types
	m := models.NewFor(c.Model, schema, t.room(), c.Beta)
	m.Means = models.Means(rows)
	m.A = m.Base()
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
		chains := graph.NewMatrix(graph.Shape{Rows: c.Batch, Cols: rows.Columns()}, m.Type())
		for r := range chains.Rows {
			models.CopyRow(chains, r, rows, t.random.IntN(rows.Rows()))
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

// update makes the n updates that are in the feed.
func (t *trainer) update(_, n int) error {
	if err := t.arrange(); err != nil {
		return err
	}
	if err := t.machine.Run(graph.Clock{Seed: graph.Derive(t.Seed, "updates", 0), Step: uint64(t.updates)}, n, t.feed); err != nil {
		return err
	}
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
