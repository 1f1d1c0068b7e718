package optim

import (
	"maps"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/graph"
)

// A rule gives a parameter's step as a size times a direction.
type rule func(o *Optimizer, x Parameter) (size, direction graph.Tensor)

func rules() map[string]rule {
	return map[string]rule{SGD: (*Optimizer).sgd, Adagrad: (*Optimizer).adagrad, Adam: (*Optimizer).adam}
}

// Names lists the optimisers in alphabetical order.
func Names() []string { return slices.Sorted(maps.Keys(rules())) }

// HoldsSquares tells, by its name, whether a state of the optimiser's keeps its sign when its parameter
// changes sign.
func HoldsSquares(state string) bool { return strings.HasSuffix(state, " squares") }

// sgd steps by the rate along v = momentum·v + g.
func (o *Optimizer) sgd(x Parameter) (size, direction graph.Tensor) {
	if o.config.Momentum == 0 {
		return o.rate, x.Gradient
	}
	velocity := x.memory("velocity")
	direction = o.momentum.Mul(velocity).Add(x.Gradient)
	velocity.Becomes(direction)
	return o.rate, direction
}

// adagrad steps along g by rate / √(Σg² + 10⁻⁶) (Duchi, Hazan and Singer, 2011).
func (o *Optimizer) adagrad(x Parameter) (size, direction graph.Tensor) {
	squares := x.memory("squares")
	total := squares.Add(x.Gradient.Mul(x.Gradient))
	squares.Becomes(total)
	return o.rate.Div(total.Add(total.Program().Const(1e-6)).Sqrt()), x.Gradient
}

// adam steps along a running mean of g by rate / √(a running mean of g² + 10⁻⁸) (Kingma and Ba, 2015).
// The momentum is β₁, and β₂ is 0.999.
func (o *Optimizer) adam(x Parameter) (size, direction graph.Tensor) {
	p := x.Value.Program()
	// Dividing the rate by the total weight so far corrects for the start at zero.
	mean := func(name string, of, rate graph.Tensor) graph.Tensor {
		before := p.Setting("weight of "+x.Value.Name()+" "+name, 0)
		weight := before.Add(rate.Mul(p.Const(1).Sub(before)))
		before.Becomes(weight)
		return follow(x.memory(name), of, rate.Div(weight))
	}
	direction = x.Gradient
	if o.config.Momentum > 0 {
		direction = mean("mean", x.Gradient, p.Const(1).Sub(o.momentum))
	}
	return o.rate.Div(mean("mean of squares", x.Gradient.Mul(x.Gradient), p.Const(0.001)).Add(p.Const(1e-8)).Sqrt()), direction
}
