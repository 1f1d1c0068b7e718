package cuda_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/cuda"
	"github.com/harmonium/harmonium/internal/conformance"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/train"
)

func ExampleGenerate() {
	p := graph.New("squash")
	x := p.State("x", graph.Shape{Rows: 8, Cols: 100}, graph.Real)
	x.Becomes(x.Sigmoid())
	module, err := cuda.Generate(p)
	if err != nil {
		panic(err)
	}
	_, kernel, _ := strings.Cut(module.Source, `extern "C" `)
	fmt.Print(kernel)
	// Output:
	// __global__ void __launch_bounds__(1024) stage1(
	//     u64 seed, u64 step,
	//     float* x_0,
	//     int n0) {
	//   const u64 row = blockIdx.x;
	//   const int i = 0, c = 0;  // for values of one column
	//   float r1[1];
	//
	//   EACH(1, n0) {
	//     r1[i] = sigmoid(x_0[row * n0 + c]);
	//   }
	//   __syncthreads();  // no thread reads an old state after this
	//   EACH(1, n0) {
	//     x_0[row * n0 + c] = r1[i];
	//   }
	// }
}

func update(t *testing.T, kind models.Kind, hidden int, change func(*train.Config)) *cuda.Module {
	c := train.Defaults(kind, 50000, 784)
	change(&c)
	m, err := cuda.Generate(train.Program(models.New(kind, 784, hidden, c.Beta), c, c.Batch))
	conformance.Must(t, err)
	return m
}

func TestAWholeChainIsOneLaunch(t *testing.T) {
	for _, kind := range conformance.Kinds() {
		launches := func(k int) int {
			return strings.Count(update(t, kind, 500, func(c *train.Config) { c.K = k }).String(), ": grid of ")
		}
		if one, many := launches(1), launches(25); one != many {
			t.Errorf("%s: %d launches at k = 1 and %d at k = 25", kind, one, many)
		}
	}
}

func TestCandidatesShareTheirSource(t *testing.T) {
	for _, kind := range conformance.Kinds() {
		if update(t, kind, 500, func(*train.Config) {}).Source != update(t, kind, 333, func(c *train.Config) { c.Rate, c.L1, c.Beta = 0.3, 0.01, 1.2 }).Source {
			t.Errorf("%s: the source depends on the size or the settings", kind)
		}
	}
}

func TestNamesStayOutOfTheCode(t *testing.T) {
	p := graph.New("a\nint b;")
	p.Output("9 */ out", p.Setting("x;\ny\\", 1).Exp().Named("z\nint b;\\"))
	m, err := cuda.Generate(p)
	conformance.Must(t, err)
	if text := m.String(); strings.Contains(text, "\nint b;") || strings.Contains(text, "\\\n") || !strings.Contains(text, "x_y_0") || !strings.Contains(text, "leaf_9_out_1") {
		t.Error(text)
	}
}
