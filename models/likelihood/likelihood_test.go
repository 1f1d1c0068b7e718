package likelihood_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph/cpu"
	"github.com/harmonium/harmonium/internal/conformance"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/infer"
	"github.com/harmonium/harmonium/models/likelihood"
)

// A model whose parameters are all zero gives each of the 2¹⁰ rows the same probability.
func Example() {
	r, err := likelihood.Evaluate(context.Background(), cpu.New(0), models.New(models.RBM, 10, 4, 0), data.NewTable(3, 10), likelihood.Options{})
	fmt.Printf("%.3f nats, %s, %v\n", r.NLL, r.Method, err)
	// Output: 6.931 nats, exact, <nil>
}

func evaluate(t *testing.T, m *models.Model, rows *data.Table, o likelihood.Options) likelihood.Result {
	t.Helper()
	r, err := likelihood.Evaluate(context.Background(), cpu.New(2), m, rows, o)
	conformance.Must(t, err)
	return r
}

func TestExactEqualsEnumerationOfTheEnergy(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, kind := range conformance.Kinds() {
		for _, size := range [][2]int{{1, 1}, {3, 5}, {11, 2}} {
			m := conformance.Model(r, kind, size[0], size[1], 1)
			truth := conformance.NewTruth(m)
			rows := truth.Sample(r, 50)
			_, logZ := truth.Distribution()
			got := evaluate(t, m, rows, likelihood.Options{})
			if got.Method != likelihood.Exact || !got.Reliable || math.Abs(got.LogZ-logZ) > 1e-5 || math.Abs(got.NLL-truth.NLL(rows)) > 1e-5 {
				t.Errorf("%s %v: %+v, want ln Z %g and NLL %g", kind, size, got, logZ, truth.NLL(rows))
			}
		}
	}
}

func TestAISAgreesWithExactInBothDirections(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for _, kind := range conformance.Kinds() {
		for _, beta := range []float64{1.01, 1.3, 0.6, 1} {
			if kind.Validate(beta) != nil {
				continue
			}
			m := conformance.Model(r, kind, 14, 40, 0.5)
			m.Beta = beta
			rows, err := infer.Sample(context.Background(), cpu.New(2), m, infer.SampleOptions{Count: 200, Steps: 200})
			conformance.Must(t, err)
			want := evaluate(t, m, rows, likelihood.Options{Method: likelihood.Exact}).LogZ
			got := evaluate(t, m, rows, likelihood.Options{Method: likelihood.AIS, Chains: 128, Steps: 1001})
			if math.Abs(got.LogZ-want) > 0.05 || math.Abs(*got.LogZReverse-want) > 0.05 || want < got.LogZLow || want > got.LogZHigh || !got.Reliable {
				t.Errorf("%s at β = %g: %g %+v, reverse %g, want %g", kind, beta, got.LogZ, got.Annealing, *got.LogZReverse, want)
			}
		}
	}
}

// Importance sampling is unbiased for Z at any length, which a step too many or too few would break.
func TestVeryShortAISIsUnbiased(t *testing.T) {
	for _, kind := range conformance.Kinds() {
		m := conformance.Model(rand.New(rand.NewPCG(3, 3)), kind, 4, 3, 0.7)
		_, want := conformance.NewTruth(m).Distribution()
		for _, steps := range []int{1, 2, 7, 8} {
			got := evaluate(t, m, data.NewTable(1, 4), likelihood.Options{Method: likelihood.AIS, Chains: 40000, Steps: steps, ForwardOnly: true})
			if math.Abs(got.LogZ-want) > 0.02 || got.Reliable || got.LogZReverse != nil {
				t.Errorf("%s in %d steps: %+v, want %g", kind, steps, got, want)
			}
		}
	}
}

// twoModes returns an RBM whose one unit, when on, makes every column 1. That mode has nearly all the
// weight, and is so narrow that forward chains never enter it.
func twoModes() (m *models.Model, logZ float64) {
	const columns, weight, bias = 100, 12, -1110
	m = models.New(models.RBM, columns, 1, 0)
	for c := range columns {
		m.W.Floats[c], m.Means = weight, append(m.Means, 0.5)
	}
	m.B.Floats[0] = bias
	return m, columns*weight + bias
}

