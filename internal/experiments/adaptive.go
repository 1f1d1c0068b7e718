package experiments

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/report"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/train"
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
		Config: optim.Config{Optimizer: optim.SGD, Rate: job.Rate, Momentum: job.Momentum, Schedule: optim.Constant, Up: 1.2, Down: 0.8, Floor: train.FullBatchFloor},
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

func (a *adaptive) Run(ctx context.Context, b graph.Backend, journal string, seed uint64, progress func(done, total int)) error {
	digits, err := data.Load(ctx, data.Source{Data: "mnist-sample"})
	if err != nil {
		return err
	}
	first := make([]int, adaptiveRows)
	for i := range first {
		first[i] = i
	}
	set := &data.Set{Schema: digits.Schema, Train: digits.Train.Select(first)}
	return runJobs(ctx, journal, allJobs(a.runs, adaptiveJobs), b.Slots(), func(ctx context.Context, job adaptiveJob) (r adaptiveResult, err error) {
		b, done := b.Share()
		defer done()
		c, start := a.config(job, seed), time.Now()
		fitted, err := train.Fit(ctx, b, set, c, train.Observer{Epoch: func(e train.Epoch) error {
			r.RMSE = append(r.RMSE, float32(e.RMSE))
			return nil
		}})
		if r.Seconds = time.Since(start).Seconds(); err == nil && job.Run == 1 && job.Momentum == paperValues()[0] {
			r.Picture, err = a.picture(ctx, b, set, c, fitted.Stack)
		}
		return r, err
	}, progress)
}

// picture trains again up to each earlier stop. At a constant rate, that retraces the whole training.
func (a *adaptive) picture(ctx context.Context, b graph.Backend, set *data.Set, c train.Config, last *models.Stack) ([]byte, error) {
	var stacks []*models.Stack
	for _, c.Epochs = range a.stops()[:len(a.stops())-1] {
		fitted, err := train.Fit(ctx, b, set, c, train.Observer{})
		if err != nil {
			return nil, err
		}
		stacks = append(stacks, fitted.Stack)
	}
	const digits = 10
	rows, err := report.Reconstructions(ctx, b, set.Train.Spread(digits), append(stacks, last)...)
	if err != nil {
		return nil, err
	}
	return report.Picture(rows, *set.Schema.Image, digits)
}
