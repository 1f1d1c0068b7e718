package likelihood

import (
	"cmp"
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
)

const (
	// stretch is the number of temperatures in one program. Within it, rows stay in one thread's
	// cache, and each product can start from the one before.
	stretch = 16
	// runStretches is how many are run before the weights are moved from float32 to float64.
	runStretches = 8

	stateChains  = "chains"
	stateWeights = "log weights"
)

func temperatureName(i int) string { return fmt.Sprint("t", i) }

// Program returns steps steps of annealed importance sampling (Neal, 2001), from the inverse
// temperature in the input "t0" through "t1" and on. Each step adds ln p*(v) at the new temperature
// less that at the old one to a chain's weight, and then moves the chain at the new one.
func Program(m *models.Model, chains, steps int) *graph.Program {
	p := graph.New(fmt.Sprintf("%s: AIS, %d of its steps", m.Kind, steps))
	net, base := m.Declare(p), p.Variable("base", m.Base())
	at := func(i int) models.Net {
		return net.Tempered(p.Input(temperatureName(i), graph.Shape{Rows: 1, Cols: 1}, graph.Real), base)
	}
	start := p.State(stateChains, graph.Shape{Rows: chains, Cols: m.Visible()}, m.Type())
	before := p.State(stateWeights, graph.Shape{Rows: chains, Cols: 1}, graph.Real)
	v, weights, old := start, before, at(0)
	for i := 1; i <= steps; i++ {
		p.Section(fmt.Sprint("weight ", i))
		next := at(i)
		weights = weights.Add(next.LogWeight(v).Sub(old.LogWeight(v)))
		p.Section(fmt.Sprint("Gibbs step ", i))
		v, old = next.GibbsStep(v), next
	}
	start.Becomes(v)
	before.Becomes(weights)
	return p
}

// baseLogZ is ln Z at inverse temperature 0.
func baseLogZ(b graph.Backend, m *models.Model) (float64, error) {
	p := graph.New("base")
	base := p.Variable("base", m.Base())
	p.Output("result", m.Declare(p).Tempered(p.Const(0), base).LogPartition(base))
	terms, err := graph.Result(b, p, 1)
	return m.LogHiddenWeight() + floats.Sum(terms.Float64s()), err
}

// annealer moves chains along a path of temperatures.
type annealer struct {
	machine graph.Machine
	feed    graph.Feed
	inputs  [stretch + 1][]float32
}

func newAnnealer(b graph.Backend, p *graph.Program) (*annealer, error) {
	machine, err := b.Compile(p)
	a := &annealer{machine: machine, feed: p.NewFeed(runStretches)}
	for i := range a.inputs {
		a.inputs[i] = a.feed[temperatureName(i)].Floats
	}
	return a, err
}

// anneal moves the chains from path(0) to path(steps), and returns their log weights. path must stay
// constant after that, as the last stretch may go further. advance hears of the steps done.
func (a *annealer) anneal(ctx context.Context, seed uint64, chains graph.Matrix, steps int, path func(step int) float64, advance func(done int)) ([]float64, error) {
	if err := a.machine.Set(stateChains, chains); err != nil {
		return nil, err
	}
	total, part := make([]float64, chains.Rows), graph.NewMatrix(graph.Shape{Rows: chains.Rows, Cols: 1}, graph.Real)
	for first := 0; first < steps; first += runStretches * stretch {
		n := min(runStretches, (steps-first+stretch-1)/stretch)
		for i, input := range a.inputs {
			for s := range n {
				input[s] = float32(path(first + s*stretch + i))
			}
		}
		clear(part.Floats)
		clock := graph.Clock{Seed: seed, Step: uint64(first / stretch)}
		if err := cmp.Or(ctx.Err(), a.machine.Set(stateWeights, part), a.machine.Run(clock, n, a.feed), a.machine.Get(stateWeights, part)); err != nil {
			return nil, err
		}
		for i, w := range part.Floats {
			total[i] += float64(w)
		}
		advance(min(first+n*stretch, steps))
	}
	return total, a.machine.Get(stateChains, chains)
}
