package tune

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/infer"
	"github.com/harmonium/harmonium/models/likelihood"
	"github.com/harmonium/harmonium/models/train"
)

// TestNLL is an objective for a [Job] alone: no search may look at the test rows.
const TestNLL = "test-nll"

// Job is one training and its score. It holds nothing but settings, and can be sent anywhere as JSON.
type Job struct {
	Train train.Config
	// Rows, unless 0, is how many of the training rows are used.
	Rows int
	// Objective is "" for no score. Chains and Steps are those of its AIS.
	Objective     string
	Chains, Steps int
	// Keep asks for the model.
	Keep bool
}

// Outcome is what came of a job. But for Seconds, it depends only on the job, the data and the kind of device.
type Outcome struct {
	Score    float64   `json:"score"`
	Reliable bool      `json:"reliable,omitempty"` // of an NLL
	Error    string    `json:"error,omitempty"`    // why there is no score
	Updates  int       `json:"updates"`
	Seconds  float64   `json:"seconds"`
	RMSE     []float32 `json:"rmse,omitempty"`  // in each epoch, with TrackError
	Model    []byte    `json:"model,omitempty"` // as in a model file
}

// Evaluator carries out jobs, here or elsewhere. It is safe for concurrent use.
type Evaluator interface {
	// Evaluate returns an error only if the job could not be carried out, which ends a search. A
	// training that fails is an outcome.
	Evaluate(ctx context.Context, set *data.Set, job Job) (Outcome, error)
	// Slots is the number of jobs that are worth handing over at once.
	Slots() int
}

// Local returns the evaluator that works in this process.
func Local(b graph.Backend) Evaluator { return &local{b, make(chan struct{}, b.Slots()), train.Fit} }

type local struct {
	graph.Backend
	running chan struct{}
	fit     func(context.Context, graph.Backend, *data.Set, train.Config, train.Observer) (train.Result, error)
}

func (l *local) Evaluate(ctx context.Context, set *data.Set, job Job) (o Outcome, _ error) {
	select {
	case l.running <- struct{}{}:
		defer func() { <-l.running }()
	case <-ctx.Done():
		return o, ctx.Err()
	}
	b, done := l.Share()
	defer done()
	start := time.Now()
	if err := l.carryOut(ctx, b, *set, job, &o); err != nil {
		o.Score, o.Error = 0, err.Error()
	}
	o.Seconds = time.Since(start).Seconds()
	return o, ctx.Err()
}

func (l *local) carryOut(ctx context.Context, b graph.Backend, set data.Set, job Job, o *Outcome) error {
	if job.Rows > 0 {
		set.Train = set.Train.Spread(job.Rows)
	}
	fitted, err := l.fit(ctx, b, &set, job.Train, train.Observer{Epoch: func(e train.Epoch) error {
		if job.Train.TrackError {
			o.RMSE = append(o.RMSE, float32(e.RMSE))
		}
		return nil
	}})
	if o.Updates = fitted.Updates; err == nil && job.Keep {
		o.Model, err = fitted.Stack.MarshalBinary()
	}
	if err != nil || job.Objective == "" {
		return err
	}
	if err = job.score(ctx, b, fitted.Stack, &set, o); err == nil && (math.IsNaN(o.Score) || math.IsInf(o.Score, 0)) {
		err = fmt.Errorf("the score is %v", o.Score)
	}
	return err
}

func (job Job) score(ctx context.Context, b graph.Backend, s *models.Stack, set *data.Set, o *Outcome) (err error) {
	rows, other := set.Valid, set.Train
	switch job.Objective {
	case RMSE:
		o.Score, err = infer.StackRMSE(ctx, b, s, rows)
		return err
	case ClassError:
		if s.Classifier == nil {
			return errors.New("with no epochs of fine-tuning there is no classifier")
		}
		p, err := infer.Predict(ctx, b, s.Classifier, rows)
		o.Score = p.ErrorRate(rows)
		return err
	case TrainNLL:
		rows, other = other, rows
	case TestNLL:
		rows = set.Test
	}
	r, err := likelihood.EvaluateStack(ctx, b, s, rows, likelihood.Options{
		Method: likelihood.Cheapest, Chains: job.Chains, Steps: job.Steps, Seed: job.Train.Seed, Known: []*data.Table{other},
	})
	o.Score, o.Reliable = r.NLL, r.Reliable
	return err
}
