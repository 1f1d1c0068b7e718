// Package optim holds the optimisers, as graph ops: gradients go in and updates of states come out.
// They climb, because the gradients are those of a log-likelihood.
package optim

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/harmonium/harmonium/graph"
)

// The optimisers and the schedules of the learning rate.
const (
	SGD      = "sgd"
	Adagrad  = "adagrad"
	Adam     = "adam"
	Adaptive = "adaptive"

	Constant = "constant"
	Linear   = "linear" // falls to zero at the end of training
)

// Config chooses and sets an optimiser.
type Config struct {
	Optimizer string
	Rate      float64
	Schedule  string
	Momentum  float64 // of SGD, Adam's β₁, or the adaptive step's α
	// Up and Down multiply an adaptive step when its gradient keeps its sign, and when it does not.
	// Their product is below 1, so noisy gradients would take the step to zero: Floor and Ceiling are the least
	// and the most times the first that it can be.
	Up, Down, Floor, Ceiling float64
	L1, L2                   float64
}

// Validate names the first setting that is wrong.
func (c Config) Validate() error {
	within := func(v float64) bool { return 0 <= v && v <= math.MaxFloat32 }
	switch {
	case rules()[c.Optimizer] == nil:
		return fmt.Errorf("unknown optimizer %q: choose %s", c.Optimizer, strings.Join(Names(), ", "))
	case c.Schedule != Constant && c.Schedule != Linear:
		return fmt.Errorf("unknown schedule %q: choose %s or %s", c.Schedule, Constant, Linear)
	case !within(c.Rate) || c.Rate == 0:
		return fmt.Errorf("lr is %g: give a finite number above 0", c.Rate)
	case !within(c.Momentum) || c.Momentum >= 1:
		return fmt.Errorf("momentum is %g: give at least 0 and less than 1", c.Momentum)
	case c.Momentum > 0 && c.Optimizer == Adagrad:
		return fmt.Errorf("%s has no momentum: leave it out, or use another optimizer", c.Optimizer)
	case c.Optimizer == Adaptive && !(within(c.Up) && c.Up >= 1):
		return fmt.Errorf("up is %g: give a finite number of at least 1", c.Up)
	case c.Optimizer == Adaptive && !(0 < c.Down && c.Down <= 1):
		return fmt.Errorf("down is %g: give more than 0 and at most 1", c.Down)
	case c.Optimizer == Adaptive && !(0.001 <= c.Floor && c.Floor <= 1):
		return fmt.Errorf("floor is %g: give 0.001 to 1", c.Floor)
	case c.Optimizer == Adaptive && !(within(c.Ceiling) && c.Ceiling >= 1):
		return fmt.Errorf("ceiling is %g: give a finite number of at least 1", c.Ceiling)
	case !within(c.L1):
		return fmt.Errorf("l1 is %g: give a finite number of at least 0", c.L1)
	case !within(c.L2):
		return fmt.Errorf("l2 is %g: give a finite number of at least 0", c.L2)
	}
	return nil
}

// Parameter is a state to train.
type Parameter struct {
	Value, Gradient graph.Tensor
	// Penalised says that L1 and L2 apply.
	Penalised bool
	// Limit, unless nil, brings the value back within its bounds after a step.
	Limit func(graph.Tensor) graph.Tensor
}

// Optimizer adds updates to one program.
type Optimizer struct {
	config                   Config
	progress                 graph.Tensor
	rate, momentum, l1, l2   graph.Tensor
	up, down, floor, ceiling graph.Tensor // of the adaptive step
}

// New declares an optimiser's settings. progress is the share of training that is done, from 0 to 1.
func New(c Config, progress graph.Tensor) *Optimizer {
	p := progress.Program()
	o := &Optimizer{config: c, progress: progress, rate: p.Setting("lr", c.Rate), momentum: p.Setting("momentum", c.Momentum), l1: p.Setting("l1", c.L1), l2: p.Setting("l2", c.L2)}
	if c.Optimizer == Adaptive {
		o.up, o.down, o.floor, o.ceiling = p.Setting("up", c.Up), p.Setting("down", c.Down), p.Setting("floor", c.Floor), p.Setting("ceiling", c.Ceiling)
	}
	if c.Schedule == Linear {
		o.rate = o.rate.Mul(p.Const(1).Sub(progress)).Named("rate")
	}
	return o
}

// WarmUp lets the rate begin at first, if that is lower, and rise with the square of time to reach its
// own value within so many updates.
func (o *Optimizer) WarmUp(first float64, updates int) {
	p := o.rate.Program()
	warmth := p.Setting("warmth", 0)
	warmth.Becomes(limit(warmth.Add(p.Const(1 / float64(updates)))))
	o.rate = o.rate.Mul(limit(warmth.Mul(warmth).Add(p.Setting("first share of the rate", first/o.config.Rate)))).Named("warm rate")
}

// limit keeps a share between 0 and 1.
func limit(x graph.Tensor) graph.Tensor { return x.Clamp(x.Program().Const(0), x.Program().Const(1)) }

// Update makes each parameter take a step.
func (o *Optimizer) Update(parameters ...Parameter) {
	for _, x := range parameters {
		x.Value.Becomes(o.next(x))
	}
}

// next returns the parameter after its step. L2 is part of the gradient. L1 then shrinks the
// parameter towards zero, and no further, by λ times its step size.
func (o *Optimizer) next(x Parameter) graph.Tensor {
	if x.Penalised && o.config.L2 > 0 {
		x.Gradient = x.Gradient.Sub(o.l2.Mul(x.Value))
	}
	size, change := rules()[cmp.Or(o.config.Optimizer, SGD)](o, x)
	moved := x.Value.Add(change)
	if x.Limit != nil {
		moved = x.Limit(moved)
	}
	if x.Penalised && o.config.L1 > 0 {
		return moved.Sub(moved.Clamp(size.Mul(o.l1.Neg()), size.Mul(o.l1)))
	}
	return moved
}

// memory declares a state with one element for each of the parameter's. Its name begins with the
// parameter's and a space.
func (x Parameter) memory(name string) graph.Tensor {
	return x.Value.Program().State(x.Value.Name()+" "+name, x.Value.Shape(), graph.Real)
}
