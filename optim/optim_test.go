package optim_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/cpu"
	"github.com/harmonium/harmonium/internal/conformance"
	"github.com/harmonium/harmonium/optim"
)

// Climbing −(x − 3)² from 0.
func Example() {
	p := graph.New("climb")
	x := p.Setting("x", 0)
	miss := x.Sub(p.Const(3))
	gradient := graph.Grad(miss.Mul(miss).Neg(), x)[0]
	optim.New(optim.Config{Optimizer: optim.SGD, Rate: 0.1}, p.Const(0)).Update(optim.Parameter{Value: x, Gradient: gradient})

	m, err := cpu.New(0).Compile(p)
	if err != nil {
		panic(err)
	}
	defer m.Close()
	result := graph.RowVector(0)
	fmt.Println(m.Run(graph.Clock{}, 50, nil), m.Get("x", result), math.Round(float64(result.Floats[0])))
	// Output: <nil> <nil> 3
}

// Two steps from x = (1, −0.05), with the gradients (2, 0) and then (−1, 0), at progress 0 and ½.
func TestStepsWorkedOutByHand(t *testing.T) {
	sqrt := func(x float64) float32 { return float32(math.Sqrt(x + 1e-6)) }
	for name, c := range map[string]struct {
		config    optim.Config
		penalised bool
		want      []float32
	}{
		"sgd":                   {optim.Config{}, true, []float32{1 + 0.2 - 0.1, -0.05}},
		"decay":                 {optim.Config{Schedule: optim.Linear}, true, []float32{1 + 0.2 - 0.05, -0.05}},
		"momentum":              {optim.Config{Momentum: 0.25}, true, []float32{1 + 0.2 + 0.1*(0.5-1), -0.05}},
		"l1":                    {optim.Config{L1: 0.3}, true, []float32{1.1 - 0.06, 0}},
		"l2":                    {optim.Config{L2: 0.5}, true, []float32{(0.95+0.2)*0.95 - 0.1, -0.05 * 0.95 * 0.95}},
		"unpenalised":           {optim.Config{L1: 0.3, L2: 0.5}, false, []float32{1.1, -0.05}},
		"adagrad":               {optim.Config{Optimizer: optim.Adagrad}, true, []float32{1 + 0.2/sqrt(4) - 0.1/sqrt(5), -0.05}},
		"adam":                  {optim.Config{Optimizer: optim.Adam, Momentum: 0.9}, true, []float32{1 + 0.1 + 0.1*(0.9*2-1)/1.9/sqrt((0.999*4+1)/1.999), -0.05}},
		"adam without momentum": {optim.Config{Optimizer: optim.Adam}, true, []float32{1 + 0.1 - 0.1/sqrt((0.999*4+1)/1.999), -0.05}},
		"adaptive":              {optim.Config{Optimizer: optim.Adaptive, Up: 1.2, Down: 0.8, Floor: 0.1, Ceiling: 100, Momentum: 0.5}, true, []float32{1 + 0.2 + (-0.08 + 0.1*0.2), -0.05}},
		"adagrad l1":            {optim.Config{Optimizer: optim.Adagrad, L1: 1e-4}, true, []float32{1 + 0.1*(2-1e-4)/sqrt(4) - 0.1*(1+1e-4)/sqrt(5), -0.05 + 2*1e-5/sqrt(0)}},
	} {
		p := graph.New(name)
		x := p.Variable("x", graph.RowVector(1, -0.05))
		c.config.Rate = 0.1
		optim.New(c.config, p.Input("progress", graph.Shape{Rows: 1, Cols: 1}, graph.Real)).
			Update(optim.Parameter{Value: x, Gradient: p.Input("g", x.Shape(), graph.Real), Penalised: c.penalised})
		feed := p.NewFeed(2)
		copy(feed["g"].Floats, []float32{2, 0, -1, 0})
		feed["progress"].Floats[1] = 0.5
		got := conformance.Execute(t, cpu.New(1), p, 2, feed)["x"]
		conformance.Near(t, name, got, graph.RowVector(c.want...), 1e-6)
		if name == "l1" && got.Floats[1] != 0 {
			t.Errorf("L1 left %g, not zero", got.Floats[1])
		}
	}
}

