package likelihood

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/infer"
)

// boundDraws is the fewest draws from Q, over all rows, and maxDraws the most for one row.
const boundDraws, maxDraws = 20000, 256

// EvaluateStack is [Evaluate] for a stack. With more than one layer, the NLL is the variational bound
// −E_Q[Σ ln p(layer | layer above) + ln p(top) − ln Q]. o.Known is then not used.
func EvaluateStack(ctx context.Context, b graph.Backend, s *models.Stack, rows *data.Table, o Options) (Result, error) {
	if err := cmp.Or(checkBinary(rows), s.Validate()); err != nil {
		return Result{}, err
	}
	if len(s.Layers) == 1 {
		return Evaluate(ctx, b, s.Bottom(), rows, o)
	}
	rows = o.afford(rows)
	draws := min((boundDraws+rows.Rows()-1)/rows.Rows(), maxDraws)
	weights, err := logWeights(ctx, b, s, rows, draws, o.Seed, false)
	if err != nil {
		return Result{}, err
	}
	some, err := infer.Filled(ctx, b, s.Bottom(), rows.Spread(knownRows), o.Seed)
	if err != nil {
		return Result{}, err
	}
	tops := data.NewTable(some.Rows(), s.Top().Visible())
	err = s.Tabulate(ctx, b, some, graph.Derive(o.Seed, "tops", 0), tops, func(n models.Nets, v graph.Tensor) graph.Tensor { top, _ := n.Up(v); return top })
	if err != nil {
		return Result{}, err
	}
	o.Known = nil
	r, err := score(ctx, b, s.Top(), tops, weights, o)
	r.Bound, r.Baseline = true, baseline(s.Bottom(), rows)
	return r, err
}

// LogWeights returns each row's ln p + ln Z, or for a DBN the bound on that. None depends on the other rows.
func LogWeights(ctx context.Context, b graph.Backend, s *models.Stack, rows *data.Table, seed uint64) ([]float64, error) {
	if err := checkBinary(rows); err != nil {
		return nil, err
	}
	return logWeights(ctx, b, s, rows, maxDraws/4, seed, true)
}

// logWeights starts from the bottom layer's, and adds the mean of what the layers above change. Missing cells
// are thus drawn by the bottom layer, as part of Q.
func logWeights(ctx context.Context, b graph.Backend, s *models.Stack, rows *data.Table, draws int, seed uint64, sharedNoise bool) ([]float64, error) {
	weights, err := s.Bottom().LogWeights(ctx, b, rows)
	for r := range weights {
		weights[r] -= s.Bottom().Schema.Surprise(rows, r)
	}
	for draw := 0; draw < draws && len(s.Layers) > 1 && err == nil; draw++ {
		done := 0
		err = s.MapRows(ctx, b, rows, graph.Derive(seed, "bound", draw), func(n models.Nets, v graph.Tensor) graph.Tensor {
			v.Program().SharedNoise = v.Program().SharedNoise || sharedNoise
			top, logRatio := n.Up(v)
			return logRatio.Add(n[len(n)-1].LogWeight(top)).Sub(n[0].LogWeight(v))
		}, func(batch graph.Matrix) {
			floats.AddScaled(weights[done:][:batch.Rows], 1/float64(draws), batch.Float64s())
			done += batch.Rows
		})
	}
	return weights, err
}

// LogZ estimates ln Z without data, so that it is the same whichever rows are then scored. The reverse chains
// start from the model's own samples. o.Known can still show the estimate to be too low.
func LogZ(ctx context.Context, b graph.Backend, s *models.Stack, o Options) (Result, error) {
	own, err := infer.Sample(ctx, b, s.Top(), infer.SampleOptions{Count: cmp.Or(o.Chains, DefaultChains), Seed: o.Seed})
	if err != nil {
		return Result{}, err
	}
	if len(s.Layers) > 1 {
		o.Known = nil
	}
	return Evaluate(ctx, b, s.Top(), own, o)
}
