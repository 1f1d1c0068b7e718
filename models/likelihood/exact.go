package likelihood

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
)

// Auto enumerates a layer of up to autoUnits units, and Exact one of up to maxUnits.
const autoUnits, maxUnits = 24, 30

// enumerable returns the size of the smallest layer whose states give Z when the other is summed out.
func enumerable(m *models.Model) int {
	if m.Kind == models.RBM {
		return min(m.Visible(), m.Hidden())
	}
	return m.Visible()
}

// ExactLogZ returns ln Z by summing over all states of one layer. progress may be nil.
func ExactLogZ(ctx context.Context, b graph.Backend, m *models.Model, progress func(done, total int)) (float64, error) {
	units := enumerable(m)
	if units > maxUnits {
		return 0, fmt.Errorf("the exact method would sum over 2^%d states, and the limit is 2^%d: use the method ais", units, maxUnits)
	}
	if units < m.Visible() { // an RBM's layers can change places
		m = &models.Model{Kind: m.Kind, W: m.W.Transposed(), A: m.B, B: m.A}
	}
	states := &allStates{units: units}
	total, done := math.Inf(-1), 0
	err := m.MapRows(ctx, b, states, models.Net.LogWeight, func(weights graph.Matrix) {
		total, done = floats.LogSumExp([]float64{total, floats.LogSumExp(weights.Float64s())}), done+weights.Rows
		if progress != nil {
			progress(done, states.Rows())
		}
	})
	return total, err
}

// allStates lists every binary row of a width.
type allStates struct {
	units int
	row   [1]uint64
}

func (s *allStates) Rows() int    { return 1 << s.units }
func (s *allStates) Columns() int { return s.units }

func (s *allStates) Row(i int) []uint64 {
	s.row[0] = uint64(i)
	return s.row[:]
}
