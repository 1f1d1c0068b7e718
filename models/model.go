// Package models defines the RBM, the ordered RBM and the infinite RBM: their parameters ([Model]),
// their free energy and Gibbs step as graphs ([Net]), stacks of them ([Stack]), and the model file.
//
// Throughout, v is a matrix of visible rows, h of hidden rows, W is [visible, hidden], a and b are
// the visible and hidden biases, x = vW + b, σ is the sigmoid and sp the softplus.
package models

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
)

// Kind is a family of models.
type Kind string

// The ordered and the infinite RBM are those of Côté and Larochelle (2016).
const (
	RBM  Kind = "rbm"
	ORBM Kind = "orbm" // only the first z hidden units take part, and z is latent
	IRBM Kind = "irbm" // an oRBM whose stored units are followed by endless zero ones
	DBN  Kind = "dbn"  // a [Stack] of the others
)

// Validate checks the kind, and that it can have the penalty beta.
func (k Kind) Validate(beta float64) error {
	switch {
	case k != RBM && k != ORBM && k != IRBM:
		return fmt.Errorf("unknown model %q: choose %s, %s or %s, or %s for a stack of them", k, RBM, ORBM, IRBM, DBN)
	case k == IRBM && beta <= 1:
		return fmt.Errorf("beta is %g: an iRBM needs beta > 1, such as 1.01, or else its infinitely many units have no finite partition function", beta)
	case k != RBM && !(0 <= beta && beta <= maxBeta):
		return fmt.Errorf("beta is %g: give a number from 0 to %d", beta, maxBeta)
	}
	return nil
}

// maxBeta is far past the penalty at which only the first unit is ever used.
const maxBeta = 1000

// Model is a machine's parameters, in plain (uncentred) form.
type Model struct {
	Kind Kind
	// Beta scales the penalty β·sp(b) on each unit of an ordered model.
	Beta    float64
	W, A, B graph.Matrix // visible×hidden, 1×visible and 1×hidden
	// Means are the smoothed column means of the training rows, or nil if those are unknown.
	Means  []float64
	Schema data.Schema
}

// New returns a model whose parameters are all zero.
func New(kind Kind, visible, hidden int, beta float64) *Model {
	zeros := func(rows, cols int) graph.Matrix {
		return graph.NewMatrix(graph.Shape{Rows: rows, Cols: cols}, graph.Real)
	}
	return &Model{Kind: kind, Beta: beta, W: zeros(visible, hidden), A: zeros(1, visible), B: zeros(1, hidden), Schema: data.Schema{Columns: visible}}
}

// Visible returns the number of visible units.
func (m *Model) Visible() int { return m.W.Rows }

// Hidden returns the number of stored hidden units.
func (m *Model) Hidden() int { return m.W.Cols }

// Resized returns a copy with the last hidden units dropped, or with zero ones appended.
func (m *Model) Resized(hidden int) *Model {
	out := *m
	out.W = m.W.Resized(graph.Shape{Rows: m.Visible(), Cols: hidden})
	out.A, out.B = m.A.Resized(m.A.Shape), m.B.Resized(graph.Shape{Rows: 1, Cols: hidden})
	return &out
}

// ErrNotFinite says that a parameter is NaN or infinite.
var ErrNotFinite = errors.New("the parameters are not all finite")

// Validate checks that the parts fit together and are finite.
func (m *Model) Validate() error {
	if err := m.Kind.Validate(m.Beta); err != nil {
		return err
	}
	if m.Visible() < 1 || m.Hidden() < 1 || m.A.Cols != m.Visible() || m.B.Cols != m.Hidden() {
		return fmt.Errorf("the weights W are %v, a has %d elements and b has %d: W must be visible×hidden, with a bias for each unit", m.W.Shape, m.A.Cols, m.B.Cols)
	}
	if m.Schema.Columns != m.Visible() || m.Schema.Names != nil && len(m.Schema.Names) != m.Visible() {
		return fmt.Errorf("the description of the columns does not fit %d visible units", m.Visible())
	}
	if m.Means != nil && (len(m.Means) != m.Visible() || !(0 < slices.Min(m.Means) && slices.Max(m.Means) < 1)) {
		return fmt.Errorf("the column means are not %d numbers between 0 and 1", m.Visible())
	}
	for _, values := range [][]float32{m.W.Floats, m.A.Floats, m.B.Floats} {
		if slices.ContainsFunc(values, func(v float32) bool { return v-v != 0 }) {
			return ErrNotFinite
		}
	}
	return nil
}

// Means returns the column means of t with add-one smoothing, so that none is 0 or 1.
func Means(t *data.Table) []float64 {
	means := make([]float64, t.Columns())
	for c, sum := range t.Sums() {
		means[c] = (sum + 1) / float64(t.Rows()+2)
	}
	return means
}

// Base returns the visible biases under which independent columns have the training rows' means. If
// those are unknown it returns the model's own.
func (m *Model) Base() graph.Matrix {
	base := m.A.Resized(m.A.Shape)
	for c, p := range m.Means {
		base.Floats[c] = float32(math.Log(p / (1 - p)))
	}
	return base
}
