package train

import (
	"fmt"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/optim"
)

// The leaves of an update.
const (
	inputShares   = "row shares" // 1/n for each of a batch's n rows, and 0 for the padding
	inputProgress = "progress"
	stateReach    = "mean of q" // over the last batch
	stateError    = "sum of squared errors"
	stateEnergy   = "sum of F(data)"
)

// A centred ordered model's rate starts at no more than warmRate ÷ hidden units, and is whole after warmUpdates.
const warmRate, warmUpdates = 25, 200

// fewestFills is the fewest Gibbs steps that give a batch's missing cells their values.
const fewestFills = 5

// Program returns one parameter update of m, for batches of up to rows rows.
func Program(m *models.Model, c Config, rows int) *graph.Program {
	p := graph.New(fmt.Sprintf("%s: one %s-%d update", m.Kind, c.Rule, c.K))
	p.Coarse = true // the rounding is far below the noise of sampling
	net := m.Declare(p)
	rowType, base := m.Type() && graph.Type(!c.dense), p.Variable("base", m.Base())
	v := p.Input(models.InputRows, graph.Shape{Rows: rows, Cols: m.Visible()}, rowType)
	shares := p.Input(inputShares, graph.Shape{Rows: rows, Cols: 1}, graph.Real)
	progress := p.Input(inputProgress, graph.Shape{Rows: 1, Cols: 1}, graph.Real)
	mean := func(x, shares graph.Tensor) graph.Tensor { return x.Mul(shares).ColSum() }

	if c.gaps {
		p.Section("missing cells")
		given := net.Given(v, p.Input(models.InputGaps, v.Shape(), graph.Binary), rowType)
		v = given.Draw(base.Broadcast(v.Shape()))
		for range max(c.K, fewestFills) {
			v = given.GibbsStep(v)
		}
		v = v.StopGradient()
	}

	p.Section("data phase")
	positive := mean(net.LogWeight(v), shares)
	energy := p.State(stateEnergy, positive.Shape(), graph.Real)
	energy.Becomes(energy.Sub(positive))

	end, chainShares := c.chains(net, base, v, m.Type()), shares
	if c.Rule != CD {
		chainShares = p.Const(1 / float64(c.Batch))
	}

	p.Section("chain phase")
	end = end.StopGradient()
	if c.TrackError && c.Rule == CD {
		miss, errors := v.Sub(end), p.State(stateError, positive.Shape(), graph.Real)
		errors.Becomes(errors.Add(mean(miss.Mul(miss).RowSum(), shares)))
	}
	objective := positive.Sub(mean(net.LogWeight(end), chainShares)).Named("objective")

	p.Section("gradient")
	leaves := []graph.Tensor{net.W, net.A, net.B}
	if net.Gaussian() {
		leaves = append(leaves, net.LogVariance)
	}
	g := graph.Grad(objective, leaves...)
	if net.Gaussian() {
		// Like those of bits, the gradients then stay within ±1.
		mild := func(g, shares graph.Tensor) graph.Tensor { return g.Mul(shares).Clamp(p.Const(-1), p.Const(1)) }
		g[0], g[1], g[3] = mild(g[0], net.StepShares().T()), mild(g[1], net.StepShares()), mild(g[3], net.StepShares())
	}
	w := optim.Parameter{Value: net.W, Gradient: g[0], Penalised: true}
	a := optim.Parameter{Value: net.A, Gradient: g[1]}
	b := optim.Parameter{Value: net.B, Gradient: g[2], Penalised: m.Kind == models.IRBM}

	p.Section("optimiser")
	o := optim.New(c.Config, progress)
	if c.Center {
		// Each unit that is not yet in use over-corrects the biases by a quarter of the rate, which at a
		// high rate can wreck the model for good. Units that come one by one are too few for that.
		if (m.Kind == models.ORBM || m.Kind == models.IRBM && c.Growth > 1) && c.Optimizer == optim.SGD {
			o.WarmUp(warmRate*(1-c.Momentum)/float64(max(m.Hidden(), c.Largest())), warmUpdates)
		}
		if m.Kind != models.RBM {
			p.Output(stateReach, mean(net.Reach(v), shares))
		}
		// Starting at ½, and not at an ordered model's true mean, draws all of its units into use.
		hidden := optim.RunningMean(mean(net.HiddenMeans(v), shares), net.InUse().Mul(p.Const(0.5))).Named("m")
		o.UpdateCentred(w, a, b, net.Mean(base).Named("μ"), hidden)
	} else {
		o.Update(w, a, b)
	}

	if net.Gaussian() {
		o.Update(optim.Parameter{Value: net.LogVariance, Gradient: g[3], Limit: models.Floored})
	}
	if c.Average > 0 {
		optim.Average(c.Average, leaves...)
	}

	if m.Kind == models.IRBM {
		p.Section("growth")
		hits := mean(net.AtLastUnit(v), shares).Add(mean(net.AtLastUnit(end), chainShares))
		net.Units.Becomes(net.Units.Add(p.Const(0).Less(hits)).Clamp(p.Const(1), p.Setting("max hidden", float64(c.MaxHidden))))
	}
	return p
}
