//go:build nvidia

package cuda_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/cpu"
	"github.com/harmonium/harmonium/graph/cuda"
	"github.com/harmonium/harmonium/internal/conformance"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/infer"
	"github.com/harmonium/harmonium/models/likelihood"
	"github.com/harmonium/harmonium/models/train"
	"github.com/harmonium/harmonium/models/tune"
)

// These tests run on whichever driver the loader finds: a real one, or the double.

func open(t *testing.T) graph.Backend {
	b, err := cuda.Open()
	conformance.Must(t, err)
	return b
}

type trial struct {
	conformance.Case
	size conformance.Size
}

func named(cases []conformance.Case, size conformance.Size, names ...string) (chosen []trial) {
	for _, c := range cases {
		if slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(c.Name, name) }) {
			chosen = append(chosen, trial{c, size})
		}
	}
	return chosen
}

// trials are the suite that the CPU passes, and the sizes that only matter on a GPU.
func trials() (all []trial) {
	for _, size := range conformance.Sizes() {
		all = append(all, named(conformance.Cases(), size, "")...)
	}
	for seed := range uint64(12) {
		all = append(all, trial{conformance.Random(seed), conformance.Size{Rows: 9 + 26*int(seed%2), Cols: 35, Units: 5}})
	}
	return slices.Concat(all,
		// Products for cuBLAS, of bits and of floats, with sizes that need padding.
		named(conformance.Cases(), conformance.Size{Rows: 259, Cols: 257, Units: 131}, "dense", "sparse", "rbm ais", "rbm cd", "irbm pcd-2"),
		// A row of either layer is larger than a block's 48 KiB of shared memory.
		named(conformance.Cases(), conformance.Size{Rows: 2, Cols: 12500, Units: 3}, "cumsum", "tailsum", "rbm ais"),
		named(conformance.Cases(), conformance.Size{Rows: 2, Cols: 3, Units: 12500}, "rbm cd"),
	)
}

func TestDeviceAgreesWithTheReference(t *testing.T) {
	b := open(t)
	for _, trial := range trials() {
		t.Run(fmt.Sprint(trial.Name, trial.size), func(t *testing.T) {
			t.Parallel()
			trial.Compare(t, trial.size, b)
		})
	}
}

// This is short enough for a sanitizer, and for trying with each barrier taken out.
func TestDeviceRunsEveryKindOfKernel(t *testing.T) {
	b := open(t)
	for _, trial := range slices.Concat(
		named(conformance.Cases(), conformance.Size{Rows: 5, Cols: 70, Units: 45}, "updates", "irbm pcd-2", "orbm ais"),
		named(conformance.Cases(), conformance.Size{Rows: 259, Cols: 130, Units: 33}, "sparse"),
	) {
		trial.Compare(t, trial.size, b)
	}
}

func smallSet() *data.Set {
	r := rand.New(rand.NewPCG(1, 1))
	truth := conformance.NewTruth(conformance.Model(r, models.RBM, 6, 3, 2))
	return &data.Set{Train: truth.Sample(r, 96), Valid: truth.Sample(r, 30)}
}

func smallTraining(kind models.Kind) train.Config {
	c := train.Defaults(kind, 96, 6)
	c.Hidden, c.MaxHidden, c.Batch, c.K, c.Epochs = 5, 80, 4, 2, 4
	return c
}

func TestDeviceTrainsEvaluatesAndSamplesAsTheCPUDoes(t *testing.T) {
	ctx, set, gpu := context.Background(), smallSet(), open(t)
	for _, kind := range conformance.Kinds() {
		var fits [2]train.Result
		var scores [2]likelihood.Result
		var samples [2]*data.Table
		for i, b := range []graph.Backend{cpu.New(1), gpu} {
			var err error
			fits[i], err = train.Fit(ctx, b, set, smallTraining(kind), train.Observer{})
			conformance.Must(t, err)
			scores[i], err = likelihood.Evaluate(ctx, b, fits[0].Model, set.Valid, likelihood.Options{Method: likelihood.AIS, Chains: 4, Steps: 20})
			conformance.Must(t, err)
			samples[i], err = infer.Sample(ctx, b, fits[0].Model, infer.SampleOptions{Count: 5, Steps: 10})
			conformance.Must(t, err)
		}
		conformance.Near(t, string(kind), fits[1].Model.W, fits[0].Model.W, 1e-4)
		if kind == models.IRBM && fits[1].Hidden <= 64 {
			t.Errorf("with %d units, the iRBM never outgrew its first program", fits[1].Hidden)
		}
		if math.Abs(scores[0].LogZ-scores[1].LogZ) > 1e-3 || math.Abs(scores[0].NLL-scores[1].NLL) > 1e-3 || !reflect.DeepEqual(samples[0], samples[1]) {
			t.Errorf("%s: %+v on the CPU and %+v on the GPU, or other samples", kind, scores[0], scores[1])
		}
	}
}

func TestDeviceContinuesFromTheCPUsStatesAndBack(t *testing.T) {
	gpu := open(t)
	run := func(backends ...graph.Backend) map[string]graph.Matrix {
		var states map[string]graph.Matrix
		for step, b := range backends {
			p := named(conformance.Cases(), conformance.Size{}, "irbm pcd-2")[0].Build(rand.New(rand.NewPCG(1, 2)), conformance.Size{Rows: 5, Cols: 70, Units: 45})
			for _, l := range p.Leaves() {
				if value, ok := states[l.Name]; ok {
					l.Initial = value
				}
			}
			states = conformance.Execute(t, b, p, 1, conformance.Feed(rand.New(rand.NewPCG(uint64(step), 0)), p, 1))
		}
		return states
	}
	want := run(cpu.New(1), cpu.New(1), cpu.New(1))
	for name, got := range run(cpu.New(1), gpu, cpu.New(1)) {
		conformance.Near(t, name, got, want[name], 2e-5)
	}
}

func smallSearch(t *testing.T, b graph.Backend) tune.Result {
	c := tune.Defaults(models.RBM, 96, 6)
	c.Train, c.Agents, c.Trials, c.SearchEpochs = smallTraining(models.RBM), 8, 8, 1
	c.Ranges["hidden"] = tune.Range{Low: 7, High: 30}
	found, err := tune.Search(context.Background(), b, smallSet(), c, nil)
	conformance.Must(t, err)
	return found
}

func TestDeviceSearchesRepeatably(t *testing.T) {
	b := open(t)
	got, want := smallSearch(t, b), smallSearch(t, cpu.New(1))
	for i, trial := range got.Trials {
		if trial.Score == nil || math.Abs(*trial.Score-*want.Trials[i].Score) > 1e-3 {
			t.Errorf("%+v, want %+v", trial, want.Trials[i])
		}
	}
	if !reflect.DeepEqual(got, smallSearch(t, b)) {
		t.Error("a second search gave other bits")
	}
}
