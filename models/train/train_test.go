package train_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/cpu"
	"github.com/harmonium/harmonium/graph/reference"
	"github.com/harmonium/harmonium/internal/conformance"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/infer"
	"github.com/harmonium/harmonium/models/train"
	"github.com/harmonium/harmonium/optim"
)

func Example() {
	ctx := context.Background()
	set, err := data.Load(ctx, data.Source{Data: "mnist-sample"})
	if err != nil {
		panic(err)
	}
	c := train.Defaults(models.RBM, set.Train.Rows(), set.Train.Columns())
	c.Hidden, c.Epochs = 20, 2
	result, err := train.Fit(ctx, cpu.New(0), set, c, train.Observer{})
	fmt.Println(result.Model.W.Shape, result.Updates, err)
	// Output: 784×20 126 <nil>
}

func fit(t *testing.T, b graph.Backend, set *data.Set, c train.Config) train.Result {
	t.Helper()
	r, err := train.Fit(context.Background(), b, set, c, train.Observer{})
	conformance.Must(t, err)
	return r
}

func plain(kind models.Kind, rule string, k, batch int) train.Config {
	return train.Config{Model: kind, Rule: rule, K: k, Batch: batch, MaxHidden: 1000, Config: optim.Config{Optimizer: optim.SGD, Rate: 1, Schedule: optim.Constant}}
}

// step runs one update on rows, with padding after them, and returns the states.
func step(t *testing.T, b graph.Backend, m *models.Model, c train.Config, rows []int, padded int) map[string]graph.Matrix {
	p := train.Program(m, c, padded)
	feed := p.NewFeed(1)
	for i, v := range rows {
		feed["data"].Bits[i], feed["row shares"].Floats[i] = uint64(v), 1/float32(len(rows))
	}
	return conformance.Execute(t, b, p, 1, feed)
}

// checkStep compares an update at rate 1 with the finite differences of objective.
func checkStep(t *testing.T, m *models.Model, got map[string]graph.Matrix, tolerance float64, objective func(conformance.Truth) float64) {
	t.Helper()
	truth := conformance.NewTruth(m)
	for name, values := range map[string][]float64{"W": truth.W, "a": truth.A, "b": truth.B} {
		want := graph.NewMatrix(got[name].Shape, graph.Real)
		for i, v := range values {
			values[i] = v + 1e-6
			up := objective(truth)
			values[i] = v
			want.Floats[i] = float32(v + (up-objective(truth))/1e-6)
		}
		conformance.Near(t, fmt.Sprint(m.Kind, " ", name), got[name], want, tolerance)
	}
}

func meanLogWeight[V int | uint64](truth conformance.Truth, rows []V) float64 {
	total := 0.0
	for _, v := range rows {
		total += truth.LogWeight(int(v))
	}
	return total / float64(len(rows))
}

func TestGradientEqualsEnumerationWithEachPhaseOverItsOwnCount(t *testing.T) {
	for _, kind := range conformance.Kinds() {
		for _, c := range []struct {
			visible, hidden, padded, chains int
			rows                            []int
		}{{4, 3, 5, 64, []int{3, 9, 14}}, {4, 1, 1, 2, []int{7}}, {1, 3, 10, 10, []int{1, 0, 1, 1, 1}}} {
			m := conformance.Model(rand.New(rand.NewPCG(5, 5)), kind, c.visible, c.hidden, 1)
			for _, b := range []graph.Backend{reference.Backend{}, cpu.New(1)} {
				got := step(t, b, m, plain(kind, train.PCD, 2, c.chains), c.rows, c.padded)
				checkStep(t, m, got, 1e-5, func(truth conformance.Truth) float64 {
					return meanLogWeight(truth, c.rows) - meanLogWeight(truth, got["chains"].Bits)
				})
			}
		}
	}
}

