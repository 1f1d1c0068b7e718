package tune

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync/atomic"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/metaheur"
	"github.com/harmonium/harmonium/models/train"
)

// maxRateFactor keeps a very short candidate's rate from making it diverge.
const maxRateFactor = 3

// tuner trains and scores the candidates of one search.
type tuner struct {
	Config
	evaluator Evaluator
	set       *data.Set
	stop      context.CancelCauseFunc
	updates   atomic.Int64
}

// candidate returns the short training that stands in for the winner's.
func (c Config) candidate(params metaheur.Params) train.Config {
	t := c.with(params)
	longest := t.Epochs
	if r, searched := c.Ranges["epochs"]; searched {
		longest = int(r.High)
	}
	if _, searched := c.Ranges["k"]; !searched {
		t.K = cmp.Or(c.SearchK, t.K)
	}
	if _, searched := c.Ranges["eval-every"]; !searched {
		t.EvalEvery = c.SearchEvalEvery
	}
	shorten := func(epochs int) int {
		return max(int(int64(c.SearchEpochs)*int64(epochs)/int64(max(longest, 1))), min(epochs, 1))
	}
	if t.Epochs, t.FineEpochs = shorten(t.Epochs), shorten(t.FineEpochs); c.Objective != ClassError {
		t.FineEpochs = 0
	}
	return t
}

// objective trains a candidate for a share of its length, and scores it with care times the usual AIS.
func (t *tuner) objective(share float64, care int, seed func(id int) uint64) metaheur.Objective {
	return func(ctx context.Context, id int, params metaheur.Params) (float64, error) {
		job := Job{Train: t.candidate(params), Objective: t.Objective, Chains: care * t.AISChains, Steps: int(math.Ceil(share * float64(care*t.AISSteps)))}
		c := &job.Train
		epochs := share * float64(c.Epochs)
		c.FineEpochs = int(math.Ceil(share * float64(c.FineEpochs)))
		if c.Epochs, c.Seed = max(int(math.Round(epochs)), 1), seed(id); epochs < 1 {
			job.Rows = int(math.Ceil(epochs * float64(t.set.Train.Rows())))
		}
		// The best rate falls with the square root of a training's length, so a searched rate is raised to
		// match. Otherwise the search would choose one that ruins the long training.
		if _, searched := params["lr"]; searched && !t.Paper {
			c.Rate *= min(math.Sqrt(float64(t.with(params).Epochs)/epochs), maxRateFactor)
		}
		o, err := t.evaluator.Evaluate(ctx, t.set, job)
		if err != nil {
			t.stop(err)
			return 0, err
		}
		if t.updates.Add(int64(o.Updates)); o.Error != "" {
			return 0, errors.New(o.Error)
		}
		return o.Score, nil
	}
}
