package models

import (
	"errors"
	"fmt"

	"github.com/harmonium/harmonium/graph"
)

// MaxLayers is the most layers that a stack may have.
const MaxLayers = 16

// Stack is a deep belief network (Hinton et al., 2006): each layer models the hidden units of
// the one below. A stack of one layer is just that model.
type Stack struct {
	Layers []*Model // from the data up
	// Classifier is nil unless the stack was trained with labels.
	Classifier *Classifier
}

// Classifier is a copy of a stack that was fine-tuned to tell classes apart. Its last layer is one more,
// whose hidden inputs are the logarithms of the classes' weights.
type Classifier struct {
	Stack   *Stack
	Classes []string
}

// Alone returns the stack of just m.
func Alone(m *Model) *Stack { return &Stack{Layers: []*Model{m}} }

// Bottom returns the layer that models the data.
func (s *Stack) Bottom() *Model { return s.Layers[0] }

// Top returns the last layer.
func (s *Stack) Top() *Model { return s.Layers[len(s.Layers)-1] }

// Kind returns DBN, unless s is just one model.
func (s *Stack) Kind() Kind {
	if len(s.Layers) == 1 && s.Classifier == nil {
		return s.Bottom().Kind
	}
	return DBN
}

// Validate checks each layer, and that they fit together.
func (s *Stack) Validate() error {
	if len(s.Layers) == 0 {
		return errors.New("the stack has no layers")
	}
	for i, m := range s.Layers {
		if err := m.Validate(); err != nil {
			return err
		}
		if i > 0 && m.Visible() != s.Layers[i-1].Hidden() {
			return fmt.Errorf("layer %d has %d visible units, and the one below has %d hidden ones", i+1, m.Visible(), s.Layers[i-1].Hidden())
		}
	}
	c := s.Classifier
	if c == nil {
		return nil
	}
	if err := c.Stack.Validate(); err != nil {
		return err
	}
	if c.Stack.Bottom().Visible() != s.Bottom().Visible() || c.Stack.Top().Hidden() != len(c.Classes) {
		return fmt.Errorf("the classifier does not lead from %d columns to %d classes", s.Bottom().Visible(), len(c.Classes))
	}
	return nil
}

// Nets is a stack within a program.
type Nets []Net

// Prefix returns what the names of a layer's states start with, counting layers from 0.
func Prefix(layer int) string {
	if layer == 0 {
		return ""
	}
	return fmt.Sprintf("layer%d.", layer+1)
}

// Declare puts the layers into a program.
func (s *Stack) Declare(p *graph.Program) Nets {
	nets := make(Nets, len(s.Layers))
	for i, m := range s.Layers {
		nets[i] = m.DeclareAs(p, Prefix(i))
	}
	return nets
}

// Features passes probabilities up, and returns those of the top hidden layer.
func (nets Nets) Features(v graph.Tensor) graph.Tensor {
	for _, n := range nets {
		v = n.HiddenMeans(v)
	}
	return v
}

// Reconstruction passes the features of v down again.
func (nets Nets) Reconstruction(v graph.Tensor) graph.Tensor {
	h := nets.Features(v)
	for i := range nets {
		h = nets[len(nets)-1-i].VisibleMeans(h)
	}
	return h
}

// Scores returns the logarithms of the classes' weights, for the stack of a [Classifier].
func (nets Nets) Scores(v graph.Tensor) graph.Tensor {
	return nets[len(nets)-1].HiddenInput(nets[:len(nets)-1].Features(v))
}

// Down draws the visible rows of the bottom layer, given those of the top one.
func (nets Nets) Down(top graph.Tensor) graph.Tensor {
	for i := len(nets) - 2; i >= 0; i-- {
		top = nets[i].Draw(nets[i].VisibleInput(top))
	}
	return top
}

// Up draws the visible rows of the top layer from the factorial Q(h | v), layer by layer. It also returns
// Σ ln p(layer | layer above) − ln Q. The mean of that, plus ln p(top), is a lower bound on ln p(v).
func (nets Nets) Up(v graph.Tensor) (top, logRatio graph.Tensor) {
	p := v.Program()
	one := p.Const(1)
	logRatio = p.Const(0)
	for _, n := range nets[:len(nets)-1] {
		q := n.HiddenMeans(v)
		h := q.Bernoulli()
		x, drawn := n.VisibleInput(h), h.Mul(q).Add(one.Sub(h).Mul(one.Sub(q)))
		logRatio = logRatio.Add(n.LogConditional(v, x).RowSum()).Sub(drawn.Log().RowSum())
		v = h
	}
	return v, logRatio
}
