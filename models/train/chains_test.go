package train_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/cpu"
	"github.com/harmonium/harmonium/internal/conformance"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/train"
	"github.com/harmonium/harmonium/optim"
)

// farApart returns a model with modes at all 0 and all 1, between which a Gibbs chain never moves.
func farApart(kind models.Kind) *models.Model {
	const columns, weight = 8, 9
	m := models.New(kind, columns, 1, 1.3)
	for c := range columns {
		m.W.Floats[c], m.A.Floats[c], m.Means = weight, -weight/2.0, append(m.Means, 0.5)
	}
	m.B.Floats[0] = 1 - columns*weight/2
	return m
}

func TestTemperedChainsFollowTheModelWherePCDIsStuck(t *testing.T) {
	const chains = 4000
	for _, kind := range conformance.Kinds() {
		m := farApart(kind)
		want, _ := conformance.NewTruth(m).Distribution()
		distance := func(rule string) float64 {
			c := plain(kind, rule, 1, chains)
			c.Temperatures, c.Rate, c.MaxHidden = 7, 1e-30, 1
			p := train.Program(m, c, 2)
			seen := slices.Clone(want)
			for _, v := range conformance.Execute(t, cpu.New(2), p, 150, p.NewFeed(150))["chains"].Bits {
				seen[v] -= 1.0 / chains
			}
			return max(slices.Max(seen), -slices.Min(seen))
		}
		if pt, pcd := distance(train.PT), distance(train.PCD); pt > 0.025 || pcd < 0.3 {
			t.Errorf("%s: the worst probability is off by %g with PT and by %g with PCD", kind, pt, pcd)
		}
	}
}

// If every row reaches the last unit, the ordered model is an RBM, and neither change may alter it.
func TestFlippingAndPermutingKeepTheDistribution(t *testing.T) {
	start := conformance.Model(rand.New(rand.NewPCG(4, 4)), models.ORBM, 5, 5, 1)
	for j := range start.B.Floats {
		start.B.Floats[j] = []float32{2, -1, 3, 1, -12}[j]
	}
	for i := range 5 { // the last unit adds much to any row that has a 1, and the visible biases want one
		start.W.Set(i, 4, 40)
		start.A.Floats[i] -= 40
	}
	start.A.Floats[0] += 30
	rows, _ := data.FromRows([][]int{{1, 0, 1, 0, 0}, {1, 1, 0, 0, 1}})
	for _, average := range []float64{0, 0.5} {
		c := plain(models.ORBM, train.PCD, 1, 2)
		c.Hidden, c.Epochs, c.Beta, c.Center, c.Permute, c.Average, c.Optimizer, c.Rate = 5, 1, 1.3, true, 0.8, average, optim.Adam, 1e-3
		before, after, err := train.Rearranged(cpu.New(1), &data.Set{Train: rows}, c, start)
		conformance.Must(t, err)
		was, _ := conformance.NewTruth(before).Distribution()
		is, _ := conformance.NewTruth(after).Distribution()
		for v := range was {
			if math.Abs(was[v]-is[v]) > 1e-4 {
				t.Fatalf("average %g: the probability of %05b went from %g to %g", average, v, was[v], is[v])
			}
		}
		sizes := func(b graph.Matrix) (all []float32) {
			for _, v := range b.Floats {
				all = append(all, max(v, -v))
			}
			return all
		}
		if slices.Max(after.B.Floats) > 0 || slices.Equal(sizes(before.B), sizes(after.B)) || after.B.Floats[4] != before.B.Floats[4] {
			t.Errorf("the biases went from %v to %v", before.B.Floats, after.B.Floats)
		}
	}
}

func TestDefaultsAreValidAndAffordableAtAnySize(t *testing.T) {
	for _, kind := range conformance.Kinds() {
		for _, rows := range []int{1, 100, 5000, 1000000} {
			for _, columns := range []int{1, 16, 784, 5000} {
				c := train.Defaults(kind, rows, columns)
				conformance.Must(t, c.Validate(columns))
				if work := c.Work(columns, c.Epochs*c.Batches(rows)); work > 240 || c.Epochs*c.Batches(rows) < 1000 {
					t.Errorf("%d×%d: %g units of work for %+v", rows, columns, work, c)
				}
			}
		}
	}
}

func TestSparseRowsGetAHigherRateAndLessL1(t *testing.T) {
	defaults := func(every int) train.Config {
		rows := data.NewTable(3000, 200)
		for i := 0; i < 3000*200; i += every {
			rows.Set(i/200, i%200, true)
		}
		return train.DefaultsFor(models.RBM, rows)
	}
	if dense, sparse := defaults(3), defaults(101); sparse.Rate < 3*dense.Rate || sparse.L1 > dense.L1/10 {
		t.Errorf("dense rows get %+v, and sparse ones %+v", dense.Config, sparse.Config)
	}
}
