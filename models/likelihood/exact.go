package likelihood

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
)

// Auto enumerates up to autoStates states of a layer, and Exact up to maxStates.
const autoStates, maxStates = 1 << 24, 1 << 30

// enumerable returns the layer with the fewest states that give Z when the other is summed out.
func enumerable(m *models.Model) (layer data.Schema, hidden bool) {
	if units := (data.Schema{Columns: m.Hidden()}); m.Kind == models.RBM && states(units) < states(m.Schema) {
		return units, true
	}
	return m.Schema, false
}

func states(layer data.Schema) int64 { return models.Completions(layer.Spans()) }

// ExactLogZ returns ln Z by summing over all states of one layer. progress may be nil.
func ExactLogZ(ctx context.Context, b graph.Backend, m *models.Model, progress func(done, total int)) (float64, error) {
	layer, hidden := enumerable(m)
	if states(layer) > maxStates {
		return 0, fmt.Errorf("the exact method would sum over more than the limit of 2^%.0f states: use the method ais", math.Log2(maxStates))
	}
	rows := &allStates{columns: layer.Spans(), count: int(states(layer)), row: graph.NewMatrix(graph.Shape{Rows: 1, Cols: layer.Units()}, graph.Binary)}
	taker, weight := m, models.Net.LogWeight
	if hidden { // another model then takes the rows in
		taker, weight = models.New(models.RBM, m.Hidden(), 1, 0), func(_ models.Net, h graph.Tensor) graph.Tensor {
			n := m.DeclareAs(h.Program(), "model.")
			return h.Mul(n.B).RowSum().Add(n.LogPartition(n.VisibleInput(h)).RowSum())
		}
	}
	total, done := math.Inf(-1), 0
	err := taker.MapRows(ctx, b, rows, weight, func(weights graph.Matrix) {
		total, done = floats.LogSumExp([]float64{total, floats.LogSumExp(weights.Float64s())}), done+weights.Rows
		if progress != nil {
			progress(done, rows.count)
		}
	})
	return total, err
}

// allStates lists every row that some columns can make.
type allStates struct {
	columns []data.Span
	count   int
	row     graph.Matrix
}

func (s *allStates) Rows() int    { return s.count }
func (s *allStates) Columns() int { return s.row.Cols }

func (s *allStates) Row(i int) []uint64 {
	if s.row.Bits[0] = uint64(i); s.count != 1<<s.row.Cols { // not every unit is a free bit
		clear(s.row.Bits)
		models.Complete(s.row, s.columns, i)
	}
	return s.row.Bits
}
