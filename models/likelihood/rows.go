package likelihood

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
)

// knownRows is the most rows of one table that go into the bound on ln Z.
const knownRows = 20000

// knownLogZ returns the part of ln Z that comes from the distinct, complete rows of tables, which may be nil.
// Rows with real columns have densities, which bound nothing.
func knownLogZ(ctx context.Context, b graph.Backend, m *models.Model, tables []*data.Table) (float64, error) {
	distinct := rowList{columns: m.Visible()}
	for _, t := range tables {
		if t == nil || t.Dense() {
			continue
		}
		if err := m.CheckRows(t); err != nil {
			return 0, err
		}
		for r := 0; r < t.Rows(); r += (t.Rows() + knownRows - 1) / knownRows {
			if t.Gaps(r) == nil {
				distinct.rows = append(distinct.rows, t.Row(r))
			}
		}
	}
	if distinct.rows == nil {
		return math.Inf(-1), nil
	}
	slices.SortFunc(distinct.rows, slices.Compare)
	distinct.rows = slices.CompactFunc(distinct.rows, slices.Equal)
	weights, err := m.LogWeights(ctx, b, distinct)
	if err != nil {
		return 0, err
	}
	return floats.LogSumExp(weights), nil
}

type rowList struct {
	rows    [][]uint64
	columns int
}

func (l rowList) Rows() int          { return len(l.rows) }
func (l rowList) Columns() int       { return l.columns }
func (l rowList) Row(i int) []uint64 { return l.rows[i] }

// baseline returns the NLL of the cells that rows have, under independent columns with the model's means.
// A real column is normal, with the training rows' mean and variance.
func baseline(m *models.Model, rows *data.Table) float64 {
	means, sums, observed, total := m.Means, rows.Sums(), rows.Observed(), 0.0
	if means == nil {
		means = models.Means(rows)
	}
	spans := rows.Schema().Spans()
	for _, span := range spans {
		for u := span.First; u < span.End; u++ {
			switch n := float64(observed[u]); span.Type {
			case data.Binary:
				total -= sums[u]*math.Log(means[u]) + (n-sums[u])*math.Log1p(-means[u])
			case data.Categorical:
				total -= sums[u] * math.Log(means[u])
			default:
				total += n * math.Log(math.Sqrt(2*math.Pi)*span.Scale)
			}
		}
	}
	values, reals := make([]float32, rows.Columns()), slices.DeleteFunc(spans, func(s data.Span) bool { return s.Type != data.Real })
	for r := range rows.Rows() {
		if total += m.Schema.Surprise(rows, r); len(reals) > 0 {
			rows.Values(r, values)
		}
		for _, span := range reals {
			total += math.Pow(float64(values[span.First]), 2) / 2
		}
	}
	return total / float64(rows.Rows())
}
