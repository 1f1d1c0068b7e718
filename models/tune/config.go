package tune

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/metaheur"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/likelihood"
	"github.com/harmonium/harmonium/models/train"
	"github.com/harmonium/harmonium/optim"
)

// What a search can minimise.
const (
	ValidNLL = "valid-nll"
	TrainNLL = "train-nll"
	RMSE     = "rmse" // of reconstructing the validation rows
)

const (
	maxTrials = 1 << 20
	// maxRateFactor keeps a very short candidate's rate from making it diverge.
	maxRateFactor = 3
)

// Range is the bounds of a setting, both included.
type Range struct{ Low, High float64 }

// Config says how to search. Start from [Defaults] or [Paper].
type Config struct {
	// Train trains the winner. The settings in Ranges take the values that the search finds.
	Train train.Config
	// Ranges is keyed by the names in [train.Config.Settings].
	Ranges map[string]Range

	Method string // one of [metaheur.Names]
	// Paper gives the method the settings of Passos and Papa's Table I, and candidates the winner's rate.
	Paper          bool
	Agents, Trials int
	Objective      string
	// SearchEpochs, AISChains and AISSteps set the cost of each candidate.
	SearchEpochs, AISChains, AISSteps int
}

// Defaults returns a search for training rows of the given number and width.
func Defaults(kind models.Kind, rows, columns int) Config {
	t := train.Defaults(kind, rows, columns)
	t.K, t.Epochs = 3, min(t.Epochs, t.EpochsFor(10000, rows))
	c := Config{
		// Short trainings favour too little L1, so its range stays near what suits a long one.
		Train: t, Ranges: map[string]Range{"lr": {0.02, 0.2}, "l1": {t.L1, 4 * t.L1}},
		Method: "pso", Agents: 6, Trials: 24, Objective: ValidNLL,
		SearchEpochs: min(t.Epochs, t.EpochsFor(1500, rows)), AISChains: 16, AISSteps: 3000,
	}
	if kind != models.IRBM {
		c.Ranges["hidden"] = Range{float64(t.Hidden / 2), float64(t.Hidden)}
	}
	if kind != models.RBM {
		c.Ranges["beta"] = Range{1.001, 1.05}
	}
	return c
}

// Paper returns the protocol of Passos and Papa: their space, optimisers, fitness and swarm. The
// lengths of training and of AIS stay those of [Defaults].
func Paper(kind models.Kind, rows, columns int) Config {
	c := Defaults(kind, rows, columns)
	c.Paper, c.Agents, c.Trials, c.Objective = true, 5, 105, TrainNLL
	c.Train.K, c.Train.Center, c.Train.Schedule = 10, false, optim.Constant
	c.Ranges["lr"], c.Ranges["l1"] = Range{0.01, 0.5}, Range{1e-5, 1e-2}
	if kind != models.IRBM {
		c.Ranges["hidden"] = Range{5, 500}
	}
	if kind != models.RBM {
		c.Train.Optimizer, c.Ranges["beta"] = optim.Adagrad, Range{1.001, 1.5}
	}
	if kind == models.ORBM {
		c.Ranges["beta"] = Range{0.01, 1.5}
	}
	return c
}

// Check tells whether c can be used on set.
func (c Config) Check(set *data.Set) error {
	switch {
	case c.Objective != ValidNLL && c.Objective != TrainNLL && c.Objective != RMSE:
		return fmt.Errorf("unknown objective %q: choose %s, %s or %s", c.Objective, ValidNLL, TrainNLL, RMSE)
	case c.Objective != TrainNLL && set.Valid == nil:
		return fmt.Errorf("the objective %s needs validation rows: give some, or use the objective %s", c.Objective, TrainNLL)
	case c.Agents < 1 || c.Agents > maxTrials:
		return fmt.Errorf("agents is %d: give 1 to %d", c.Agents, maxTrials)
	case c.Trials < 1 || c.Trials > maxTrials:
		return fmt.Errorf("the search would have %d trials: give 1 to %d", c.Trials, maxTrials)
	case c.SearchEpochs < 1:
		return fmt.Errorf("search-epochs is %d: give at least 1", c.SearchEpochs)
	case len(c.Ranges) == 0:
		return errors.New("every setting is fixed, so there is nothing to search: give a range, or train instead")
	}
	space, err := c.space()
	if err != nil {
		return err
	}
	// If both ends of every range can be trained, so can all between.
	low, high := metaheur.Params{}, metaheur.Params{}
	for name, r := range c.Ranges {
		low[name], high[name] = r.Low, r.High
	}
	_, err = c.method()
	return cmp.Or(c.with(low).Check(set), c.with(high).Check(set), space.Validate(), err, c.scoring(0).Validate())
}

// space orders the ranges by name, and gives each its scale.
func (c Config) space() (metaheur.Space, error) {
	searchable := []string{"beta", "hidden", "k", "l1", "l2", "lr", "max-hidden", "momentum"}
	settings := c.Train.Settings()
	searchable = slices.DeleteFunc(searchable, func(name string) bool { return settings[name] == nil })
	var space metaheur.Space
	for name, r := range c.Ranges {
		if !slices.Contains(searchable, name) {
			return nil, fmt.Errorf("%q cannot be searched for the model %s: choose from %s", name, c.Train.Model, strings.Join(searchable, ", "))
		}
		d := metaheur.Dimension{Name: name, Low: r.Low, High: r.High}
		_, d.Integer = settings[name].(*int)
		if name == "beta" && c.Train.Model == models.IRBM {
			d.Log, d.Origin = true, 1
		} else {
			d.Log = (name == "lr" || name == "l1" || name == "l2") && r.Low > 0
		}
		space = append(space, d)
	}
	slices.SortFunc(space, func(a, b metaheur.Dimension) int { return strings.Compare(a.Name, b.Name) })
	return space, nil
}

// with returns the winner's training at a point of the space.
func (c Config) with(params metaheur.Params) train.Config {
	settings := c.Train.Settings()
	for name, value := range params {
		switch field := settings[name].(type) {
		case *int:
			*field = int(value)
		case *float64:
			*field = value
		}
	}
	return c.Train
}

// candidate returns the short training that stands in for the winner's. The best rate falls with the
// square root of a training's length, so a searched rate is raised to match. Otherwise the search
// would choose one that ruins the long training.
func (c Config) candidate(id int, params metaheur.Params) train.Config {
	t := c.with(params)
	if _, searched := params["lr"]; searched && !c.Paper {
		t.Rate *= min(math.Sqrt(float64(t.Epochs)/float64(c.SearchEpochs)), maxRateFactor)
	}
	t.Epochs, t.EvalEvery, t.Seed = c.SearchEpochs, 0, graph.Derive(t.Seed, "trial", id)
	return t
}

func (c Config) method() (metaheur.Method, error) {
	return metaheur.New(c.Method, metaheur.Options{Dimensions: len(c.Ranges), Agents: c.Agents, Seed: c.Train.Seed, Paper: c.Paper})
}

func (c Config) scoring(seed uint64) likelihood.Options {
	return likelihood.Options{Method: likelihood.Cheapest, Chains: c.AISChains, Steps: c.AISSteps, Seed: seed}
}
