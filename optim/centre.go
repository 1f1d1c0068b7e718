package optim

import "github.com/harmonium/harmonium/graph"

// UpdateCentred steps the weights w [visible, hidden] and the biases a [1, visible] and b [1, hidden]
// as if both layers were measured from their means, which leaves the model as it is and conditions
// the gradient far better. μ is the visible layer's mean and m the hidden layer's.
//
//	ΔW = step(g_W − μ g_bᵀ − g_a mᵀ)    Δa = step(g_a) − ΔW m    Δb = step(g_b) − ΔWᵀ μ
//
// Unlike the textbook (v−μ)(h−m)ᵀ, this takes in all of g_b, so it also holds for models in which b
// has further terms.
func (o *Optimizer) UpdateCentred(w, a, b Parameter, mu, m graph.Tensor) {
	o.delayL1()
	w.Gradient = w.Gradient.Sub(mu.T().Mul(b.Gradient)).Sub(a.Gradient.T().Mul(m)).Named("centred ∇" + w.Value.Name())
	next := o.next(w)
	change := next.Sub(w.Value).Named("Δ" + w.Value.Name())
	w.Value.Becomes(next)
	a.Value.Becomes(o.next(a).Sub(change.Mul(m).RowSum().T()))
	b.Value.Becomes(o.next(b).Sub(change.Mul(mu.T()).ColSum()))
}

// delayL1 lets the weights leave zero first. The centred gradient vanishes there, so L1 could hold
// them for good. The delay lasts until the rates used add up to 10, or a tenth of training is done,
// and L1 then comes in over as long again.
func (o *Optimizer) delayL1() {
	p := o.rate.Program()
	delays := p.Setting("sum of rates ÷ 10", 0)
	delays.Becomes(delays.Add(o.rate.Mul(p.Const(0.1))))
	share := func(delays graph.Tensor) graph.Tensor { return limit(delays.Sub(p.Const(1))) }
	o.l1 = o.l1.Mul(share(delays).Clamp(share(o.progress.Mul(p.Const(10))), p.Const(1))).Named("delayed l1")
}
