package experiments

import (
	"context"
	"fmt"
	"slices"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/report"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/train"
	"github.com/harmonium/harmonium/models/tune"
	"github.com/harmonium/harmonium/optim"
)

// The network of Lopes and Ribeiro, and the first of their adaptive steps.
const adaptiveHidden, adaptiveRows, firstStep = 100, 1000, 0.1

// paperValues are their fixed rates, and also their momenta.
func paperValues() []float64 { return []float64{0.1, 0.4, 0.7} }

// adaptive compares the adaptive step with fixed rates, at each momentum.
type adaptive struct{ runs, epochs int }

// adaptiveJob is one training. Its rate is 0 for the adaptive step.
type adaptiveJob struct {
	Run      int     `json:"run"`
	Momentum float64 `json:"momentum"`
	Rate     float64 `json:"rate"`
}

type adaptiveResult struct {
	RMSE    []float32 `json:"rmse"` // in each epoch
	Seconds float64   `json:"seconds"`
	// Picture, in the first run at the lowest momentum, shows digits and their reconstructions at stops.
	Picture []byte `json:"picture,omitempty"`
}

func newAdaptive(scale string) *adaptive {
	if scale == Paper {
		return &adaptive{runs: 30, epochs: 1000}
	}
	return &adaptive{runs: 2, epochs: 1000}
}

func (a *adaptive) Settings() map[string]any {
	return map[string]any{"runs": &a.runs, "epochs": &a.epochs}
}

func (a *adaptive) Validate() error { return checkBudgets(a.Settings()) }

func (a *adaptive) Cost() string {
	trainings := a.runs * len(adaptiveJobs(1))
	return fmt.Sprintf("%d trainings of %d epochs: %s", trainings, a.epochs, coreTime(float64(trainings)*a.config(adaptiveJob{}, 0).Work(784, a.epochs)/3))
}

func adaptiveJobs(run int) (jobs []adaptiveJob) {
	for _, momentum := range paperValues() {
		for _, rate := range append(paperValues(), 0) {
			jobs = append(jobs, adaptiveJob{run, momentum, rate})
		}
	}
	return jobs
}

// config gives all settings of a run one seed, and so the same first weights.
func (a *adaptive) config(job adaptiveJob, seed uint64) train.Config {
	c := train.Config{
		Model: models.RBM, Hidden: adaptiveHidden, Rule: train.CD, K: 1, Batch: adaptiveRows, Epochs: a.epochs, TrackError: true, Seed: graph.Derive(seed, "run", job.Run),
		Config: optim.Config{Optimizer: optim.SGD, Rate: job.Rate, Momentum: job.Momentum, Schedule: optim.Constant, Up: 1.2, Down: 0.8, Floor: train.FullBatchFloor, Ceiling: train.FullBatchCeiling},
	}
	if job.Rate == 0 {
		c.Optimizer, c.Rate = optim.Adaptive, firstStep
	}
	return c
}

// stops are the epochs after which reconstructions are shown.
func (a *adaptive) stops() []int {
	return append(slices.DeleteFunc([]int{10, 30, 100, 300}, func(n int) bool { return n >= a.epochs }), a.epochs)
}

func (a *adaptive) Run(ctx context.Context, l Lab) error {
	set, err := data.Load(ctx, data.Source{Data: "mnist-sample"})
	if err != nil {
		return err
	}
	set.Train = set.Train.Slice(0, adaptiveRows)
	return runJobs(ctx, l, a.runs, adaptiveJobs, func(ctx context.Context, job adaptiveJob) (adaptiveResult, error) {
		whole := tune.Job{Train: a.config(job, l.Seed), Keep: job.Run == 1 && job.Momentum == paperValues()[0]}
		o, last, err := l.train(ctx, set, whole)
		r := adaptiveResult{RMSE: o.RMSE, Seconds: o.Seconds}
		if err == nil && whole.Keep {
			r.Picture, err = a.picture(ctx, l, set, whole, last)
		}
		return r, err
	})
}

// picture trains again up to each earlier stop. At a constant rate, that retraces the whole training.
func (a *adaptive) picture(ctx context.Context, l Lab, set *data.Set, job tune.Job, last *models.Stack) ([]byte, error) {
	var stacks []*models.Stack
	for _, job.Train.Epochs = range a.stops()[:len(a.stops())-1] {
		_, s, err := l.train(ctx, set, job)
		if err != nil {
			return nil, err
		}
		stacks = append(stacks, s)
	}
	const digits = 10
	rows, err := report.Reconstructions(ctx, l.Backend, set.Train.Spread(digits), append(stacks, last)...)
	if err != nil {
		return nil, err
	}
	return report.Picture(rows, *set.Schema.Image, digits)
}
