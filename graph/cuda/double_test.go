//go:build nvidia

package cuda_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/cuda"
	"github.com/harmonium/harmonium/graph/device"
	"github.com/harmonium/harmonium/internal/conformance"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/train"
)

// These tests steer the double in testdata/double.cpp, and read its trace.

// traced returns how often f made each call, in all and as "call gpu".
func traced(t *testing.T, f func()) map[string]int {
	path := filepath.Join(t.TempDir(), "trace")
	t.Setenv("DOUBLE_TRACE", path)
	f()
	t.Setenv("DOUBLE_TRACE", "")
	text, err := os.ReadFile(path)
	conformance.Must(t, err)
	calls := map[string]int{}
	for line := range strings.Lines(string(text)) {
		calls[strings.TrimSpace(line)]++
		calls[strings.Fields(line)[0]]++
	}
	return calls
}

func TestDoubleFailsWithoutAnyOneBarrier(t *testing.T) {
	p := graph.New("one store")
	p.Output("y", p.Setting("x", 1))
	m, err := cuda.Generate(p)
	conformance.Must(t, err)
	passes := func(dropped, reverse int) bool {
		cmd := exec.Command(os.Args[0], "-test.run", "^TestDeviceRunsEveryKindOfKernel$")
		cmd.Env = append(os.Environ(), fmt.Sprint("DOUBLE_DROP_BARRIER=", dropped), fmt.Sprint("DOUBLE_REVERSE=", reverse))
		return cmd.Run() == nil
	}
	if !passes(0, 0) {
		t.Fatal("it fails with every barrier")
	}
	// Those of the prelude, and the first that the generator writes.
	for n := 1; n <= strings.Count(m.Source, "__syncthreads();"); n++ {
		if passes(n, 0) && passes(n, 1) {
			t.Errorf("barrier %d is not missed", n)
		}
	}
}

func TestDoubleSeesOneCopyAndOneWaitForManyUpdates(t *testing.T) {
	c := smallTraining(models.IRBM)
	p := train.Program(models.New(c.Model, 6, 64, c.Beta), c, 4)
	m, err := open(t).Compile(p)
	conformance.Must(t, err)
	defer m.Close()
	calls := traced(t, func() {
		conformance.Must(t, m.Run(graph.Clock{}, 30, conformance.Feed(rand.New(rand.NewPCG(1, 1)), p, 30)))
	})
	if calls["copy"] != 1 || calls["wait"] != 1 || calls["launch"] < 30 || calls["launch"] > 30*12 {
		t.Error(calls)
	}
}

func TestDoubleSeesLargeProductsGoToCuBLAS(t *testing.T) {
	b := open(t)
	calls := traced(t, func() {
		for _, trial := range named(conformance.Cases(), conformance.Size{Rows: 259, Cols: 257, Units: 131}, "dense", "sparse") {
			trial.States(t, b, trial.size)
		}
	})
	if calls["gemm16"] == 0 || calls["gemm32"] == 0 {
		t.Error(calls)
	}
}

func TestDoubleSeesASearchSpreadOverGPUsWithSharedModules(t *testing.T) {
	t.Setenv("DOUBLE_GPUS", "2")
	calls := traced(t, func() { smallSearch(t, open(t)) })
	// 8 candidates are screened, 3 go on, and 3 are finalists. Each training has three machines: it trains, scores rows and enumerates.
	if calls["stream"] != 3*14 || calls["launch 0"] == 0 || calls["launch 1"] == 0 || calls["module"] > 4 {
		t.Error(calls)
	}
	if calls["free"] != calls["allocate"] || calls["destroy"] != calls["stream"] {
		t.Error("a leak:", calls)
	}
}

func TestDoubleWithoutAGPU(t *testing.T) {
	if b, err := device.Open("auto", 0); err != nil || b.Name() != "cuda/sm_90" {
		t.Errorf("with a GPU, auto gave %v and %v", b, err)
	}
	t.Setenv("DOUBLE_GPUS", "0")
	if _, err := cuda.Open(); err == nil || !strings.Contains(err.Error(), "finds no GPU") {
		t.Errorf("got %v", err)
	}
	if b, err := device.Open("auto", 0); err != nil || !strings.HasPrefix(b.Name(), "cpu/") {
		t.Errorf("auto gave %v and %v", b, err)
	}
}

func TestDoubleFailuresAreClearAndKeepTheBestModel(t *testing.T) {
	for name, want := range map[string]string{"DOUBLE_MEMORY": "ran out of memory", "DOUBLE_FAULT": "IllegalAddress"} {
		t.Run(name, func(t *testing.T) {
			c := smallTraining(models.RBM)
			c.EvalEvery = 1
			calls := traced(t, func() {
				r, err := train.Fit(context.Background(), open(t), smallSet(), c, train.Observer{Epoch: func(train.Epoch) error {
					t.Setenv(name, "1")
					return nil
				}})
				if err == nil || !strings.Contains(err.Error(), want) || r.Epoch != 1 || r.Model.Validate() != nil {
					t.Errorf("got %+v and %v", r, err)
				}
			})
			if calls["free"] != calls["allocate"] || calls["destroy"] != calls["stream"] {
				t.Error("a leak:", calls)
			}
		})
	}
}