func TestLongCDFollowsTheLikelihoodsGradient(t *testing.T) {
	rows := slices.Repeat([]int{1, 6, 7, 7}, 10000)
	for _, kind := range conformance.Kinds() {
		m := conformance.Model(rand.New(rand.NewPCG(6, 6)), kind, 3, 2, 1)
		checkStep(t, m, step(t, cpu.New(2), m, plain(kind, train.CD, 20, 1), rows, len(rows)+9), 0.005, func(truth conformance.Truth) float64 {
			_, logZ := truth.Distribution()
			return meanLogWeight(truth, rows[:4]) - logZ
		})
	}
}

func TestSpareRoomChangesNothing(t *testing.T) {
	m := conformance.Model(rand.New(rand.NewPCG(7, 7)), models.IRBM, 9, 5, 1)
	c := plain(models.IRBM, train.PCD, 2, 16)
	c.Optimizer, c.Rate, c.L1, c.Center = optim.Adagrad, 0.01, 0.01, true
	run := func(room int) map[string]graph.Matrix {
		p := train.Program(m.Resized(room), c, 4)
		units, _ := p.Leaf("units")
		units.Initial = graph.RowVector(5)
		feed := p.NewFeed(6)
		for i := range feed["data"].Bits {
			feed["data"].Bits[i], feed["row shares"].Floats[i] = uint64(21*i), 0.25
			feed["progress"].Floats[i/4] = 0.5
		}
		return conformance.Execute(t, cpu.New(1), p, 6, feed)
	}
	tight := run(11)
	if tight["units"].Floats[0] < 7 {
		t.Fatalf("it grew only to %v units", tight["units"].Floats)
	}
	for name, got := range run(100) {
		conformance.Near(t, name, got, tight[name].Resized(got.Shape), 1e-5)
	}
}

// teacher returns rows from a known model, sorted, as rows by class often are.
func teacher() (*data.Set, conformance.Truth) {
	r := rand.New(rand.NewPCG(8, 8))
	truth := conformance.NewTruth(conformance.Model(r, models.RBM, 7, 3, 2))
	for j := range truth.B { // so that every unit is on about half the time
		truth.B[j] = 0
		for i := range truth.A {
			truth.B[j] -= truth.W[3*i+j] / 2
		}
	}
	for i := range truth.A {
		truth.A[i] = -(truth.W[3*i] + truth.W[3*i+1] + truth.W[3*i+2]) / 2
	}
	rows := truth.Sample(r, 3000)
	order := r.Perm(rows.Rows())
	slices.SortFunc(order, func(a, b int) int { return int(rows.Row(a)[0]) - int(rows.Row(b)[0]) })
	return &data.Set{Train: rows.Select(order), Valid: truth.Sample(r, 3000)}, truth
}

func TestAStudentLearnsItsTeacher(t *testing.T) {
	set, truth := teacher()
	independent := models.New(models.RBM, 7, 1, 0)
	independent.Means = models.Means(set.Train)
	independent.A = independent.Base()
	best, worst := truth.NLL(set.Valid), conformance.NewTruth(independent).NLL(set.Valid)
	if worst-best < 0.3 {
		t.Fatalf("the teacher is too simple: %g against %g", best, worst)
	}
	for _, kind := range conformance.Kinds() {
		for name, change := range map[string]func(*train.Config){
			"defaults":    func(*train.Config) {},
			"cd momentum": func(c *train.Config) { c.Rule, c.Momentum, c.Center = train.CD, 0.8, false },
			"adam":        func(c *train.Config) { c.Optimizer, c.Rate, c.Momentum = optim.Adam, 0.02, 0.5 },
			"adaptive":    func(c *train.Config) { c.Optimizer, c.Rate, c.Momentum = optim.Adaptive, 0.1, 0.4 },
			"pt":          func(c *train.Config) { c.Rule, c.K, c.Temperatures = train.PT, 1, 4 },
			"adagrad":     func(c *train.Config) { c.Optimizer, c.Rate, c.L2 = optim.Adagrad, 0.3, 1e-5 },
		} {
			c := train.Defaults(kind, 3000, 7)
			c.Hidden, c.MaxHidden, c.Beta, c.Rate, c.Epochs = 6, 6, 1.3, 0.3, 60
			change(&c)
			if got := conformance.NewTruth(fit(t, cpu.New(1), set, c).Model).NLL(set.Valid); got > best+0.15*(worst-best) {
				t.Errorf("%s, %s: NLL %.3f; the teacher has %.3f and independent columns %.3f", kind, name, got, best, worst)
			}
		}
	}
}

