package conformance

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/models"
)

// Columns returns a schema from a letter for each column: b for binary, r for real, or a digit for that many categories.
func Columns(letters string) data.Schema {
	s := data.Schema{Columns: len(letters), Rows: 98}
	for _, letter := range letters {
		c := map[rune]data.Column{'b': {Type: data.Binary}, 'r': {Type: data.Real, Mean: 10, Scale: 3}}[letter]
		if c.Type == "" {
			c = data.Column{Type: data.Categorical, Categories: []string{"A", "B", "C", "D", "E", "F", "G", "H", "I"}[:letter-'0']}
		}
		s.Types = append(s.Types, c)
	}
	return s
}

// MixedModel is [Model] for the columns of s.
func MixedModel(r *rand.Rand, kind models.Kind, s data.Schema, hidden int, deviation float64) *models.Model {
	m := Model(r, kind, s.Units(), hidden, deviation)
	m.Schema, m.LogVariance = s, models.NewFor(kind, s, 1, 0).LogVariance
	for _, span := range s.Spans() {
		if span.Type == data.Real {
			m.LogVariance.Floats[span.First] = float32(-r.Float64())
		}
	}
	return m
}

// Point is a row of units, with the logarithm of its weight. That of a real column is for a short stretch.
type Point struct {
	Units     []float32
	LogWeight float64
}

// Points lists the ways to complete row r of a table, with real columns on a fine grid. Their weights come from
// the model's energy alone, and add up to the row's.
func Points(m *models.Model, rows *data.Table, r int) []Point {
	const step, reach = 0.25, 9
	points := []Point{{Units: make([]float32, m.Visible())}}
	rows.Values(r, points[0].Units)
	spans := m.Schema.Spans()
	for _, span := range spans {
		if !rows.Missing(r, span.First) {
			continue
		}
		var longer []Point
		for _, p := range points {
			add := func(unit int, value float32, logWidth float64) {
				longer = append(longer, Point{slices.Clone(p.Units), p.LogWeight + logWidth})
				longer[len(longer)-1].Units[unit] = value
			}
			for u := float32(-reach); span.Type == data.Real && u <= reach; u += step {
				add(span.First, u, math.Log(step*span.Scale))
			}
			for unit := span.First; span.Type != data.Real && unit < span.End; unit++ {
				add(unit, 1, 0)
			}
			if span.Type == data.Binary {
				add(span.First, 0, 0)
			}
		}
		points = longer
	}
	for i, p := range points {
		// The row acts as one bit, whose bias is the visible energy and whose weights are what the row feeds.
		bit := Truth{m.Kind, m.Beta, make([]float64, m.Hidden()), []float64{0}, m.B.Float64s()}
		for _, span := range spans {
			for unit := span.First; unit < span.End; unit++ {
				v, a := float64(p.Units[unit]), float64(m.A.Floats[unit])
				energy := a * v
				if span.Type == data.Real {
					variance := math.Exp(float64(m.LogVariance.Floats[unit]))
					energy, v = -(v-a)*(v-a)/2/variance, v/variance
				}
				bit.A[0] += energy
				for j := range bit.W {
					bit.W[j] += v * float64(m.W.At(unit, j))
				}
			}
		}
		points[i].LogWeight += bit.LogWeight(1)
	}
	return points
}

// Marginal returns the logarithm of the total weight of points, and the means of their units.
func Marginal(points []Point) (logWeight float64, means []float64) {
	logWeight, means = math.Inf(-1), make([]float64, len(points[0].Units))
	for _, p := range points {
		logWeight = floats.LogSumExp([]float64{logWeight, p.LogWeight})
	}
	for _, p := range points {
		for u, v := range p.Units {
			means[u] += float64(v) * math.Exp(p.LogWeight-logWeight)
		}
	}
	return logWeight, means
}

// Hidden returns a copy of rows in which each cell is missing with that probability.
func Hidden(r *rand.Rand, rows *data.Table, share float64) *data.Table {
	out := rows.Slice(0, rows.Rows())
	for _, span := range rows.Schema().Spans() {
		for row := range rows.Rows() {
			if r.Float64() < share {
				out.Hide(row, span)
			}
		}
	}
	return out
}

// MixedRows draws n rows from a tiny model, and returns them with its ln Z.
func MixedRows(r *rand.Rand, m *models.Model, n int) (rows *data.Table, logZ float64) {
	points := Points(m, Hidden(r, m.Schema.NewTable(1), 1), 0)
	logZ, _ = Marginal(points)
	weights := make([]float64, len(points))
	for i, p := range points {
		weights[i] = math.Exp(p.LogWeight - logZ)
	}
	rows, draw := m.Schema.NewTable(n), distuv.NewCategorical(weights, r)
	for i := range n {
		rows.SetValues(i, points[int(draw.Rand())].Units)
	}
	return rows, logZ
}
