package train

import (
	"fmt"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
)

// rungs is the number of sets of chains that persist from update to update.
func (c Config) rungs() int {
	return map[string]int{PCD: 1, PT: c.Temperatures}[c.Rule]
}

// stateChains names the persistent chains on a rung. Those on rung 0 sample the model itself.
func stateChains(rung int) string {
	if rung == 0 {
		return "chains"
	}
	return fmt.Sprint("hot chains ", rung)
}

// chains returns the rows that stand for the model in the gradient.
func (c Config) chains(net models.Net, base, batch graph.Tensor, t graph.Type) graph.Tensor {
	p := batch.Program()
	if c.Rule == CD {
		return c.walk(net, batch)
	}
	ladder := make([]rung, c.rungs())
	for i := range ladder {
		r := &ladder[i]
		r.net, r.state = net, p.State(stateChains(i), graph.Shape{Rows: c.Batch, Cols: batch.Shape().Cols}, t)
		if i > 0 {
			// The rungs are closest near the model, where a change of temperature matters most.
			heat := float64(i) / float64(len(ladder)-1)
			r.net = net.Tempered(p.Const(1-heat*heat), base)
		}
		r.v = c.walk(r.net, r.state)
	}
	// Even pairs and then odd ones: a chain whose swaps succeed keeps its direction on the ladder.
	for first := range 2 {
		for i := first; i+1 < len(ladder); i += 2 {
			p.Section(fmt.Sprintf("swap %d and %d", i, i+1))
			swap(&ladder[i], &ladder[i+1])
		}
	}
	for _, r := range ladder {
		r.state.Becomes(r.v)
	}
	return ladder[0].v
}

// walk takes K Gibbs steps from v.
func (c Config) walk(net models.Net, v graph.Tensor) graph.Tensor {
	for step := range c.K {
		v.Program().Section(fmt.Sprint("Gibbs step ", step+1))
		v = net.GibbsStep(v)
	}
	return v
}

// rung is the chains at one temperature: their state, and where they are now.
type rung struct {
	net      models.Net
	state, v graph.Tensor
}

// swap lets each chain change places with its neighbour on the other rung, by Metropolis's rule.
func swap(a, b *rung) {
	gain := func(v graph.Tensor) graph.Tensor { return a.net.LogWeight(v).Sub(b.net.LogWeight(v)) }
	move := gain(b.v).Sub(gain(a.v)).Exp().Bernoulli().Named("swap").Mul(b.v.Sub(a.v))
	a.v, b.v = a.net.Typed(a.v.Add(move)), b.net.Typed(b.v.Sub(move))
}