func TestAdaptiveStepsFollowTheRuleToTheirCapAndFloor(t *testing.T) {
	const steps, first, up, down, alpha = 60, 0.1, 1.3, 0.7, 0.4
	p := graph.New("adaptive")
	x := p.Variable("x", graph.RowVector(0, 0, 0, 0))
	optim.New(optim.Config{Optimizer: optim.Adaptive, Rate: first, Up: up, Down: down, Floor: 0.1, Ceiling: 100, Momentum: alpha}, p.Const(0)).
		Update(optim.Parameter{Value: x, Gradient: p.Input("g", x.Shape(), graph.Real)})
	feed, want := p.NewFeed(steps), graph.RowVector(0, 0, 0, 0)
	for i, gradient := range []func(float64) float64{
		func(float64) float64 { return 1e-3 }, func(s float64) float64 { return math.Cos(math.Pi * s) }, math.Sin, func(s float64) float64 { return max(math.Sin(s), 0) },
	} {
		size, before, change := first, 0.0, 0.0
		for s := range steps {
			g := gradient(float64(s))
			if g*before > 0 {
				size = min(size*up, 10)
			} else if g*before < 0 {
				size = max(size*down, first/10)
			}
			before, change = g, size*g+min(max(alpha*size, 0.1), 0.9)*change
			feed["g"].Set(s, i, float32(g))
			want.Floats[i] += float32(change)
		}
	}
	got := conformance.Execute(t, cpu.New(1), p, steps, feed)["x"]
	for i := range want.Floats {
		conformance.Near(t, fmt.Sprint("x", i), graph.RowVector(got.Floats[i]), graph.RowVector(want.Floats[i]), 1e-5)
	}
}

// In the centred model the biases are a′ = a + Wm and b′ = b + Wᵀμ. Centring must equal plain SGD on
// those, for any objective.
func TestCentringIsAChangeOfVariables(t *testing.T) {
	run := func(centred bool) map[string]graph.Matrix {
		p := graph.New("centring")
		w := p.Variable("W", graph.Matrix{Shape: graph.Shape{Rows: 3, Cols: 2}, Floats: []float32{0.1, -0.7, 0.4, 0.2, -0.3, 0.9}})
		mu, m := p.Variable("μ", graph.RowVector(0.2, 0.5, 0.9)), p.Variable("m", graph.RowVector(0.3, 0.6))
		objective := func(a, b graph.Tensor) graph.Tensor { return a.T().Mul(w.Add(b)).Sigmoid().RowSum().ColSum() }
		o := optim.New(optim.Config{Optimizer: optim.SGD, Rate: 0.5}, p.Const(0))
		if centred {
			a, b := p.Variable("a", graph.RowVector(1, -1, 2)), p.Variable("b", graph.RowVector(0.5, -2))
			g := graph.Grad(objective(a, b), w, a, b)
			o.UpdateCentred(optim.Parameter{Value: w, Gradient: g[0]}, optim.Parameter{Value: a, Gradient: g[1]}, optim.Parameter{Value: b, Gradient: g[2]}, mu, m)
			return conformance.Execute(t, cpu.New(1), p, 1, nil)
		}
		a2, b2 := p.Variable("a′", graph.RowVector(1-0.39, -1+0.24, 2+0.45)), p.Variable("b′", graph.RowVector(0.5-0.05, -2+0.77))
		g := graph.Grad(objective(a2.Sub(m.MatMul(w.T())), b2.Sub(mu.MatMul(w))), w, a2, b2)
		step := func(x, g graph.Tensor) graph.Tensor { return x.Add(g.Mul(p.Const(0.5))) }
		next := step(w, g[0])
		w.Becomes(next)
		p.Output("a", step(a2, g[1]).Sub(m.MatMul(next.T())))
		p.Output("b", step(b2, g[2]).Sub(mu.MatMul(next)))
		return conformance.Execute(t, cpu.New(1), p, 1, nil)
	}
	got := run(true)
	for name, want := range run(false) {
		conformance.Near(t, name, got[name], want, 1e-6)
	}
}

