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

// zeroUnits is how many of an iRBM's endless zero units are summed. At β = 1.3 the rest weigh 10⁻¹⁸.
const zeroUnits = 200

// Truth is a tiny model in float64, defined by its energy alone and solved by listing every state.
// Rows are integers, with column c in bit c.
type Truth struct {
	Kind    models.Kind
	Beta    float64
	W, A, B []float64
}

// NewTruth copies a model.
func NewTruth(m *models.Model) Truth {
	return Truth{m.Kind, m.Beta, m.W.Float64s(), m.A.Float64s(), m.B.Float64s()}
}

// energy is that of visible units v and the first z hidden units, of which the stored ones are h.
func (t Truth) energy(v, h, z int) float64 {
	e := 0.0
	for i, a := range t.A {
		e -= a * float64(v>>i&1)
		for j := range t.B {
			e -= t.W[i*len(t.B)+j] * float64(v>>i&1*(h>>j&1))
		}
	}
	for j, b := range t.B {
		e -= b * float64(h>>j&1)
		if t.Kind != models.RBM && j < z {
			e += t.Beta * math.Log(1+math.Exp(b))
		}
	}
	return e + float64(max(z-len(t.B), 0))*t.Beta*math.Ln2
}

// LogWeight returns ln Σ exp(−energy) over all hidden states.
func (t Truth) LogWeight(v int) float64 {
	n := len(t.B)
	first, last := 1, n
	switch t.Kind {
	case models.RBM:
		first = n
	case models.IRBM:
		last += zeroUnits
	}
	var terms []float64
	for z := first; z <= last; z++ {
		for h := range 1 << min(z, n) {
			// Each zero unit has two states, of equal energy.
			terms = append(terms, float64(max(z-n, 0))*math.Ln2-t.energy(v, h, z))
		}
	}
	return floats.LogSumExp(terms)
}

// Distribution returns the probability of every row, and ln Z.
func (t Truth) Distribution() (p []float64, logZ float64) {
	for v := range 1 << len(t.A) {
		p = append(p, t.LogWeight(v))
	}
	logZ = floats.LogSumExp(p)
	for v := range p {
		p[v] = math.Exp(p[v] - logZ)
	}
	return p, logZ
}

// Sample draws n exact rows.
func (t Truth) Sample(r *rand.Rand, n int) *data.Table {
	p, _ := t.Distribution()
	rows, draw := data.NewTable(n, len(t.A)), distuv.NewCategorical(p, r)
	for i := range n {
		rows.Row(i)[0] = uint64(draw.Rand())
	}
	return rows
}

// NLL returns the mean negative log-likelihood of rows.
func (t Truth) NLL(rows *data.Table) float64 {
	p, _ := t.Distribution()
	total := 0.0
	for i := range rows.Rows() {
		total -= math.Log(p[rows.Row(i)[0]])
	}
	return total / float64(rows.Rows())
}

// Conditional returns the probability of the row v given the hidden units h.
func (t Truth) Conditional(v, h int) float64 {
	weight, total := 0.0, 0.0
	for other := range 1 << len(t.A) {
		w := math.Exp(-t.energy(other, h, 0))
		if total += w; other == v {
			weight = w
		}
	}
	return weight / total
}

// HiddenMeans returns the probability that each stored unit is on, given v.
func (t Truth) HiddenMeans(v int) []float64 {
	means := make([]float64, len(t.B))
	for j := range means {
		// A weight far below zero, from one more column that is always 1, rules out the states with j on.
		off := Truth{t.Kind, t.Beta, append(slices.Clone(t.W), make([]float64, len(t.B))...), append(slices.Clone(t.A), 0), t.B}
		off.W[len(t.W)+j] = -1000
		means[j] = -math.Expm1(off.LogWeight(v|1<<len(t.A)) - t.LogWeight(v))
	}
	return means
}

// Stack returns a DBN with those numbers of units, from the visible ones up, and parameters as in [Model].
func Stack(r *rand.Rand, kind models.Kind, deviation float64, units ...int) *models.Stack {
	s := &models.Stack{}
	for i := range units[1:] {
		s.Layers = append(s.Layers, Model(r, kind, units[i], units[i+1], deviation))
	}
	return s
}

// StackDistribution returns the probability of every visible row of a tiny DBN.
func StackDistribution(s *models.Stack) []float64 {
	above, _ := NewTruth(s.Top()).Distribution()
	for _, m := range slices.Backward(s.Layers[:len(s.Layers)-1]) {
		t, below := NewTruth(m), make([]float64, 1<<m.Visible())
		for v := range below {
			for h, p := range above {
				below[v] += p * t.Conditional(v, h)
			}
		}
		above = below
	}
	return above
}
