package optim

import "github.com/harmonium/harmonium/graph"

// meanRate is the weight of each new batch in the running mean of the hidden units.
const meanRate = 0.01

// UpdateCentred steps the weights w [visible, hidden] and the biases a [1, visible] and b [1, hidden]
// as if both layers were measured from their means, which leaves the model as it is and conditions
// the gradient far better. μ is the data's mean, and hidden is the hidden layer's over this batch.
//
//	ΔW = step(g_W − μ g_bᵀ − g_a mᵀ)    Δa = step(g_a) − ΔW m    Δb = step(g_b) − ΔWᵀ μ
//
// Unlike the textbook (v−μ)(h−m)ᵀ, this takes in all of g_b, so it also holds for models in which b
// has further terms.
func (o *Optimizer) UpdateCentred(w, a, b Parameter, mu, hidden graph.Tensor) {
	m := runningMean(hidden).Named("m")
	w.Gradient = w.Gradient.Sub(mu.T().Mul(b.Gradient)).Sub(a.Gradient.T().Mul(m)).Named("centred ∇" + w.Value.Name())
	next := o.next(w)
	change := next.Sub(w.Value).Named("Δ" + w.Value.Name())
	w.Value.Becomes(next)
	a.Value.Becomes(o.next(a).Sub(change.Mul(m).RowSum().T()))
	b.Value.Becomes(o.next(b).Sub(change.Mul(mu.T()).ColSum()))
}

// runningMean is the plain mean of x at first, and then forgets at meanRate.
func runningMean(x graph.Tensor) graph.Tensor {
	p := x.Program()
	mean, rate := p.State("running mean", x.Shape(), graph.Real), p.Setting("running mean's rate", 1)
	one := p.Const(1)
	rate.Becomes(rate.Div(one.Add(rate)).Clamp(p.Const(meanRate), one)) // 1/n becomes 1/(n+1)
	next := mean.Add(rate.Mul(x.Sub(mean)))
	mean.Becomes(next)
	return next
}
