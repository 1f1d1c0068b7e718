package optim

import "github.com/harmonium/harmonium/graph"

// A rule gives a parameter's step as a size times a direction.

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