func TestEveryRowIsUsedOnceAnEpoch(t *testing.T) {
	for _, size := range [][2]int{{11, 10}, {3, 64}, {1, 64}, {100, 1}} {
		// Row r has only column r, so a bias rises by the share that its row had.
		rows := data.NewTable(size[0], 100)
		for r := range size[0] {
			rows.Set(r, r, true)
		}
		c := plain(models.RBM, train.CD, 1, size[1])
		c.Hidden, c.Epochs, c.Rate = 1, 1, 1e-30
		seen := 0.0
		r, err := train.Fit(context.Background(), cpu.New(1), &data.Set{Train: rows}, c, train.Observer{Epoch: func(e train.Epoch) error { seen = e.FreeEnergy; return nil }})
		conformance.Must(t, err)
		want := 0.0
		conformance.Must(t, r.Model.MapRows(context.Background(), cpu.New(1), rows, models.Net.LogWeight, func(w graph.Matrix) {
			for _, v := range w.Floats {
				want -= float64(v) / float64(size[0])
			}
		}))
		if r.Updates != (size[0]+size[1]-1)/size[1] || math.Abs(seen-want) > 2e-4 {
			t.Errorf("%v: %d updates saw a mean free energy of %g, want %g", size, r.Updates, seen, want)
		}
	}
}

func TestConstantColumnsStayFinite(t *testing.T) {
	rows, _ := data.FromRows([][]int{{1, 0, 1}, {1, 0, 0}})
	for _, kind := range conformance.Kinds() {
		c := train.Defaults(kind, 2, 3)
		c.Hidden, c.MaxHidden, c.Beta = 3, 3, 1.3
		if nll := conformance.NewTruth(fit(t, cpu.New(1), &data.Set{Train: rows}, c).Model).NLL(rows); !(nll < 1.3) {
			t.Errorf("%s: NLL %g", kind, nll)
		}
	}
}

func TestAnIRBMGrowsByAtMostOneUnitAnUpdateUpToItsCap(t *testing.T) {
	set, _ := teacher()
	c := train.Defaults(models.IRBM, 3000, 7)
	c.MaxHidden, c.Epochs, c.Beta, c.Growth = 150, 6, 1.001, 1
	var sizes []int
	r, err := train.Fit(context.Background(), cpu.New(1), set, c, train.Observer{Epoch: func(e train.Epoch) error {
		if sizes = append(sizes, e.Hidden); e.Hidden > 1+e.Updates {
			t.Errorf("%+v", e)
		}
		return nil
	}})
	conformance.Must(t, err)
	if !slices.IsSorted(sizes) || sizes[0] < 20 || !r.Capped || r.Model.Hidden() != 150 {
		t.Errorf("sizes %v, result %+v", sizes, r)
	}
	for _, c.Growth = range []float64{1, 4} {
		c.Beta = 3
		if r := fit(t, cpu.New(1), set, c); r.Capped || r.Model.Hidden() > 50 {
			t.Errorf("a high penalty gave %+v", r)
		}
	}
	c.Beta, c.Epochs = 1.001, 2
	if r := fit(t, cpu.New(1), set, c); !r.Capped {
		t.Errorf("faster growth gave only %+v", r)
	}
}

