package tune

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync/atomic"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/metaheur"
	"github.com/harmonium/harmonium/models"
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
		b, done := t.backend.Share()
		defer done()
		c, set := t.candidate(params), *t.set
		epochs := share * float64(c.Epochs)
		c.FineEpochs = int(math.Ceil(share * float64(c.FineEpochs)))
		if c.Epochs, c.Seed = max(int(math.Round(epochs)), 1), seed(id); epochs < 1 {
			set.Train = set.Train.Spread(int(math.Ceil(epochs * float64(set.Train.Rows()))))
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
		o := t.scoring()
		o.Seed, o.Chains, o.Steps = c.Seed, care*o.Chains, int(math.Ceil(share*float64(care*o.Steps)))
		return t.score(ctx, b, fitted.Stack, &set, o)
	}
}

func (c Config) score(ctx context.Context, b graph.Backend, s *models.Stack, set *data.Set, o likelihood.Options) (float64, error) {
	rows, other := set.Valid, set.Train
	switch c.Objective {
	case RMSE:
		return infer.StackRMSE(ctx, b, s, rows)
	case ClassError:
		if s.Classifier == nil {
			return 0, errors.New("with no epochs of fine-tuning there is no classifier")
		}
		p, err := infer.Predict(ctx, b, s.Classifier, rows)
		return p.ErrorRate(rows), err
	case TrainNLL:
		rows, other = other, rows
	}
	o.Known = []*data.Table{other}
	r, err := likelihood.EvaluateStack(ctx, b, s, rows, o)
	return r.NLL, err
}
