package likelihood

import (
	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
)

// The search for modes starts from up to startsOfAKind points of each kind, and takes climbs steps.
const startsOfAKind, climbs = 16, 24

// modeLogZ returns a lower bound on ln Z that needs no chain to find its way: the best that mean-field
// ascent reaches. It sees modes that are too narrow for forward AIS and hold no row for the reverse run.
// The hidden weight is convex, so for independent columns with any means μ, ln Z is at least that weight at
// μ, plus their mean energy and their entropy.
func modeLogZ(b graph.Backend, m *models.Model, rows graph.Matrix) (float64, error) {
	p := graph.New("modes")
	net, means := m.Declare(p), p.Variable("means", modeStarts(m, rows))
	z := net.VisibleInput(net.HiddenMeans(means))
	next := net.Mean(z)
	means.Becomes(next)
	p.Output("result", net.HiddenWeight(next).Add(net.MeanField(next, z).RowSum()))
	bounds, err := graph.Result(b, p, climbs)
	if err != nil {
		return 0, err
	}
	return floats.Max(bounds.Float64s()), nil
}

// modeStarts returns rows that are even, from all 0 to all 1; some of the given rows; and the column means,
// moved towards and away from the weights of the strongest hidden units.
func modeStarts(m *models.Model, rows graph.Matrix) graph.Matrix {
	var cells []float32
	add := func(at func(column int) float32) {
		for c := range m.Visible() {
			cells = append(cells, at(c))
		}
	}
	for i := range 5 {
		add(func(int) float32 { return float32(i) / 4 })
	}
	for r := range min(rows.Rows, startsOfAKind) {
		add(func(c int) float32 { return rows.At(r, c) })
	}
	sizes, units := make([]float64, m.Hidden()), make([]int, m.Hidden())
	for k, w := range m.W.Floats {
		sizes[k%m.Hidden()] -= float64(max(w, -w))
	}
	floats.ArgsortStable(sizes, units)
	for _, j := range units[:min(len(units), startsOfAKind)] {
		for _, sign := range []float32{1, -1} {
			add(func(c int) float32 { return min(max(float32(m.Means[c])+sign*m.W.At(c, j), 0), 1) })
		}
	}
	return graph.Matrix{Shape: graph.Shape{Rows: len(cells) / m.Visible(), Cols: m.Visible()}, Floats: cells}
}
