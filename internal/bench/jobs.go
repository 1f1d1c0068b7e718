package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/infer"
	"github.com/harmonium/harmonium/models/likelihood"
	"github.com/harmonium/harmonium/models/train"
	"github.com/harmonium/harmonium/models/tune"
	"github.com/harmonium/harmonium/optim"
)

// The length of a row's work. That of a search is also in peers.py.
const (
	trainingWork, fewestUpdates, mostUpdates      = 4, 100, 200000
	steps                                         = 1000
	trials, trialUpdates, trialChains, trialSteps = 6, 320, 16, 200
)

type bench struct {
	digits, program, folder string
	chains                  int
}

// timed returns a job that gives the microseconds of one of so many units of work. The time is that of
// whole calls, with compiling and all else that they do.
func timed(units float64, job func()) func() float64 {
	return func() float64 {
		start := time.Now()
		job()
		return float64(time.Since(start).Microseconds()) / units
	}
}

func (b bench) prepare(w *work, backend graph.Backend) func() float64 {
	ctx, set := context.Background(), b.rows(*w)
	c, rows := w.config(set), float64(set.Train.Rows())
	fit := func() train.Result { return must(train.Fit(ctx, backend, set, c, train.Observer{})) }
	switch w.Job {
	case "train":
		if w.command {
			c.Epochs *= 4
			return timed(float64(c.Epochs*c.Batches(set.Train.Rows())), b.command(w, "train --data %s --out %s --force --valid none --k 1 --center=false --average 0 --l1 0 --lr 0.05 --schedule constant --epochs %d",
				b.save(set, "rows.npy"), filepath.Join(b.folder, "run"), c.Epochs))
		}
		return timed(float64(c.Epochs*c.Batches(set.Train.Rows())), func() { fit() })
	case "search":
		set.Train, c.Epochs = set.Train.Spread(w.Batch*trialUpdates/8), 8
		search := tune.Config{
			Train: c, Ranges: map[string]tune.Range{"lr": {Low: 0.01, High: 0.2}}, Method: "pso", Agents: trials, Trials: trials,
			Objective: tune.TrainNLL, SearchEpochs: c.Epochs, AISChains: trialChains, AISSteps: trialSteps,
		}
		return timed(trials, func() { must(tune.Search(ctx, backend, set, search, nil)) })
	case "fine-tune":
		return fineTuning(ctx, backend)
	case "read":
		w.File = b.save(set, "rows.csv")
		return timed(rows/float64(w.Batch), func() { must(data.Load(ctx, data.Source{Data: w.File, Whole: true})) })
	}
	c = work{Model: w.Model, Rule: w.Rule, K: 10, Hidden: w.Hidden, Batch: 64, defaults: true}.config(set)
	return b.use(ctx, w, backend, set, fit().Model)
}

// use times a trained model.
func (b bench) use(ctx context.Context, w *work, backend graph.Backend, set *data.Set, m *models.Model) func() float64 {
	batches := float64(set.Train.Rows()) / float64(w.Batch)
	switch w.Job {
	case "ais":
		return timed(steps, func() {
			must(likelihood.Evaluate(ctx, backend, m, set.Train.Spread(w.Batch), likelihood.Options{Method: likelihood.AIS, Chains: w.Batch, Steps: steps, ForwardOnly: true}))
		})
	case "transform":
		return timed(batches, func() { check(m.MapRows(ctx, backend, set.Train, models.Net.HiddenMeans, func(graph.Matrix) {})) })
	case "transform-file":
		path := filepath.Join(b.folder, "model")
		check(os.WriteFile(path, must(models.Alone(m).MarshalBinary()), 0o600))
		w.File = b.save(set, "rows.npy")
		return timed(batches, b.command(w, "transform %s --data %s --out %[2]s.out.npy", path, w.File))
	}
	o := infer.SampleOptions{Count: w.Batch, Steps: steps}
	if w.Job == "impute" {
		o.Count, o.Given = 1, set.Train.Spread(w.Batch)
		r := rand.New(rand.NewPCG(1, 1))
		for _, span := range m.Schema.Spans() {
			for range w.Batch / 5 {
				o.Given.Hide(r.IntN(w.Batch), span)
			}
		}
	}
	return timed(steps, func() { must(infer.Sample(ctx, backend, m, o)) })
}

