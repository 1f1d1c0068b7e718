package optim

import (
	"maps"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/graph"
)

// A rule gives a parameter's step size, and the change that it makes.
type rule func(o *Optimizer, x Parameter) (size, change graph.Tensor)

func rules() map[string]rule {
	return map[string]rule{SGD: (*Optimizer).sgd, Adagrad: (*Optimizer).adagrad, Adam: (*Optimizer).adam, Adaptive: (*Optimizer).adaptive}
}

// Names lists the optimisers in alphabetical order.
func Names() []string { return slices.Sorted(maps.Keys(rules())) }

// KeepsSign tells, by its name, whether a state of the optimiser's stays as it is when its parameter
// changes sign.
func KeepsSign(state string) bool {
	return strings.HasSuffix(state, " squares") || strings.HasSuffix(state, " gain")
}

// sgd steps by the rate along v = momentum·v + g.
func (o *Optimizer) sgd(x Parameter) (size, change graph.Tensor) {
	if o.config.Momentum == 0 {
		return o.rate, o.rate.Mul(x.Gradient)
	}
	velocity := x.memory("velocity")
	direction := o.momentum.Mul(velocity).Add(x.Gradient)
	velocity.Becomes(direction)
	return o.rate, o.rate.Mul(direction)
}

// adagrad steps along g by rate / √(Σg² + 10⁻⁶) (Duchi, Hazan and Singer, 2011).
func (o *Optimizer) adagrad(x Parameter) (size, change graph.Tensor) {
	squares := x.memory("squares")
	total := squares.Add(x.Gradient.Mul(x.Gradient))
	squares.Becomes(total)
	size = o.rate.Div(total.Add(total.Program().Const(1e-6)).Sqrt())
	return size, size.Mul(x.Gradient)
}

// adam steps along a running mean of g by rate / √(a running mean of g² + 10⁻⁸) (Kingma and Ba, 2015).
// The momentum is β₁, and β₂ is 0.999.
func (o *Optimizer) adam(x Parameter) (size, change graph.Tensor) {
	p := x.Value.Program()
	// Dividing the rate by the total weight so far corrects for the start at zero.
	mean := func(name string, of, rate graph.Tensor) graph.Tensor {
		before := p.Setting("weight of "+x.Value.Name()+" "+name, 0)
		weight := before.Add(rate.Mul(p.Const(1).Sub(before)))
		before.Becomes(weight)
		return follow(x.memory(name), of, rate.Div(weight))
	}
	direction := x.Gradient
	if o.config.Momentum > 0 {
		direction = mean("mean", x.Gradient, p.Const(1).Sub(o.momentum))
	}
	size = o.rate.Div(mean("mean of squares", x.Gradient.Mul(x.Gradient), p.Const(0.001)).Add(p.Const(1e-8)).Sqrt())
	return size, size.Mul(direction)
}

// adaptive gives each element its own step γ, which grows while g keeps its sign and shrinks when it
// changes, and its own momentum, α·γ within 0.1 and 0.9 (Lopes and Ribeiro, 2012). The rate is the first γ.
func (o *Optimizer) adaptive(x Parameter) (size, change graph.Tensor) {
	p := x.Value.Program()
	one, huge := p.Const(1), p.Const(1e38)
	// The gain is stored less 1, so that units which are added later start afresh.
	gain, before, last := x.memory("gain"), x.memory("last gradient"), x.memory("last change")
	// Any product but a vanishing one is scaled past the ends of the clamp.
	factor := x.Gradient.Mul(before).Mul(huge).Add(one).Clamp(o.down, o.up)
	next := gain.Add(one).Mul(factor).Clamp(o.floor, o.ceiling)
	size = o.rate.Mul(next)
	change = size.Mul(x.Gradient).Add(o.momentum.Mul(size).Clamp(p.Const(0.1), p.Const(0.9)).Mul(last))
	gain.Becomes(next.Sub(one))
	before.Becomes(x.Gradient)
	last.Becomes(change)
	return size, change
}
