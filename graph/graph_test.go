package graph_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/cpu"
	"github.com/harmonium/harmonium/graph/reference"
	"github.com/harmonium/harmonium/internal/conformance"
)

// A program that keeps a running total of its input's row sums.
func Example() {
	p := graph.New("totals")
	x := p.Input("x", graph.Shape{Rows: 1, Cols: 2}, graph.Real)
	total := p.Setting("total", 100)
	total.Becomes(total.Add(x.RowSum()))

	m, err := cpu.New(0).Compile(p)
	if err != nil {
		panic(err)
	}
	defer m.Close()
	feed, result := p.NewFeed(3), graph.RowVector(0)
	copy(feed["x"].Floats, []float32{1, 2, 3, 4, 5, 6})
	fmt.Println(m.Run(graph.Clock{}, 3, feed), m.Get("total", result), result.Floats)
	// Output: <nil> <nil> [121]
}

func TestPhiloxGivesThePublishedAnswers(t *testing.T) {
	const ones = math.MaxUint32
	if got := graph.Philox([4]uint32{}, 0); got != [4]uint32{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8} {
		t.Errorf("zeros give %x", got)
	}
	if got := graph.Philox([4]uint32{ones, ones, ones, ones}, math.MaxUint64); got != [4]uint32{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd} {
		t.Errorf("ones give %x", got)
	}
}

func TestUniformsAreEvenAndIndependent(t *testing.T) {
	const n = 20000
	draw := func(seed, step uint64, stream uint32, row, shift int) []float64 {
		u := make([]float64, n)
		for c := range u {
			u[c] = float64(graph.Clock{Seed: seed, Step: step}.Uniform(stream, row, c+shift))
		}
		return u
	}
	u := draw(1, 1, 1, 1, 0)
	if mean, variance := stat.MeanVariance(u, nil); math.Abs(mean-0.5) > 0.01 || math.Abs(variance-1.0/12) > 0.003 {
		t.Errorf("mean %g and variance %g", mean, variance)
	}
	for name, other := range map[string][]float64{
		"seed": draw(2, 1, 1, 1, 0), "step": draw(1, 2, 1, 1, 0), "high step": draw(1, 1+1<<32, 1, 1, 0), "stream": draw(1, 1, 2, 1, 0),
		"row": draw(1, 1, 1, 2, 0), "next column": draw(1, 1, 1, 1, 1), "next group": draw(1, 1, 1, 1, 16), "derived": draw(graph.Derive(1, "a", 0), 1, 1, 1, 0),
	} {
		if r := stat.Correlation(u, other, nil); math.Abs(r) > 4/math.Sqrt(n) {
			t.Errorf("another %s has correlation %g", name, r)
		}
	}
}

func TestOwnOpsOnKnownValues(t *testing.T) {
	p := graph.New("known")
	x := p.Count(6)
	p.Output("logsumexp", x.LogSumExp())
	p.Output("cumsum", x.CumSum())
	p.Output("tailsum", x.TailSum())
	p.Output("clamp", x.Clamp(p.Const(2), p.Const(4)))
	p.Output("softmax", p.Variable("far", graph.RowVector(-500, -500, -900)).Softmax())
	got := conformance.Execute(t, reference.Backend{}, p, 1, nil)
	for name, want := range map[string][]float32{
		"logsumexp": {6.456193}, "cumsum": {1, 3, 6, 10, 15, 21}, "tailsum": {21, 20, 18, 15, 11, 6}, "clamp": {2, 2, 3, 4, 4, 4}, "softmax": {0.5, 0.5, 0},
	} {
		conformance.Near(t, name, got[name], graph.RowVector(want...), 1e-6)
	}
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	const step = 0.01
	for _, e := range conformance.Smooth() {
		run := func(element int, by float32) map[string]graph.Matrix {
			p := graph.New(e.Name)
			o := conformance.NewOperands(p, rand.New(rand.NewPCG(3, 4)), conformance.Size{Rows: 3, Cols: 4, Units: 2})
			x, _ := p.Leaf("x")
			x.Initial.Floats[element] += by
			cost := e.Cost(o)
			p.Output("cost", cost)
			p.Output("gradient", graph.Grad(cost, o.X)[0])
			return conformance.Execute(t, reference.Backend{}, p, 1, graph.Feed{"bits": conformance.Bits(rand.New(rand.NewPCG(5, 6)), o.X.Shape())})
		}
		got := run(0, 0)["gradient"]
		want := graph.NewMatrix(got.Shape, graph.Real)
		for i := range want.Floats {
			want.Floats[i] = (run(i, step)["cost"].Floats[0] - run(i, -step)["cost"].Floats[0]) / (2 * step)
		}
		if slices.Max(want.Floats)-slices.Min(want.Floats) < 0.01 {
			t.Errorf("%s has a trivial gradient", e.Name)
		}
		conformance.Near(t, e.Name, got, want, 2e-3)
	}
}

func TestStopGradient(t *testing.T) {
	p := graph.New("stop")
	x := p.Setting("x", 3)
	p.Output("gradient", graph.Grad(x.Mul(x.Exp().Log().StopGradient()), x)[0])
	conformance.Near(t, "gradient", conformance.Execute(t, reference.Backend{}, p, 1, nil)["gradient"], graph.RowVector(3), 1e-6)
}

func TestMistakesAreReportedWhenCompiling(t *testing.T) {
	for want, build := range map[string]func(p *graph.Program, x graph.Tensor){
		"cannot broadcast": func(p *graph.Program, x graph.Tensor) { x.Add(p.Count(4)).Exp() },
		"cannot multiply":  func(_ *graph.Program, x graph.Tensor) { x.MatMul(x).RowSum() },
		"declared twice":   func(p *graph.Program, _ graph.Tensor) { p.Setting("x", 1) },
		"empty shape":      func(p *graph.Program, _ graph.Tensor) { p.State("y", graph.Shape{}, graph.Real) },
		"only a state":     func(_ *graph.Program, x graph.Tensor) { x.Exp().Becomes(x) },
		"must be 1×1":      func(_ *graph.Program, x graph.Tensor) { graph.Grad(x, x) },
		"only once":        func(_ *graph.Program, x graph.Tensor) { graph.Grad(x.RowSum(), x); graph.Grad(x.Exp().RowSum(), x) },
	} {
		p := graph.New("wrong")
		build(p, p.Variable("x", graph.RowVector(1, 2, 3)))
		for _, b := range []graph.Backend{reference.Backend{}, cpu.New(1)} {
			if _, err := b.Compile(p); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", b.Name(), err, want)
			}
		}
	}
}

func TestDOTKeepsNamesAsText(t *testing.T) {
	p := graph.New(`a"b`)
	p.Output("out", p.Setting(`<x>\N"&`, 1).Exp())
	dot, err := p.DOT()
	conformance.Must(t, err)
	for _, want := range []string{`digraph "a\"b"`, `label="<x>\\N\"&amp;\n1×1"`, "n0 -> n1"} {
		if !strings.Contains(dot, want) {
			t.Errorf("no %s in\n%s", want, dot)
		}
	}
}