func TestAMissedModeDoesNotFlatter(t *testing.T) {
	m, logZ := twoModes()
	rows := data.NewTable(40, 100)
	for r := range rows.Rows() {
		for c := range rows.Columns() {
			rows.Set(r, c, true)
		}
	}
	for _, forwardOnly := range []bool{false, true} {
		got := evaluate(t, m, rows, likelihood.Options{Method: likelihood.AIS, Chains: 40, Steps: 500, ForwardOnly: forwardOnly})
		if got.LogZ > logZ-15 {
			t.Fatalf("the forward run found the mode: ln Z %g of %g", got.LogZ, logZ)
		}
		if got.NLL < 0 || got.Reliable || !strings.Contains(got.Doubt, "known rows") {
			t.Errorf("forward only %t: %+v", forwardOnly, got)
		}
	}
}

func TestBaselineUsesTheTrainingMeans(t *testing.T) {
	m := models.New(models.RBM, 2, 1, 0)
	train, _ := data.FromRows([][]int{{1, 0}, {1, 0}, {1, 1}})
	test, _ := data.FromRows([][]int{{0, 0}})
	m.Means = models.Means(train)
	if got, want := evaluate(t, m, test, likelihood.Options{}).Baseline, -math.Log(1.0/5*3/5); math.Abs(got-want) > 1e-12 {
		t.Errorf("got %g, want %g", got, want)
	}
}

func TestRefusals(t *testing.T) {
	m := models.New(models.ORBM, 40, 2, 1)
	for want, c := range map[string]struct {
		columns int
		options likelihood.Options
	}{
		"use the method ais": {40, likelihood.Options{Method: likelihood.Exact}},
		"39 columns":         {39, likelihood.Options{}},
		"unknown method":     {40, likelihood.Options{Method: "guess"}},
	} {
		if _, err := likelihood.Evaluate(context.Background(), cpu.New(1), m, data.NewTable(1, c.columns), c.options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAWideMissedModeDoesNotFlatterWithOrWithoutRowsInIt(t *testing.T) {
	m, rows := conformance.MissedMode()
	first := m.Resized(1) // the other units only double Z
	logZ := evaluate(t, first, rows, likelihood.Options{Method: likelihood.Exact}).LogZ + float64(m.Hidden()-1)*math.Ln2
	for name, rows := range map[string]*data.Table{"half in the mode": rows, "none in it": rows.Select([]int{1, 3, 5, 7})} {
		got := evaluate(t, m, rows, likelihood.Options{MaxSteps: 4000})
		truth := got.NLLForward + logZ - got.LogZ
		if got.LogZ > logZ-100 || got.NLL < truth-0.01 || got.Reliable || got.Steps != 4000 {
			t.Errorf("%s: %+v %+v; the true NLL is %g", name, got, got.Annealing, truth)
		}
	}
}

func TestAISIsLengthenedOnlyWhileInDoubt(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	m := conformance.Model(r, models.RBM, 30, 30, 0.1)
	rows, err := infer.Sample(context.Background(), cpu.New(2), m, infer.SampleOptions{Count: 100, Steps: 20})
	conformance.Must(t, err)
	if got := evaluate(t, m, rows, likelihood.Options{}); got.Steps != likelihood.FirstSteps || !got.Reliable {
		t.Errorf("%+v", got.Annealing)
	}
}

// At this size the chains run on rounded weights.
func TestTheEstimateIsOfTheUnroundedModel(t *testing.T) {
	m := conformance.Model(rand.New(rand.NewPCG(5, 5)), models.RBM, 12, 2000, 0.05)
	rows, err := infer.Sample(context.Background(), cpu.New(2), m, infer.SampleOptions{Count: 100, Steps: 100})
	conformance.Must(t, err)
	want := evaluate(t, m, rows, likelihood.Options{Method: likelihood.Exact}).LogZ
	if got := evaluate(t, m, rows, likelihood.Options{Method: likelihood.AIS, Chains: 128, Steps: 500}); math.Abs(got.LogZ-want) > 0.05 || math.Abs(*got.LogZReverse-want) > 0.05 {
		t.Errorf("%g and in reverse %g, want %g", got.LogZ, *got.LogZReverse, want)
	}
}
