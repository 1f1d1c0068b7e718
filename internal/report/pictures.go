package report

import (
	"bytes"
	"context"
	"image/png"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
)

// Picture encodes rows as a grid, so many across.
func Picture(rows *data.Table, shape data.Image, across int) ([]byte, error) {
	var out bytes.Buffer
	err := png.Encode(&out, data.Grid(rows, shape, across))
	return out.Bytes(), err
}

// Filters returns the weights of up to n hidden units as grey rows, with zero at ½ and each unit scaled to
// its largest. An ordered model shows its first units, and an RBM its strongest.
func Filters(m *models.Model, n int) *data.Table {
	w, strength, units := m.W.Transposed(), make([]float64, m.Hidden()), make([]int, m.Hidden())
	for j := range strength {
		if m.Kind == models.RBM {
			strength[j] = -floats.Norm(w.Slice(j, 1).Float64s(), 2)
		}
	}
	floats.ArgsortStable(strength, units)
	out := data.NewGreyTable(min(n, len(units)), m.Visible())
	for r := range out.Rows() {
		const faint = 0.1 // weights below it are not blown up into noise
		row := w.Slice(units[r], 1)
		largest := float32(max(floats.Norm(row.Float64s(), math.Inf(1)), faint))
		for i, v := range row.Floats {
			row.Floats[i] = 0.5 + v/largest/2
		}
		out.SetValues(r, row.Floats)
	}
	return out
}

// Reconstructions returns rows, and then each stack's reconstructions of them.
func Reconstructions(ctx context.Context, b graph.Backend, rows *data.Table, stacks ...*models.Stack) (*data.Table, error) {
	out, values := data.NewGreyTable((1+len(stacks))*rows.Rows(), rows.Columns()), make([]float32, rows.Columns())
	for r := range rows.Rows() {
		rows.Values(r, values)
		out.SetValues(r, values)
	}
	done := rows.Rows()
	for _, s := range stacks {
		if err := s.MapRows(ctx, b, rows, 0, models.Nets.Reconstruction, func(batch graph.Matrix) {
			for r := range batch.Rows {
				out.SetValues(done, batch.Slice(r, 1).Floats)
				done++
			}
		}); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// Interleaved turns the result of [Reconstructions] for one stack into lines, so many across, of rows
// above their reconstructions.
func Interleaved(t *data.Table, across int) *data.Table {
	n := t.Rows() / 2
	var order []int
	for first := 0; first+across <= n; first += across {
		for i := range 2 * across {
			order = append(order, first+i%across+i/across*n)
		}
	}
	return t.Select(order)
}
