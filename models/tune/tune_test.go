package tune_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/cpu"
	"github.com/harmonium/harmonium/internal/conformance"
	"github.com/harmonium/harmonium/metaheur"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/likelihood"
	"github.com/harmonium/harmonium/models/train"
	"github.com/harmonium/harmonium/models/tune"
)

// Search, train the winner, and score it on the test rows.
func Example() {
	ctx, backend := context.Background(), cpu.New(0)
	set, err := data.Load(ctx, data.Source{Data: "mnist-sample"})
	if err != nil {
		panic(err)
	}
	c := tune.Defaults(models.IRBM, set.Train.Rows(), set.Train.Columns())
	c.Trials, c.SearchEpochs, c.AISSteps, c.Train.Epochs, c.Train.MaxHidden = 4, 4, 100, 10, 30 // a very small search
	found, err := tune.Search(ctx, backend, set, c, nil)
	if err != nil {
		panic(err)
	}
	winner, err := train.Fit(ctx, backend, set, found.Winner, train.Observer{})
	if err != nil {
		panic(err)
	}
	score, err := likelihood.Evaluate(ctx, backend, winner.Model, set.Test, likelihood.Options{Steps: 200})
	fmt.Println(score.NLL < score.Baseline-20, err)
	// Output: true <nil>
}

func smallSet() *data.Set {
	r := rand.New(rand.NewPCG(1, 1))
	truth := conformance.NewTruth(conformance.Model(r, models.RBM, 6, 3, 2))
	return &data.Set{Train: truth.Sample(r, 200), Valid: truth.Sample(r, 100), Test: truth.Sample(r, 100)}
}

func search(t *testing.T, set *data.Set, c tune.Config) tune.Result {
	t.Helper()
	found, err := tune.Search(context.Background(), cpu.New(2), set, c, nil)
	conformance.Must(t, err)
	return found
}

func TestEveryModelWithEveryMethodAndPreset(t *testing.T) {
	objectives := []string{tune.ValidNLL, tune.TrainNLL, tune.RMSE}
	for _, kind := range conformance.Kinds() {
		for i, method := range metaheur.Names() {
			for _, preset := range []func(models.Kind, int, int) tune.Config{tune.Defaults, tune.Paper} {
				c := preset(kind, 200, 6)
				c.Method, c.Objective, c.Agents, c.Trials, c.SearchEpochs, c.Screen, c.Finalists = method, objectives[i%3], 3, 8, 2, 0, 0
				found := search(t, smallSet(), c)
				if len(found.Trials) != 8 || found.Updates != 8*2*4 || found.Winner.Rate != found.Best.Params["lr"] || found.Winner.Epochs != c.Train.Epochs {
					t.Fatalf("%s by %s: %+v", kind, method, found)
				}
				for _, trial := range found.Trials {
					if trial.Score == nil || *trial.Score < *found.Best.Score || len(trial.Params) != len(c.Ranges) {
						t.Errorf("%s by %s: %+v", kind, method, trial)
					}
					for name, v := range trial.Params {
						if v < c.Ranges[name].Low || v > c.Ranges[name].High {
							t.Errorf("%s = %g is outside %v", name, v, c.Ranges[name])
						}
					}
				}
			}
		}
	}
}

func TestTestRowsHaveNoInfluence(t *testing.T) {
	c := tune.Defaults(models.IRBM, 200, 6)
	c.Trials, c.SearchEpochs, c.AISChains, c.AISSteps = 8, 2, 1, 2 // so short that it is cheaper than enumeration
	set := smallSet()
	with := search(t, set, c)
	set.Test = nil
	if !reflect.DeepEqual(with, search(t, set, c)) {
		t.Error("the search changed with the test rows")
	}
}