func TestOrderedModelsUseTheirUnitsEvenAtAHighRate(t *testing.T) {
	set, err := data.Load(context.Background(), data.Source{Data: "mnist-sample"})
	conformance.Must(t, err)
	for seed := range uint64(3) {
		c := train.Defaults(models.ORBM, set.Train.Rows(), 784)
		c.K, c.Epochs, c.Rate, c.Seed = 1, 5, 0.6, seed
		m := fit(t, cpu.New(2), set, c).Model
		late := 0.0
		conformance.Must(t, m.MapRows(context.Background(), cpu.New(2), set.Valid, models.Net.HiddenMeans, func(h graph.Matrix) {
			for r := range h.Rows {
				late += floats.Sum(h.Slice(r, 1).Float64s()[400:]) / 100 / float64(set.Valid.Rows())
			}
		}))
		if rmse, err := infer.RMSE(context.Background(), cpu.New(2), m, set.Valid); err != nil || rmse > 0.19 || late < 0.1 {
			t.Errorf("seed %d: RMSE %g, and the last 100 units are on %g of the time (%v)", seed, rmse, late, err)
		}
	}
}

func TestL1DoesNotHoldTheFirstWeightsAtZero(t *testing.T) {
	set, err := data.Load(context.Background(), data.Source{Data: "mnist-sample"})
	conformance.Must(t, err)
	c := train.Defaults(models.IRBM, set.Train.Rows(), 784)
	c.MaxHidden, c.Beta, c.K, c.Epochs = 30, 1.002, 1, 10
	if largest := slices.Max(fit(t, cpu.New(1), set, c).Model.W.Floats); largest < 0.2 {
		t.Errorf("the largest weight is %g", largest)
	}
}

func TestEvalEveryKeepsTheBestModel(t *testing.T) {
	set, _ := teacher()
	set.Train = set.Valid.Select([]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14}) // which it soon overfits
	c := train.Defaults(models.RBM, 15, 7)
	c.Hidden, c.Epochs, c.EvalEvery, c.Rate, c.L1 = 6, 1010, 50, 0.5, 0
	var scores []float64
	r, err := train.Fit(context.Background(), cpu.New(1), set, c, train.Observer{Epoch: func(e train.Epoch) error {
		if e.ValidNLL != nil {
			scores = append(scores, *e.ValidNLL)
		}
		return nil
	}})
	conformance.Must(t, err)
	if got := conformance.NewTruth(r.Model).NLL(set.Valid); len(scores) != 21 || r.Epoch == c.Epochs || math.Abs(got-slices.Min(scores)) > 1e-4 {
		t.Errorf("kept epoch %d with NLL %g from %v", r.Epoch, got, scores)
	}
}

func TestDivergenceIsAnErrorAndNoModel(t *testing.T) {
	set, _ := teacher()
	c := train.Defaults(models.RBM, 3000, 7)
	c.Rate, c.L2, c.Epochs = 1e6, 1, 2
	if r, err := train.Fit(context.Background(), cpu.New(1), set, c, train.Observer{}); err == nil || !strings.Contains(err.Error(), "lower lr") || r.Model != nil {
		t.Errorf("got %+v and %v", r, err)
	}
}

func TestCancellingReturnsTheModelSoFar(t *testing.T) {
	set, _ := teacher()
	ctx, cancel := context.WithCancel(context.Background())
	r, err := train.Fit(ctx, cpu.New(1), set, train.Defaults(models.RBM, 3000, 7), train.Observer{Epoch: func(train.Epoch) error { cancel(); return nil }})
	if !errors.Is(err, context.Canceled) || r.Model == nil || r.Epoch != 1 {
		t.Errorf("got %+v and %v", r, err)
	}
}

func TestTheLoopDoesNotAllocate(t *testing.T) {
	set, err := data.Load(context.Background(), data.Source{Data: "mnist-sample"})
	conformance.Must(t, err)
	for _, kind := range conformance.Kinds() {
		for _, threads := range []int{1, 2} {
			c := train.Defaults(kind, set.Train.Rows(), 784)
			c.Hidden, c.MaxHidden, c.K = 30, 30, 1
			epoch, err := train.Epochs(cpu.New(threads), set, c)
			conformance.Must(t, err)
			conformance.Must(t, errors.Join(epoch(), epoch())) // the memory for editing units grows to its size
			if n := testing.AllocsPerRun(3, func() { err = errors.Join(err, epoch()) }); n > 0 || err != nil {
				t.Errorf("%s on %d threads: %g allocations in an epoch, error %v", kind, threads, n, err)
			}
		}
	}
}
