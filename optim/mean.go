package optim

import "github.com/harmonium/harmonium/graph"

// StateRunningMean names the state of [RunningMean].
const StateRunningMean = "running mean"

// meanRate is the weight of each new value in a running mean.
const meanRate = 0.01

// RunningMean follows x from step to step. Each element begins at start. As only the distance from
// start is stored, elements that are added later begin there too.
func RunningMean(x, start graph.Tensor) graph.Tensor {
	p := x.Program()
	return start.Add(follow(p.State(StateRunningMean, x.Shape(), graph.Real), x.Sub(start), p.Const(meanRate)))
}

// Averaged follows a parameter's name in that of the state where [Average] keeps its mean.
const Averaged = " average"

// Average keeps a weighted mean of the values that each parameter has had before its updates. The weights
// rise with a power of time, such that the mean age is about share × the updates so far.
func Average(share float64, parameters ...graph.Tensor) {
	p := parameters[0].Program()
	span := p.Setting("span of the average", 1)
	span.Becomes(span.Add(p.Setting("average", share)))
	for _, x := range parameters {
		follow(p.State(x.Name()+Averaged, x.Shape(), graph.Real), x, p.Const(1).Div(span))
	}
}

// follow moves a state by the share rate of the way to x, and returns its new value.
func follow(state, x, rate graph.Tensor) graph.Tensor {
	next := state.Add(rate.Mul(x.Sub(state)))
	state.Becomes(next)
	return next
}
