// Package tune searches for training settings. Each point that a meta-heuristic proposes becomes a
// fresh graph, a briefly trained model and a score.
package tune

import (
	"context"
	"errors"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/metaheur"
	"github.com/harmonium/harmonium/models/train"
)

// finalCare multiplies both the chains and the steps of the AIS that scores a finalist.
const finalCare = 2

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
	return SearchOn(ctx, Local(b), set, c, onTrial)
}

// SearchOn is [Search] with the candidates in the hands of e. Equal outcomes make an equal search, so
// an evaluator that remembers them resumes one.
func SearchOn(ctx context.Context, e Evaluator, set *data.Set, c Config, onTrial func(metaheur.Trial) error) (Result, error) {
	t := &tuner{Config: c, evaluator: e, set: set}
	if err := t.Check(t.set); err != nil {
		return Result{}, err
	}
	method, err := t.method()
	if err != nil {
		return Result{}, err
	}
	// Finalists share a seed, so that luck favours none of them. So do the very short trainings of the screen.
	search := metaheur.Search{Method: method, Trials: t.Trials, OnTrial: onTrial, Finalists: t.Finalists, Final: t.objective(1, finalCare, t.shared("final"))}
	if t.Screen > 0 {
		search.Screen = t.objective(t.Screen, 1, t.shared("screen"))
	}
	return t.run(ctx, search, t.objective(1, 1, func(id int) uint64 { return graph.Derive(t.Train.Seed, "trial", id) }))
}

// shared gives all trials one seed.
func (t *tuner) shared(purpose string) func(id int) uint64 {
	return func(int) uint64 { return graph.Derive(t.Train.Seed, purpose, 0) }
}

// run completes a search and carries it out.
func (t *tuner) run(ctx context.Context, search metaheur.Search, f metaheur.Objective) (_ Result, err error) {
	if search.Space, err = t.space(); err != nil {
		return Result{}, err
	}
	inner, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	t.stop = stop
	search.Parallel = t.evaluator.Slots()
	found, err := search.Run(inner, f)
	if errors.Is(err, context.Canceled) && ctx.Err() == nil { // the evaluator stopped it
		err = context.Cause(inner)
	}
	return Result{found, t.with(found.Best.Params), t.updates.Load()}, err
}
