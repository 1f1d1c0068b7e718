// Package tune searches for training settings. Each point that a meta-heuristic proposes becomes a
// fresh graph, a briefly trained model and a score.
package tune

import (
	"context"
	"sync/atomic"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/metaheur"
	"github.com/harmonium/harmonium/models/infer"
	"github.com/harmonium/harmonium/models/likelihood"
	"github.com/harmonium/harmonium/models/train"
)

// Result is the outcome of a search.
type Result struct {
	metaheur.Result
	// Winner trains the best candidate in full: pass it to [train.Fit].
	Winner train.Config
	// Updates counts the parameter updates of all candidates.
	Updates int64
}

// Search runs candidates side by side, and tells onTrial, which may be nil, of each in order. It never
// looks at set.Test, and its result does not depend on how many run at once.
func Search(ctx context.Context, b graph.Backend, set *data.Set, c Config, onTrial func(metaheur.Trial) error) (Result, error) {
	if err := c.Check(set); err != nil {
		return Result{}, err
	}
	space, err := c.space()
	if err != nil {
		return Result{}, err
	}
	method, err := c.method()
	if err != nil {
		return Result{}, err
	}
	var updates atomic.Int64
	search := metaheur.Search{Space: space, Method: method, Trials: c.Trials, Parallel: b.Slots(), OnTrial: onTrial}
	found, err := search.Run(ctx, func(ctx context.Context, id int, params metaheur.Params) (float64, error) {
		share, done := b.Share()
		defer done()
		score, spent, err := c.try(ctx, share, set, id, params)
		updates.Add(int64(spent))
		return score, err
	})
	return Result{found, c.with(found.Best.Params), updates.Load()}, err
}

// try trains and scores one candidate.
func (c Config) try(ctx context.Context, b graph.Backend, set *data.Set, id int, params metaheur.Params) (score float64, updates int, err error) {
	t := c.candidate(id, params)
	fitted, err := train.Fit(ctx, b, set, t, train.Observer{})
	if err != nil {
		return 0, fitted.Updates, err
	}
	if c.Objective == RMSE {
		score, err = infer.RMSE(ctx, b, fitted.Model, set.Valid)
		return score, fitted.Updates, err
	}
	rows, other := set.Valid, set.Train
	if c.Objective == TrainNLL {
		rows, other = other, rows
	}
	o := c.scoring(t.Seed)
	o.Known = []*data.Table{other}
	r, err := likelihood.Evaluate(ctx, b, fitted.Model, rows, o)
	return r.NLL, fitted.Updates, err
}
