package likelihood

import (
	"cmp"
	"context"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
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
	if err := s.Bottom().CheckRows(rows); err != nil {
		return Result{}, err
	}
	draws, seed := min((boundDraws+rows.Rows()-1)/rows.Rows(), maxDraws), graph.Derive(o.Seed, "bound", 0)
	repeated := rowList{columns: rows.Columns()}
	for i := range draws * rows.Rows() {
		repeated.rows = append(repeated.rows, rows.Row(i/draws))
	}
	// Both passes have one seed, so they make the same draws.
	tops, err := s.Tabulate(ctx, b, repeated, seed, graph.Binary, func(n models.Nets, v graph.Tensor) graph.Tensor { top, _ := n.Up(v); return top })
	if err != nil {
		return Result{}, err
	}
	weights, done := make([]float64, rows.Rows()), 0
	err = s.MapRows(ctx, b, repeated, seed, func(n models.Nets, v graph.Tensor) graph.Tensor {
		top, logRatio := n.Up(v)
		return logRatio.Add(n[len(n)-1].LogWeight(top))
	}, func(batch graph.Matrix) {
		for _, w := range batch.Floats {
			weights[done/draws] += float64(w) / float64(draws)
			done++
		}
	})
	if err != nil {
		return Result{}, err
	}
	o.Known = nil
	r, err := score(ctx, b, s.Top(), tops, weights, o)
	means := s.Bottom().Means
	if means == nil {
		means = models.Means(rows)
	}
	r.Bound, r.Baseline = true, baseline(means, rows)
	return r, err
}
