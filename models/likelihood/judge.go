package likelihood

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
)

const (
	// agreement is how far apart, in nats, estimates of ln Z may be for a result to be reliable.
	agreement = 1.0
	// minESS is the fewest effective chains from which a standard error means anything.
	minESS = 5
)

// Budget returns the most steps to which AIS is lengthened by default. It is about the same work for
// all sizes of model: 100,000 steps at 784×500.
func Budget(m *models.Model) int {
	const work, perUnit = 78e9, 300 // in weights: a unit costs as much as 300 of them
	steps := work / float64(m.Visible()*m.Hidden()+perUnit*(m.Visible()+m.Hidden()))
	if m.Schema.Mixed() { // whose units cost more
		steps /= 3
	}
	return 1000 * int(min(max(steps/1000, 10), 300))
}

// anneal fills in the result of AIS for rows whose mean −F is weight. Unless o gives the steps, it
// starts again with more of them until the directions agree or the budget is spent.
func (r *Result) anneal(ctx context.Context, b graph.Backend, m *models.Model, rows *data.Table, o Options, weight float64) error {
	known, err := knownLogZ(ctx, b, m, append([]*data.Table{rows}, o.Known...))
	if err != nil {
		return err
	}
	e, err := newEstimator(ctx, b, m, rows, o)
	if err != nil {
		return err
	}
	defer e.machine.Close()
	mode, err := modeLogZ(b, m, e.starts)
	if err != nil {
		return err
	}
	start, budget := *r, cmp.Or(o.Steps, o.MaxSteps, Budget(m))
	for o.Steps = cmp.Or(o.Steps, min(FirstSteps, budget)); ; {
		*r = start
		if r.LogZ, r.Annealing, err = e.estimate(ctx, o); err != nil {
			return err
		}
		r.judge(weight, known, mode)
		shortfall := r.shortfall()
		if o.Steps == budget || !(shortfall > 1) {
			return nil
		}
		// The gap closes no faster than with 1 ÷ steps. A run that would come near the budget takes all of it.
		if next := 3 * shortfall * float64(o.Steps); next < float64(budget)/3 {
			o.Steps = 1000 * int(next/1000)
		} else {
			o.Steps = budget
		}
	}
}

// shortfall says how many times too short the run seems. The aim is an NLL that is sure to within
// 0.3%, but to no less than 0.1 nats and no more than 0.5.
func (r *Result) shortfall() float64 {
	doubt := (r.LogZHigh - r.LogZ) / 2
	if r.NLLReverse != nil {
		doubt = max(doubt, math.Abs(*r.NLLReverse-r.NLLForward))
	}
	return max(doubt, r.NLL-r.NLLForward) / min(max(0.003*r.NLL, 0.1), 0.5)
}

// judge derives the NLL from the estimates and from two lower bounds on ln Z, and checks them.
func (r *Result) judge(weight, known, mode float64) {
	r.NLLForward, r.Stderr = r.LogZ-weight, math.Hypot(r.Stderr, (r.LogZHigh-r.LogZ)/3)
	r.NLL = max(r.LogZ, known, mode) - weight
	if r.LogZReverse != nil {
		r.NLLReverse = new(*r.LogZReverse - weight)
		r.NLL = max(r.NLL, *r.NLLReverse)
	}
	switch highest := r.LogZHigh + agreement/10; {
	case known > highest:
		r.Doubt = fmt.Sprintf("by the forward estimate, the probabilities of the known rows would sum to e^%.1f", known-r.LogZ)
	case mode > highest:
		r.Doubt = fmt.Sprintf("the forward run missed a mode that has at least e^%.1f times the weight it found", mode-r.LogZ)
	case r.LogZReverse == nil:
		r.Doubt = "the estimate was not checked in reverse"
	case math.Abs(r.LogZ-*r.LogZReverse) > agreement:
		r.Doubt = fmt.Sprintf("the two directions of AIS differ by %.1f nats", math.Abs(r.LogZ-*r.LogZReverse))
	case r.ESS < minESS:
		r.Doubt = fmt.Sprintf("the effective number of chains is only %.1f", r.ESS)
	}
}
