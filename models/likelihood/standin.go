package likelihood

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
)

// standInVariance is the most noise, in nats², that the log weights may gain for the sake of speed.
const standInVariance = 0.1

// standIn returns the model to anneal in place of m. If it is close enough on rows, that is a copy whose
// coarse products are exact. One more step of importance sampling, [logRatios], then leads from it to m,
// so the estimate is of m's own ln Z.
func standIn(ctx context.Context, b graph.Backend, m *models.Model, rows graph.Matrix) (*models.Model, error) {
	if m.Type() == graph.Real {
		return m, nil
	}
	hidden := make([]float64, m.Hidden())
	err := m.MapRows(ctx, b, bitRows(rows), models.Net.HiddenMeans, func(h graph.Matrix) {
		for r := range h.Rows {
			floats.AddScaled(hidden, 1/float64(rows.Rows), h.Slice(r, 1).Float64s())
		}
	})
	if err != nil {
		return nil, err
	}
	// The biases take over what the rounding loses at the layers' means.
	rounded := m.Resized(m.Hidden())
	rounded.W = m.W.Coarsened()
	a, c := m.A.Float64s(), m.B.Float64s()
	for k, w := range m.W.Floats {
		i, j, lost := k/m.Hidden(), k%m.Hidden(), float64(w-rounded.W.Floats[k])
		a[i], c[j] = a[i]+lost*hidden[j], c[j]+lost*m.Means[i]
		rounded.A.Floats[i], rounded.B.Floats[j] = float32(a[i]), float32(c[j])
	}
	ratios, err := logRatios(ctx, b, m, rounded, rows)
	if err != nil || !(stat.Variance(ratios, nil) <= standInVariance) {
		return m, err
	}
	return rounded, nil
}

// logRatios returns each row's −F under the model to, less that under from.
func logRatios(ctx context.Context, b graph.Backend, to, from *models.Model, rows graph.Matrix) ([]float64, error) {
	if to == from {
		return make([]float64, rows.Rows), nil
	}
	ratios, err := to.LogWeights(ctx, b, bitRows(rows))
	if err != nil {
		return nil, err
	}
	before, err := from.LogWeights(ctx, b, bitRows(rows))
	if err == nil {
		floats.Sub(ratios, before)
	}
	return ratios, err
}

func bitRows(m graph.Matrix) rowList {
	list := rowList{columns: m.Cols}
	for r := range m.Rows {
		list.rows = append(list.rows, m.BitRow(r))
	}
	return list
}
