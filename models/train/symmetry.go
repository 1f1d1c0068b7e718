package train

import (
	"slices"
	"strings"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/optim"
)

// Shuffling an RBM's hidden units, or swapping 0 and 1 in one of them, leaves it the same model. An
// ordered model changes only for the rows that stop short of those units, so training can pick the
// form that suits it. The states are edited on the host, between runs of updates.

// flipAbove is the bias at which a unit is flipped: far enough from zero that it does not flip right back.
const flipAbove = 0.1

// editor holds the memory for editing states.
type editor struct {
	values            []float32 // of the state being edited
	reach, row, moved []float32
	units             []int
}

// read returns a state, in memory that the next read reuses.
func (t *trainer) read(name string) (graph.Matrix, error) {
	l, err := t.program.Leaf(name)
	if err != nil {
		return graph.Matrix{}, err
	}
	t.edit.values = slices.Grow(t.edit.values[:0], l.Rows*l.Cols)
	m := graph.Matrix{Shape: l.Shape, Floats: t.edit.values[:l.Rows*l.Cols]}
	return m, t.machine.Get(name, m)
}

// editUnits calls change on each row of each state that has a column for each hidden unit.
func (t *trainer) editUnits(change func(name string, i int, row []float32)) error {
	for _, l := range t.program.Leaves() {
		if owner, _, _ := strings.Cut(l.Name, " "); owner != models.StateW && owner != models.StateB && l.Name != optim.StateRunningMean {
			continue
		}
		m, err := t.read(l.Name)
		if err != nil {
			return err
		}
		for i := range m.Rows {
			change(l.Name, i, m.Slice(i, 1).Floats)
		}
		if err := t.machine.Set(l.Name, m); err != nil {
			return err
		}
	}
	return nil
}

// permute puts the first units in a random order, so that none can rely on its place.
func (t *trainer) permute() error {
	e, n := &t.edit, int(t.Permute*float64(t.units))
	if n < 2 {
		return nil
	}
	e.units = e.units[:0]
	for j := range n {
		e.units = append(e.units, j)
	}
	t.random.Shuffle(n, func(i, j int) { e.units[i], e.units[j] = e.units[j], e.units[i] })
	return t.editUnits(func(_ string, _ int, row []float32) {
		e.row = append(e.row[:0], row[:n]...)
		for to, from := range e.units {
			row[to] = e.row[from]
		}
	})
}

// flip swaps 0 and 1 in the units whose bias is positive, as centring makes half of them. Their penalty
// β·sp(b) is large, and enough of them give the first few units alone a mode that holds no data, and
// that chains seldom find. With b negative, a unit can only add to a row's weight.
func (t *trainer) flip() error {
	if !t.Center {
		return nil
	}
	e := &t.edit
	reach, err := t.read(stateReach)
	if err != nil {
		return err
	}
	e.reach, e.units = append(e.reach[:0], reach.Floats...), e.units[:0]
	b, err := t.read(models.StateB)
	for j, bias := range b.Floats {
		if bias > flipAbove {
			e.units = append(e.units, j)
		}
	}
	if err != nil || len(e.units) == 0 {
		return err
	}
	// The visible biases take over a unit's weights, as far as rows reach it.
	if err := t.moveWeights(models.StateW, models.StateA); err != nil {
		return err
	}
	if t.Average > 0 {
		if err := t.moveWeights(models.StateW+optim.Averaged, models.StateA+optim.Averaged); err != nil {
			return err
		}
	}
	return t.editUnits(func(name string, _ int, row []float32) {
		for _, j := range e.units {
			switch {
			case name == optim.StateRunningMean: // which is stored less ½
				row[j] = e.reach[j] - 1 - row[j]
			case !optim.KeepsSign(name):
				row[j] = -row[j]
			}
		}
	})
}

func (t *trainer) moveWeights(weights, biases string) error {
	e := &t.edit
	w, err := t.read(weights)
	if err != nil {
		return err
	}
	e.moved = e.moved[:0]
	for i := range w.Rows {
		sum := float32(0)
		for _, j := range e.units {
			sum += e.reach[j] * w.At(i, j)
		}
		e.moved = append(e.moved, sum)
	}
	a, err := t.read(biases)
	if err != nil {
		return err
	}
	for i, sum := range e.moved {
		a.Floats[i] += sum
	}
	return t.machine.Set(biases, a)
}