func TestCentredL1ComesInLate(t *testing.T) {
	for _, c := range []struct {
		progress float64
		steps    int
		shares   float32 // of L1, summed over the steps
	}{{0.05, 1, 0}, {0.15, 1, 0.5}, {0.9, 2, 2}, {0, 6, 0 + 0 + 0 + 0.5 + 1 + 1}} {
		p := graph.New("late L1")
		still := func(name string) optim.Parameter {
			return optim.Parameter{Value: p.Setting(name, 1), Gradient: p.Const(0), Penalised: true}
		}
		optim.New(optim.Config{Rate: 5, L1: 0.02}, p.Const(c.progress)).UpdateCentred(still("W"), still("a"), still("b"), p.Const(0), p.Const(0))
		conformance.Near(t, fmt.Sprint(c), conformance.Execute(t, cpu.New(1), p, c.steps, nil)["W"], graph.RowVector(1-0.1*c.shares), 1e-6)
	}
}

func TestWarmUp(t *testing.T) {
	p := graph.New("warm")
	o := optim.New(optim.Config{Rate: 2}, p.Const(0))
	o.WarmUp(0.2, 2)
	o.Update(optim.Parameter{Value: p.Setting("x", 0), Gradient: p.Const(1)})
	conformance.Near(t, "x", conformance.Execute(t, cpu.New(1), p, 4, nil)["x"], graph.RowVector(0.2+(0.2+0.5)+2+2), 1e-6)
}

func TestRunningMean(t *testing.T) {
	p := graph.New("mean")
	p.Output("mean", optim.RunningMean(p.Variable("x", graph.RowVector(1, 0)), p.Variable("start", graph.RowVector(0.5, 0))))
	conformance.Near(t, "mean", conformance.Execute(t, cpu.New(1), p, 2, nil)["mean"], graph.RowVector(1-0.5*0.99*0.99, 0), 1e-7)
}

// A parameter that counts the updates shows the mean age of the average.
func TestAverageLagsByItsShare(t *testing.T) {
	for share, want := range map[float64]float32{1: 999.0 / 2, 0.25: 999 * 0.8} {
		p := graph.New("average")
		x := p.Setting("x", 0)
		x.Becomes(x.Add(p.Const(1)))
		optim.Average(share, x)
		conformance.Near(t, "average", conformance.Execute(t, cpu.New(1), p, 1000, nil)["x"+optim.Averaged], graph.RowVector(want), 1e-5)
	}
}

func TestValidate(t *testing.T) {
	for want, change := range map[string]func(*optim.Config){
		"unknown optimizer": func(c *optim.Config) { c.Optimizer = "sdg" },
		"unknown schedule":  func(c *optim.Config) { c.Schedule = "" },
		"lr is NaN":         func(c *optim.Config) { c.Rate = math.NaN() },
		"momentum is 1":     func(c *optim.Config) { c.Momentum = 1 },
		"no momentum":       func(c *optim.Config) { c.Optimizer, c.Momentum = optim.Adagrad, 0.5 },
		"l1 is -1":          func(c *optim.Config) { c.L1 = -1 },
		"l2 is +Inf":        func(c *optim.Config) { c.L2 = math.Inf(1) },
	} {
		c := optim.Config{Optimizer: optim.SGD, Rate: 0.1, Schedule: optim.Linear}
		conformance.Must(t, c.Validate())
		change(&c)
		if err := c.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