// fineTuning times the last three epochs of a 784-500-500-2000 classifier of grey digits.
func fineTuning(ctx context.Context, backend graph.Backend) func() float64 {
	set := must(data.Load(ctx, data.Source{Data: "mnist-sample", Types: []string{data.Probability}, Label: "label", Valid: "none"}))
	c := train.DefaultsFor(models.DBN, set.Train)
	c.Sizes, c.K, c.Epochs, c.FineEpochs = train.Sizes{500, 500, 2000}, 1, 1, 4
	return func() float64 {
		var ends []time.Time
		must(train.Fit(ctx, backend, set, c, train.Observer{Epoch: func(train.Epoch) error { ends = append(ends, time.Now()); return nil }}))
		return float64(ends[len(ends)-1].Sub(ends[len(ends)-4]).Microseconds()) / float64(3*c.Batches(set.Train.Rows()))
	}
}

func (w work) config(set *data.Set) train.Config {
	c := train.DefaultsFor(w.Model, set.Train)
	c.Hidden, c.MaxHidden, c.Rule, c.K, c.Batch = w.Hidden, w.Hidden, w.Rule, w.K, w.Batch
	if !w.defaults {
		c.Center, c.Average, c.L1, c.Optimizer, c.Schedule, c.Rate = false, 0, 0, w.Optimizer, optim.Constant, 0.05
	}
	if c.Optimizer == optim.Adam {
		c.Rate, c.Momentum = 0.001, 0.9
	}
	updates := min(max(int(trainingWork/max(c.Work(set.Train.Columns(), 1), 1e-9*float64(set.Train.Columns()*w.Hidden))), fewestUpdates), mostUpdates)
	if w.Job == "train" && updates*c.Batch < set.Train.Rows() {
		set.Train = set.Train.Spread(updates * c.Batch)
	}
	c.Epochs = c.EpochsFor(updates, set.Train.Rows())
	return c
}

// rows returns the digits, or noisy copies of a few random rows.
func (b bench) rows(w work) *data.Set {
	if w.Ones == 0 && !w.Real {
		return must(data.Load(context.Background(), data.Source{Data: b.digits}))
	}
	const count, kinds = 6400, 20
	set := &data.Set{Schema: data.Schema{Columns: w.Visible}}
	draw := func(r *rand.Rand) float32 { return map[bool]float32{true: 1}[r.Float64() < w.Ones] }
	if w.Real {
		set.Schema.Types, draw = slices.Repeat([]data.Column{{Type: data.Real, Scale: 1}}, w.Visible), func(r *rand.Rand) float32 { return float32(r.NormFloat64()) }
	}
	set.Train = set.Schema.NewTable(count)
	noise, values := rand.New(rand.NewPCG(0, 0)), make([]float32, w.Visible)
	for row := range count {
		kind := rand.New(rand.NewPCG(1, uint64(row%kinds)))
		for c := range values {
			if values[c] = draw(kind); noise.IntN(3) == 0 {
				values[c] = draw(noise)
			}
		}
		set.Train.SetValues(row, values)
	}
	return set
}

func (b bench) save(set *data.Set, name string) string {
	file := must(os.Create(filepath.Join(b.folder, name)))
	check(cmp.Or(data.Write(file, name, set.Train, data.Schema{}), file.Close()))
	return file.Name()
}

func (b bench) command(w *work, format string, args ...any) func() {
	line := strings.Fields(fmt.Sprintf(format, args...) + fmt.Sprintf(" --threads %d --device %s", w.Threads, w.Device))
	return func() { check(exec.Command(b.program, line...).Run()) }
}
