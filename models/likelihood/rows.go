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

// logWeights returns −F of each row.
func logWeights(ctx context.Context, b graph.Backend, m *models.Model, rows models.Rows) ([]float64, error) {
	weights := make([]float64, 0, rows.Rows())
	err := m.MapRows(ctx, b, rows, models.Net.LogWeight, func(batch graph.Matrix) { weights = append(weights, batch.Float64s()...) })
	return weights, err
}

// knownLogZ returns the part of ln Z that comes from the distinct rows of tables, which may be nil.
func knownLogZ(ctx context.Context, b graph.Backend, m *models.Model, tables []*data.Table) (float64, error) {
	distinct := rowList{columns: m.Visible()}
	for _, t := range tables {
		if t == nil {
			continue
		}
		if err := m.CheckRows(t); err != nil {
			return 0, err
		}
		for r := 0; r < t.Rows(); r += (t.Rows() + knownRows - 1) / knownRows {
			distinct.rows = append(distinct.rows, t.Row(r))
		}
	}
	slices.SortFunc(distinct.rows, slices.Compare)
	distinct.rows = slices.CompactFunc(distinct.rows, slices.Equal)
	weights, err := logWeights(ctx, b, m, distinct)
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

// baseline returns the NLL of rows under independent columns with the given means.
func baseline(means []float64, rows *data.Table) float64 {
	total := 0.0
	for c, ones := range rows.Ones() {
		total -= float64(ones)*math.Log(means[c]) + float64(rows.Rows()-ones)*math.Log1p(-means[c])
	}
	return total / float64(rows.Rows())
}