func TestDivergedCandidatesFailAndTheSearchGoesOn(t *testing.T) {
	c := tune.Defaults(models.RBM, 200, 6)
	c.Ranges, c.Train.L2, c.Trials, c.SearchEpochs, c.Screen = map[string]tune.Range{"lr": {Low: 1e-3, High: 1e6}}, 1, 12, 40, 0.5
	found, failed := search(t, smallSet(), c), 0
	for _, trial := range found.Trials {
		if trial.Score == nil {
			failed++
		}
	}
	if failed == 0 || found.Best.Params["lr"] > 2 {
		t.Errorf("%d failed, and the best is %+v", failed, found.Best)
	}
}

func TestACandidateIsTheWinnersTrainingCutShortAtAHigherRate(t *testing.T) {
	for paper, factor := range map[bool]float64{false: 2, true: 1} {
		c, set := tune.Defaults(models.RBM, 200, 6), smallSet()
		c.Trials, c.Train.Epochs, c.SearchEpochs, c.Paper, c.Ranges["hidden"] = 1, 20, 5, paper, tune.Range{Low: 2, High: 5}
		c.Finalists = 0
		found := search(t, set, c)
		short := found.Winner
		short.K, short.Epochs, short.Rate, short.Seed = 3, 5, factor*short.Rate, graph.Derive(short.Seed, "trial", 1)
		fitted, err := train.Fit(context.Background(), cpu.New(1), set, short, train.Observer{})
		conformance.Must(t, err)
		if want := conformance.NewTruth(fitted.Model).NLL(set.Valid); math.Abs(*found.Best.Score-want) > 1e-5 {
			t.Errorf("paper %t: the score is %g, want %g", paper, *found.Best.Score, want)
		}
	}
}

