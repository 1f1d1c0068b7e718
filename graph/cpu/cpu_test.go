package cpu_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/cpu"
	"github.com/harmonium/harmonium/internal/conformance"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/train"
)

func TestEveryInstructionSetAgreesWithTheReference(t *testing.T) {
	var backends []graph.Backend
	for _, b := range cpu.All(2) {
		t.Log(b.Name())
		backends = append(backends, b)
	}
	conformance.Run(t, backends...)
}

func TestThreadsChangeNoBit(t *testing.T) {
	size := conformance.Size{Rows: 150, Cols: 333, Units: 211}
	for _, c := range conformance.Cases() {
		want := c.States(t, cpu.New(1), size)
		for _, threads := range []int{2, 5} {
			t.Run(fmt.Sprint(c.Name, threads), func(t *testing.T) {
				if !reflect.DeepEqual(c.States(t, cpu.New(threads), size), want) {
					t.Error("the states differ from those of one thread")
				}
			})
		}
	}
}

// Random expressions find what the fixed cases do not: mistakes in fusing, scheduling and reusing memory.
func TestRandomProgramsAgreeWithTheReference(t *testing.T) {
	for seed := range uint64(300) {
		c := conformance.Random(seed)
		r := rand.New(rand.NewPCG(seed, 0))
		size := conformance.Size{Rows: 1 + r.IntN(90), Cols: 1 + r.IntN(90), Units: 1 + r.IntN(40)}
		if seed%4 == 0 { // stages of equal height can then be merged
			size.Cols = size.Rows
		}
		t.Run(fmt.Sprint(seed, size), func(t *testing.T) { c.Compare(t, size, cpu.New(3)) })
	}
}

func TestMisuseIsAnError(t *testing.T) {
	p := graph.New("p")
	p.Output("y", p.Input("x", graph.Shape{Rows: 2, Cols: 2}, graph.Real))
	m, err := cpu.New(1).Compile(p)
	conformance.Must(t, err)
	for name, err := range map[string]error{
		"unknown state": m.Set("z", graph.RowVector(1)),
		"wrong shape":   m.Get("y", graph.RowVector(1)),
		"short feed":    m.Run(graph.Clock{}, 2, p.NewFeed(1)),
	} {
		if err == nil {
			t.Errorf("%s: no error", name)
		}
	}
	huge := graph.New("huge")
	huge.State("x", graph.Shape{Rows: 1 << 20, Cols: 1 << 20}, graph.Real)
	if _, err := cpu.New(1).Compile(huge); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("4 TiB of state: %v", err)
	}
}

// Large products of bits in a coarse program are exact on coarsened weights, and otherwise close.
func TestCoarseProducts(t *testing.T) {
	for _, size := range []conformance.Size{{Rows: 70, Cols: 333, Units: 97}, {Rows: 33, Cols: 256, Units: 481}, {Rows: 16, Cols: graph.CoarseDepth, Units: 65}} {
		r := rand.New(rand.NewPCG(1, 1))
		w := conformance.Normal(r, graph.Shape{Rows: size.Cols, Cols: size.Units}, 1)
		for i := range w.Rows { // a column whose sums are as large as can be, and one of zeros
			w.Set(i, 0, 1+r.Float32())
			w.Set(i, 1, 0)
		}
		v, h := conformance.Bits(r, graph.Shape{Rows: size.Rows, Cols: size.Cols}), conformance.Bits(r, graph.Shape{Rows: size.Rows, Cols: size.Units})
		products := func(b graph.Backend, w graph.Matrix, coarse bool) map[string]graph.Matrix {
			p := graph.New("coarse")
			p.Coarse = coarse
			weights, bits := p.Variable("w", w), p.Variable("v", v)
			flipped := bits.Mul(p.Const(0.9).Broadcast(v.Shape).Bernoulli())
			p.Output("up", bits.MatMul(weights).Add(p.Count(size.Units)).Sub(flipped.MatMul(weights)))
			p.Output("down", p.Variable("h", h).MatMul(weights.T()))
			if compiled, err := cpu.Plan(p); err != nil || strings.Contains(compiled.String(), "narrow") != coarse {
				t.Fatalf("coarse %t: %v, %v", coarse, compiled, err)
			}
			return conformance.Execute(t, b, p, 1, nil)
		}
		for _, b := range cpu.All(2) {
			for name, want := range products(b, w.Coarsened(), false) {
				conformance.Near(t, fmt.Sprint(b.Name(), size, name), products(b, w.Coarsened(), true)[name], want, 0)
			}
			for name, want := range products(b, w, false) {
				conformance.Near(t, fmt.Sprint(b.Name(), size, name), products(b, w, true)[name], want, 0.01)
			}
		}
	}
}

// The two products of a gradient share one step. Its sums must fit whatever the factors' signs and heights.
func TestCoarseProductsAreAddedBeforeTheyAreWidened(t *testing.T) {
	for _, c := range []struct {
		depth int
		sign  float64
	}{{64, -1}, {64, 1}, {50, -1}, {50, 1}} {
		sum := func(b graph.Backend, coarse bool) graph.Matrix {
			r, p := rand.New(rand.NewPCG(1, 1)), graph.New("gradient")
			product := func(name string, depth int, sign float64) graph.Tensor {
				right := p.Variable(name, conformance.Normal(r, graph.Shape{Rows: depth, Cols: 150}, 1)).Sigmoid().Mul(p.Const(sign))
				return p.Variable(name+" bits", conformance.Bits(r, graph.Shape{Rows: 300, Cols: depth})).MatMul(right)
			}
			p.Coarse = coarse
			p.Output("sum", product("x", 64, 1).Add(product("y", c.depth, c.sign)))
			if compiled, err := cpu.Plan(p); err != nil || coarse && strings.Count(compiled.String(), "widen") != 1 {
				t.Fatal(compiled, err)
			}
			return conformance.Execute(t, b, p, 1, nil)["sum"]
		}
		for _, b := range cpu.All(2) {
			conformance.Near(t, fmt.Sprint(b.Name(), c), sum(b, true), sum(b, false), 0.001)
		}
	}
}

// Helpers stay from run to run, leave after a pause, and are sent away when other jobs take their cores.
func TestATeamThatChangesBetweenRunsChangesNoBit(t *testing.T) {
	weights := func(b graph.Backend) graph.Matrix {
		r := rand.New(rand.NewPCG(1, 1))
		p := train.Program(conformance.Model(r, models.RBM, 333, 211, 0.1), train.Defaults(models.RBM, 1000, 333), 64)
		feed, w := conformance.Feed(r, p, 1), graph.NewMatrix(graph.Shape{Rows: 333, Cols: 211}, graph.Real)
		m, err := b.Compile(p)
		conformance.Must(t, err)
		defer m.Close()
		for step := range uint64(60) {
			var jobs []func()
			for range r.IntN(9) / 3 {
				_, done := b.Share()
				jobs = append(jobs, done)
			}
			conformance.Must(t, m.Run(graph.Clock{Step: step}, 1, feed))
			for _, done := range jobs {
				done()
			}
			time.Sleep(time.Duration(r.IntN(3)) * 300 * time.Microsecond)
		}
		conformance.Must(t, m.Get(models.StateW, w))
		return w
	}
	if want := weights(cpu.New(1)); !want.Finite() || !reflect.DeepEqual(weights(cpu.New(4)), want) {
		t.Error("the weights differ from those of one thread")
	}
}
