// Package models defines the RBM, the ordered RBM and the infinite RBM: their parameters ([Model]),
// their free energy and Gibbs step as graphs ([Net]), stacks of them ([Stack]), and the model file.
//
// Throughout, v is a matrix of visible rows, h of hidden rows, W is [visible, hidden], a and b are
// the visible and hidden biases, x = vW + b, σ is the sigmoid and sp the softplus.
package models

import (
	"errors"
	"fmt"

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
	// LogVariance, 1×visible, is ln s² for the units of real columns and 0 for the others. It is empty
	// if there are none.
	LogVariance graph.Matrix
	// Means are the smoothed unit means of the training rows, or nil if those are unknown.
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

// NewFor returns a model for the columns of s whose parameters are all zero.
func NewFor(kind Kind, s data.Schema, hidden int, beta float64) *Model {
	m := New(kind, s.Units(), hidden, beta)
	if m.Schema = s; s.Has(data.Real) {
		m.LogVariance = graph.NewMatrix(m.A.Shape, graph.Real)
	}
	return m
}

// Type tells whether the rows that the model draws are bits.
func (m *Model) Type() graph.Type { return graph.Type(!m.Schema.Has(data.Real)) }

// Visible returns the number of visible units.
func (m *Model) Visible() int { return m.W.Rows }

// Hidden returns the number of stored hidden units.
func (m *Model) Hidden() int { return m.W.Cols }

// Resized returns a copy with the last hidden units dropped, or with zero ones appended.
func (m *Model) Resized(hidden int) *Model {
	out := *m
	out.W = m.W.Resized(graph.Shape{Rows: m.Visible(), Cols: hidden})
	out.A, out.B = m.A.Resized(m.A.Shape), m.B.Resized(graph.Shape{Rows: 1, Cols: hidden})
	out.LogVariance = m.LogVariance.Resized(m.LogVariance.Shape)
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
	if m.Schema.Validate() != nil || m.Schema.Units() != m.Visible() || m.Schema.Has(data.Real) && m.LogVariance.Shape != m.A.Shape {
		return fmt.Errorf("the description of the columns does not fit %d visible units", m.Visible())
	}
	if m.Means != nil && (len(m.Means) != m.Visible() || !m.Base().Finite()) {
		return fmt.Errorf("the column means are not %d numbers between 0 and 1", m.Visible())
	}
	for _, values := range m.Tensors() {
		if !values.Finite() {
			return ErrNotFinite
		}
	}
	return nil
}