func TestCheck(t *testing.T) {
	for want, change := range map[string]func(*tune.Config, *data.Set){
		"beta > 1":           func(c *tune.Config, _ *data.Set) { c.Ranges["beta"] = tune.Range{Low: 0.01, High: 1.5} },
		"cannot be searched": func(c *tune.Config, _ *data.Set) { c.Ranges["hidden"] = tune.Range{Low: 5, High: 9} },
		"unknown optimizer": func(c *tune.Config, _ *data.Set) {
			c.Ranges["optimizer"] = tune.Range{Choices: []string{"sgd", "sdg", "adam"}}
		},
		"is a number":       func(c *tune.Config, _ *data.Set) { c.Ranges["lr"] = tune.Range{Choices: []string{"low", "high"}} },
		"not a number":      func(c *tune.Config, _ *data.Set) { c.Ranges["rule"] = tune.Range{Low: 0, High: 1} },
		"true or false":     func(c *tune.Config, _ *data.Set) { c.Ranges["center"] = tune.Range{Choices: []string{"yes", "no"}} },
		"screen is 1":       func(c *tune.Config, _ *data.Set) { c.Screen = 1 },
		"nothing to search": func(c *tune.Config, _ *data.Set) { clear(c.Ranges) },
		"pso":               func(c *tune.Config, _ *data.Set) { c.Method = "annealing" },
		"validation rows":   func(_ *tune.Config, s *data.Set) { s.Valid = nil },
	} {
		c, set := tune.Defaults(models.IRBM, 200, 6), smallSet()
		change(&c, set)
		if err := c.Check(set); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEverySettingCanBeSearched(t *testing.T) {
	words := map[string][]string{"rule": {"cd", "pt"}, "optimizer": {"adam", "sgd"}, "schedule": {"constant", "linear"}, "center": {"false", "true"}}
	c := tune.Defaults(models.IRBM, 200, 6)
	c.Trials, c.Train.Epochs, c.SearchEpochs = 12, 4, 4
	for name, field := range c.Train.Settings() {
		switch _, whole := field.(*int); {
		case words[name] != nil:
			c.Ranges[name] = tune.Range{Choices: words[name]}
		case whole:
			c.Ranges[name] = tune.Range{Low: 2, High: 9}
		case name == "up":
			c.Ranges[name] = tune.Range{Low: 1, High: 2}
		case name != "beta":
			c.Ranges[name] = tune.Range{Low: 0.01, High: 0.1}
		}
	}
	found := search(t, smallSet(), c)
	for name, field := range found.Winner.Settings() {
		if got, want := fmt.Sprint(reflect.ValueOf(field).Elem()), fmt.Sprint(c.Values(found.Best.Params)[name]); got != want {
			t.Errorf("the winner's %s is %s, and its trial's %s", name, got, want)
		}
	}
}

func TestTheScreenSavesUpdates(t *testing.T) {
	c := tune.Defaults(models.RBM, 200, 6)
	c.SearchEpochs = 20
	found, pruned := search(t, smallSet(), c), 0
	for _, trial := range found.Trials {
		if trial.Status == metaheur.StatusPruned {
			pruned++
		}
	}
	if len(found.Trials) != 42 || pruned != 28 || found.Updates != 4*(42*3+14*20+3*20) || 2*found.Updates > 50*4*20 {
		t.Errorf("%d of %d trials were pruned, and the search took %d updates", pruned, len(found.Trials), found.Updates)
	}
}

// The rigged training gives an honest model below a rate of ½, and above it a worse one that forward AIS
// flatters.
func TestAMissedModeCannotWin(t *testing.T) {
	missed, rows := conformance.MissedMode()
	honest := models.New(models.RBM, missed.Visible(), 1, 0)
	fit := func(_ context.Context, _ graph.Backend, _ *data.Set, c train.Config, _ train.Observer) (train.Result, error) {
		return train.Result{Stack: models.Alone(map[bool]*models.Model{true: missed, false: honest}[c.Rate > 0.5])}, nil
	}
	set := &data.Set{Train: rows, Valid: rows}
	score := func(m *models.Model) likelihood.Result {
		r, err := likelihood.Evaluate(context.Background(), cpu.New(1), m, rows, likelihood.Options{Method: likelihood.AIS, Steps: 200})
		conformance.Must(t, err)
		return r
	}
	if flattered, fair := score(missed).NLLForward, score(honest).NLL; flattered > fair-5 {
		t.Fatalf("forward AIS is not fooled: %g against %g", flattered, fair)
	}
	c := tune.Defaults(models.RBM, rows.Rows(), rows.Columns())
	c.Ranges, c.Trials, c.Train.Epochs, c.SearchEpochs, c.AISSteps = map[string]tune.Range{"lr": {Low: 0.25, High: 1}}, 12, 1, 1, 200
	c.Screen, c.Method = 0, "random"
	found, err := tune.SearchWith(context.Background(), cpu.New(2), set, c, fit)
	conformance.Must(t, err)
	tempted := slices.ContainsFunc(found.Trials, func(t metaheur.Trial) bool { return t.Params["lr"] > 0.5 })
	if !tempted || found.Winner.Rate > 0.5 {
		t.Errorf("tempted %t: the winner is %+v", tempted, found.Best)
	}
}

func TestPilotsWalkToABetterRate(t *testing.T) {
	rows := data.NewTable(200, 6) // two patterns
	for i := range 600 {
		rows.Set(i/3, i%3+i/3%2*3, true)
	}
	set := &data.Set{Train: rows, Valid: rows}
	c := train.Defaults(models.RBM, 200, 6)
	c.Epochs, c.Rate = 500, 0.03
	found, err := tune.Pilot(context.Background(), tune.Local(cpu.New(2)), set, c, []string{"lr", "l2"}, nil)
	conformance.Must(t, err)
	if first := found.Trials[0]; math.Abs(first.Params["lr"]/c.Rate-1) > 1e-9 || *found.Best.Score >= *first.Score || found.Winner.Rate < 2*c.Rate || found.Winner.L2 != 0 {
		t.Errorf("from %+v to %+v", first, found.Best)
	}
	set.Valid = nil
	if found, err := tune.Pilot(context.Background(), tune.Local(cpu.New(2)), set, c, []string{"lr"}, nil); err != nil || !reflect.DeepEqual(found.Winner, c) {
		t.Errorf("without validation rows: %+v, %v", found, err)
	}
}
