package experiments

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/report"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/train"
	"github.com/harmonium/harmonium/models/tune"
)

// The axes of Passos and Papa's tables, in their order.
func paperSets() []string { return []string{"mnist", "caltech101"} }
func paperModels() []string {
	return []string{string(models.RBM), string(models.ORBM), string(models.IRBM)}
}
func paperRules() []string   { return []string{train.CD, train.PCD} }
func paperMethods() []string { return []string{"random", "bat", "cuckoo", "firefly", "pso"} }

// infinite tunes each model, by each rule and method, on each set.
type infinite struct {
	sets                                       string // separated by commas
	runs, agents, iterations, rows             int    // rows, unless 0, is the most that are trained on
	searchEpochs, epochs, evalEvery            int
	aisChains, aisSteps, evalChains, evalSteps int
}

// cell is a place in the tables, and infiniteJob one search for it.
type cell struct {
	Set    string `json:"data"`
	Model  string `json:"model"`
	Rule   string `json:"rule"`
	Method string `json:"method"`
}

type infiniteJob struct {
	cell
	Run int `json:"run"`
}

type infiniteResult struct {
	NLL      float64            `json:"nll"` // of the test rows
	Reliable bool               `json:"reliable"`
	Seconds  float64            `json:"seconds"` // of all candidates
	Params   map[string]float64 `json:"params"`
	// Updates are those of a candidate, and of the winner.
	Updates [2]int `json:"updates"`
	// The first run has pictures.
	Filters         []byte `json:"filters,omitempty"`
	Reconstructions []byte `json:"reconstructions,omitempty"`
}

func newInfinite(scale string) *infinite {
	sets := strings.Join(paperSets(), ",")
	if scale == Paper {
		return &infinite{sets: sets, runs: 20, agents: 5, iterations: 20, searchEpochs: 5000, epochs: 5000, evalEvery: 1000, aisChains: 5000, aisSteps: 100000, evalChains: 5000, evalSteps: 100000}
	}
	return &infinite{sets: sets, runs: 2, agents: 2, iterations: 1, rows: 1280, searchEpochs: 3, epochs: 10, aisChains: 16, aisSteps: 150, evalChains: 16, evalSteps: 500}
}

func (x *infinite) Settings() map[string]any {
	return map[string]any{
		"data": &x.sets, "runs": &x.runs, "agents": &x.agents, "iterations": &x.iterations, "rows": &x.rows,
		"search-epochs": &x.searchEpochs, "epochs": &x.epochs, "eval-every": &x.evalEvery,
		"ais-chains": &x.aisChains, "ais-steps": &x.aisSteps, "eval-chains": &x.evalChains, "eval-steps": &x.evalSteps,
	}
}

func (x *infinite) setNames() []string { return slices.Compact(strings.Split(x.sets, ",")) }

func (x *infinite) Validate() error {
	for _, name := range x.setNames() {
		if !slices.Contains(paperSets(), name) && name != "mnist-sample" {
			return fmt.Errorf("data is %q: give mnist, caltech101 or both with a comma, or mnist-sample for a trial", x.sets)
		}
	}
	return checkBudgets(x.Settings(), "iterations", "rows", "eval-every")
}

func (x *infinite) Cost() string {
	const usualHidden = 250
	c := train.Config{Model: models.RBM, Hidden: usualHidden, K: 10, Batch: 64}
	// A step of AIS, in both directions, costs about as much as one of PCD's ten.
	anneal := func(chains, steps int) float64 { return c.Work(784, steps) * float64(chains) / 64 / 5 }
	training := func(rows, epochs int) float64 {
		checks := 0
		if x.evalEvery > 0 {
			checks = (epochs + x.evalEvery - 1) / x.evalEvery
		}
		return c.Work(784, epochs*c.Batches(rows)) + float64(checks)*anneal(x.aisChains, x.aisSteps)
	}
	searches, trials, work := x.runs*len(x.jobs(1))/len(x.setNames()), x.agents*(x.iterations+1), 0.0
	for _, name := range x.setNames() {
		rows := map[string]int{"mnist": 50000, "caltech101": 4100, "mnist-sample": 4000}[name]
		if x.rows > 0 {
			rows = min(rows, x.rows)
		}
		work += float64(searches) * (float64(trials)*(training(rows, x.searchEpochs)+anneal(x.aisChains, x.aisSteps)) + training(rows, x.epochs) + anneal(x.evalChains, x.evalSteps))
	}
	return fmt.Sprintf("%d searches of %d trials: %s", searches*len(x.setNames()), trials, coreTime(work))
}

