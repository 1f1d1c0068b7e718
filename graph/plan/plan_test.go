package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gorgonia.org/gorgonia"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/plan"
	"github.com/harmonium/harmonium/internal/conformance"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/likelihood"
	"github.com/harmonium/harmonium/models/train"
)

func Example() {
	p := graph.New("one layer")
	v := p.Input("v", graph.Shape{Rows: 8, Cols: 5}, graph.Binary)
	w, b := p.State("W", graph.Shape{Rows: 5, Cols: 3}, graph.Real), p.State("b", graph.Shape{Rows: 1, Cols: 3}, graph.Real)
	p.State("h", graph.Shape{Rows: 8, Cols: 3}, graph.Binary).Becomes(v.MatMul(w).Add(b).Sigmoid().Bernoulli())
	compiled, err := plan.Compile(p, plan.Target{})
	if err != nil {
		panic(err)
	}
	for _, kernel := range compiled.Step[0].Kernels {
		fmt.Println(kernel)
	}
	// Output:
	// [s4 = product(v, W, b)]
	// [k5 = uniform(stream 1) k6 = draw(k5, s4) h = store(k6)]
}

// stagesWith returns the stages in which op occurs.
func stagesWith(stages []*plan.Stage, op graph.Op) []*plan.Stage {
	return slices.DeleteFunc(slices.Clone(stages), func(s *plan.Stage) bool {
		return !slices.ContainsFunc(slices.Concat(s.Kernels...), func(v *plan.Value) bool { return v.Op == op })
	})
}

func TestAChainIsOneStageWhoseMemoryDoesNotGrowWithK(t *testing.T) {
	for _, kind := range conformance.Kinds() {
		var slots []int
		for _, k := range []int{20, 60} {
			c := train.Defaults(kind, 1000, 30)
			c.K = k
			p, err := plan.Compile(train.Program(models.New(kind, 30, 20, 1.1), c, c.Batch), plan.Target{})
			conformance.Must(t, err)
			if n := len(stagesWith(p.Step, plan.Draw)); n != 1 {
				t.Errorf("%s draws in %d stages:\n%s", kind, n, p)
			}
			slots = append(slots, len(p.Slots))
		}
		if slots[0] != slots[1] {
			t.Errorf("%s has %v slots", kind, slots)
		}
	}
}

func TestAISNeverTouchesTheWeightsAsAWhole(t *testing.T) {
	for _, kind := range conformance.Kinds() {
		p, err := plan.Compile(likelihood.Program(models.New(kind, 30, 20, 1.1), 7, 8), plan.Target{})
		conformance.Must(t, err)
		if len(p.Step) != 2 || p.Step[0].Rows != 1 || p.Step[1].Rows != 7 || len(stagesWith(p.Setup, graph.Transpose)) != 1 {
			t.Errorf("want one stage of vectors and one of chains:\n%s", p)
		}
	}
}

func TestAnUnknownOpIsNamed(t *testing.T) {
	p := graph.New("foreign")
	p.Setting("x", 1)
	x, _ := p.Leaf("x")
	x.Next = gorgonia.Must(gorgonia.Tanh(x.Node))
	if _, err := plan.Compile(p, plan.Target{}); err == nil || !strings.Contains(err.Error(), `"tanh"`) {
		t.Errorf("got %v", err)
	}
}

func TestTrainingOnOneRowDoesNotTransposeTheWeights(t *testing.T) {
	c := train.Defaults(models.RBM, 1000, 30)
	c.Batch = 1
	p, err := plan.Compile(train.Program(models.New(models.RBM, 30, 20, 0), c, 1), plan.Target{})
	conformance.Must(t, err)
	if strings.Contains(p.String(), "transpose(W)") {
		t.Error(p)
	}
}
