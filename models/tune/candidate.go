package tune

import (
	"cmp"
	"context"
	"math"
	"sync/atomic"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/metaheur"
	"github.com/harmonium/harmonium/models/infer"
	"github.com/harmonium/harmonium/models/likelihood"
	"github.com/harmonium/harmonium/models/train"
)

// maxRateFactor keeps a very short candidate's rate from making it diverge.
const maxRateFactor = 3

// tuner trains and scores the candidates of one search.
type tuner struct {
	Config
	backend graph.Backend
	set     *data.Set
	fit     func(context.Context, graph.Backend, *data.Set, train.Config, train.Observer) (train.Result, error)
	updates atomic.Int64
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
		t.EvalEvery = 0
	}
	t.Epochs = max(int(int64(c.SearchEpochs)*int64(t.Epochs)/int64(max(longest, 1))), 1)
	return t
}

// objective trains a candidate for a share of its length, and scores it with care times the usual AIS.
func (t *tuner) objective(share float64, care int, seed func(id int) uint64) metaheur.Objective {
	return func(ctx context.Context, id int, params metaheur.Params) (float64, error) {
		b, done := t.backend.Share()
		defer done()
		c, set := t.candidate(params), *t.set
		epochs := share * float64(c.Epochs)
		if c.Epochs, c.Seed = max(int(math.Round(epochs)), 1), seed(id); epochs < 1 {
			set.Train = thin(set.Train, epochs)
		}
		// The best rate falls with the square root of a training's length, so a searched rate is raised to
		// match. Otherwise the search would choose one that ruins the long training.
		if _, searched := params["lr"]; searched && !t.Paper {
			c.Rate *= min(math.Sqrt(float64(t.with(params).Epochs)/epochs), maxRateFactor)
		}
		fitted, err := t.fit(ctx, b, &set, c, train.Observer{})
		if t.updates.Add(int64(fitted.Updates)); err != nil {
			return 0, err
		}
		if t.Objective == RMSE {
			return infer.RMSE(ctx, b, fitted.Model, set.Valid)
		}
		rows, other := set.Valid, set.Train
		if t.Objective == TrainNLL {
			rows, other = other, rows
		}
		o := t.scoring()
		o.Seed, o.Known, o.Chains, o.Steps = c.Seed, []*data.Table{other}, care*o.Chains, int(math.Ceil(share*float64(care*o.Steps)))
		r, err := likelihood.Evaluate(ctx, b, fitted.Model, rows, o)
		return r.NLL, err
	}
}

// thin returns a share of the rows, evenly spread, which is how a training takes less than an epoch.
func thin(rows *data.Table, share float64) *data.Table {
	picks := make([]int, int(math.Ceil(share*float64(rows.Rows()))))
	for i := range picks {
		picks[i] = int(int64(i) * int64(rows.Rows()) / int64(len(picks)))
	}
	return rows.Select(picks)
}