func cellsOf(set string) (cells []cell) {
	for _, method := range paperMethods() {
		for _, model := range paperModels() {
			for _, rule := range paperRules() {
				cells = append(cells, cell{set, model, rule, method})
			}
		}
	}
	return cells
}

func (x *infinite) jobs(run int) (jobs []infiniteJob) {
	for _, set := range x.setNames() {
		for _, c := range cellsOf(set) {
			jobs = append(jobs, infiniteJob{c, run})
		}
	}
	return jobs
}

func (x *infinite) Run(ctx context.Context, l Lab) error {
	sets := map[string]*data.Set{}
	for _, name := range x.setNames() {
		set, err := data.Load(ctx, data.Source{Data: name})
		if err != nil {
			return err
		}
		if sets[name] = set; x.rows > 0 {
			set.Train, set.Valid = set.Train.Spread(x.rows), set.Valid.Spread(x.rows)
		}
	}
	return runJobs(ctx, l, x.runs, x.jobs, func(ctx context.Context, job infiniteJob) (infiniteResult, error) {
		return x.search(ctx, l, sets[job.Set], job)
	})
}

func (x *infinite) search(ctx context.Context, l Lab, set *data.Set, job infiniteJob) (r infiniteResult, err error) {
	c := tune.Paper(models.Kind(job.Model), set.Train.Rows(), set.Train.Columns())
	c.Method, c.Agents, c.Trials = job.Method, x.agents, x.agents*(x.iterations+1)
	c.SearchEpochs, c.SearchEvalEvery, c.AISChains, c.AISSteps = x.searchEpochs, x.evalEvery, x.aisChains, x.aisSteps
	c.Train.Rule, c.Train.Seed, c.Train.Epochs = job.Rule, graph.Derive(l.Seed, "run", job.Run), x.epochs
	c.Train.EvalEvery, c.Train.CheckChains, c.Train.CheckSteps = x.evalEvery, x.aisChains, x.aisSteps
	timed := &stopwatch{Evaluator: l.Evaluator}
	found, err := tune.SearchOn(ctx, timed, set, c, nil)
	if err != nil {
		return r, err
	}
	o, winner, err := l.train(ctx, set, tune.Job{Train: found.Winner, Objective: tune.TestNLL, Chains: x.evalChains, Steps: x.evalSteps, Keep: job.Run == 1})
	r = infiniteResult{
		NLL: o.Score, Reliable: o.Reliable, Seconds: time.Duration(timed.total.Load()).Seconds(), Params: found.Best.Params,
		Updates: [2]int{x.searchEpochs * c.Train.Batches(set.Train.Rows()), o.Updates},
	}
	if winner == nil || err != nil {
		return r, err
	}
	const across = 8
	both, err := report.Reconstructions(ctx, l.Backend, set.Test.Spread(across*across/2), winner)
	if err != nil {
		return r, err
	}
	if r.Reconstructions, err = report.Picture(report.Interleaved(both, across), *set.Schema.Image, across); err != nil {
		return r, err
	}
	r.Filters, err = report.Picture(report.Filters(winner.Bottom(), across*across), *set.Schema.Image, across)
	return r, err
}

// stopwatch adds up the times of the jobs that go through it, wherever and whenever they ran.
type stopwatch struct {
	tune.Evaluator
	total atomic.Int64
}

func (s *stopwatch) Evaluate(ctx context.Context, set *data.Set, job tune.Job) (tune.Outcome, error) {
	o, err := s.Evaluator.Evaluate(ctx, set, job)
	s.total.Add(int64(o.Seconds * float64(time.Second)))
	return o, err
}
