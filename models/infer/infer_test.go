package infer_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph/cpu"
	"github.com/harmonium/harmonium/internal/conformance"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/infer"
)

// A model that all but insists on the row 1, 0, 1.
func ExampleSample() {
	m := models.New(models.RBM, 3, 1, 0)
	m.A.Floats = []float32{30, -30, 30}
	rows, err := infer.Sample(context.Background(), cpu.New(0), m, infer.SampleOptions{Count: 2})
	fmt.Println(rows.Ones(), err)
	// Output: [2 0 2] <nil>
}

func TestSamplesFollowTheEnumeratedDistribution(t *testing.T) {
	const n = 30000
	for _, kind := range conformance.Kinds() {
		m := conformance.Model(rand.New(rand.NewPCG(4, 4)), kind, 4, 3, 1.2)
		expected, _ := conformance.NewTruth(m).Distribution()
		for v := range expected {
			expected[v] *= n
		}
		for _, b := range cpu.All(2) {
			rows, err := infer.Sample(context.Background(), b, m, infer.SampleOptions{Count: n, Steps: 24, Seed: 1})
			conformance.Must(t, err)
			counts := make([]float64, len(expected))
			for i := range n {
				counts[rows.Row(i)[0]]++
			}
			if p := (distuv.ChiSquared{K: float64(len(counts) - 1)}).Survival(stat.ChiSquare(counts, expected)); p < 0.001 {
				t.Errorf("%s on %s: p = %g for the counts %v, want %.0f", kind, b.Name(), p, counts, expected)
			}
		}
	}
}

func TestDrawsDifferAndRepeat(t *testing.T) {
	draw := func(seed uint64) *data.Table {
		rows, err := infer.Sample(context.Background(), cpu.New(2), models.New(models.RBM, 64, 2, 0), infer.SampleOptions{Count: 2100, Steps: 2, Seed: seed})
		conformance.Must(t, err)
		return rows
	}
	rows, seen := draw(1), map[uint64]bool{}
	for i := range rows.Rows() {
		seen[rows.Row(i)[0]] = true
	}
	if len(seen) != rows.Rows() || !reflect.DeepEqual(rows, draw(1)) || reflect.DeepEqual(rows, draw(2)) {
		t.Errorf("%d distinct rows of %d, or the seed does not decide them", len(seen), rows.Rows())
	}
}

func TestRMSE(t *testing.T) {
	m := models.New(models.RBM, 2, 1, 0)
	m.W.Floats = []float32{2, -1}
	rows, _ := data.FromRows([][]int{{1, 0}})
	sigmoid := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	want := math.Hypot(1-sigmoid(2*sigmoid(2)), sigmoid(-sigmoid(2))) / math.Sqrt2
	if got, err := infer.RMSE(context.Background(), cpu.New(1), m, rows); err != nil || math.Abs(got-want) > 1e-6 {
		t.Errorf("got %g and %v, want %g", got, err, want)
	}
}
