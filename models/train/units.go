package train

import (
	"cmp"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
)

// arrangeEvery is the fewest updates between two changes to an ordered model's units. Each change takes
// the weights out of the machine and back.
const arrangeEvery = 32

// arrange prepares the hidden units for the next run of updates.
func (t *trainer) arrange() error {
	since, before := t.updates-t.arranged.updates, t.units
	if t.Model == models.RBM || since < arrangeEvery {
		return t.makeRoom()
	}
	if t.Model == models.IRBM && 2*(t.units-t.arranged.units) > since {
		t.units = min(max(int(t.Growth*float64(t.units)), t.units), t.MaxHidden)
	}
	t.arranged.updates, t.arranged.units = t.updates, t.units
	t.source.Seed(graph.Derive(t.Seed, "units", t.updates), 0)
	if err := t.makeRoom(); err != nil {
		return err
	}
	return cmp.Or(t.awaken(before), t.flip(), t.permute())
}

// makeRoom moves every state to a larger program, if the next run can need one. What is new is zero.
func (t *trainer) makeRoom() error {
	if t.room() <= t.model.Hidden() {
		return nil
	}
	old, machine := t.program, t.machine
	if err := t.compile(t.model.Resized(t.room())); err != nil {
		return err
	}
	defer machine.Close()
	for i, l := range old.Leaves() {
		if l.Next == nil {
			continue
		}
		value := graph.NewMatrix(l.Shape, l.Type)
		if err := machine.Get(l.Name, value); err != nil {
			return err
		}
		if err := t.machine.Set(l.Name, value.Resized(t.program.Leaves()[i].Shape)); err != nil {
			return err
		}
	}
	return nil
}

// awaken puts the units from first on to use. Zero weights would leave them all alike, and L1 would
// then erase most of them.
func (t *trainer) awaken(first int) error {
	if first == t.units {
		return nil
	}
	w := graph.NewMatrix(t.model.W.Shape, graph.Real)
	if err := t.machine.Get(models.StateW, w); err != nil {
		return err
	}
	for i := range w.Rows {
		for j := first; j < t.units; j++ {
			w.Set(i, j, firstWeight(t.random))
		}
	}
	return cmp.Or(t.machine.Set(models.StateW, w), t.machine.Set(models.StateUnits, graph.RowVector(float32(t.units))))
}
