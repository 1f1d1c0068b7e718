package tune

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/metaheur"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/likelihood"
	"github.com/harmonium/harmonium/models/train"
	"github.com/harmonium/harmonium/optim"
)

// What a search can minimise.
const (
	ValidNLL   = "valid-nll"
	TrainNLL   = "train-nll"
	RMSE       = "rmse"        // of reconstructing the validation rows
	ClassError = "class-error" // the share of the validation rows that a DBN's classifier gets wrong
)

const maxTrials = 1 << 20

// Config says how to search. Start from [Around], [Defaults] or [Paper].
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
	// SearchEpochs, AISChains and AISSteps set the cost of each candidate. So does SearchK, unless it is
	// 0 or k is searched.
	SearchEpochs, SearchK, AISChains, AISSteps int
	// SearchEvalEvery is a candidate's [train.Config.EvalEvery], unless that is searched.
	SearchEvalEvery int
	// Screen, unless 0, is the share of that cost at which every candidate is tried first. Only the best
	// third of a generation go on.
	Screen float64
	// Finalists is how many of the best are trained again from a fresh seed, and scored with more care.
	Finalists int
}

// Defaults returns a search for training rows of the given number and width.
func Defaults(kind models.Kind, rows, columns int) Config {
	return Around(train.Defaults(kind, rows, columns), rows, columns)
}

// The default search spends about searchWork units of [train.Config.Work], no more than candidateWork or
// candidateUpdates on one training, and winnerWork on the winner.
const searchWork, candidateWork, candidateUpdates, winnerWork = 75, 6, 5000, 75

// Around returns a search near the settings t, for training rows of the given number and width.
func Around(t train.Config, rows, columns int) Config {
	for t.K > 3 && t.K <= 10 && t.Work(columns, t.Epochs*t.Batches(rows)) > winnerWork {
		t.K--
	}
	c := Config{
		Train: t, Ranges: map[string]Range{"lr": {Low: t.Rate / 5, High: 5 * t.Rate}, "l1": {Low: t.L1 / 5, High: 5 * t.L1}},
		Method: "pso", Agents: 6, Objective: ValidNLL,
		SearchK: min(t.K, 3), AISChains: 16, AISSteps: 2000, Screen: 0.15, Finalists: 3,
	}
	t.K = c.SearchK
	c.SearchEpochs = max(min(t.Epochs, t.EpochsFor(min(candidateUpdates, int(candidateWork/t.Work(columns, 1))), rows)), 1)
	c.Trials = c.Agents * c.Generations(rows, columns)
	if t.Unit() != models.IRBM && t.Sizes == nil {
		c.Ranges["hidden"] = Range{Low: float64(max(t.Hidden/2, 1)), High: float64(t.Hidden)}
	}
	if t.Unit() != models.RBM {
		c.Ranges["beta"] = Range{Low: 1.001, High: 1.05}
	}
	return c
}

// ObjectiveFor returns the usual objective: the error of a classifier, and else the NLL if the rows have one.
func ObjectiveFor(t train.Config, set *data.Set) string {
	switch {
	case t.Classifies(set):
		return ClassError
	case set.Train.Grey():
		return RMSE
	}
	return ValidNLL
}

// Generations returns how many the default search affords with c's candidates: from 3 to 7. With the
// screen, seven generations of six and the finalists cost as much as 24 candidates.
func (c Config) Generations(rows, columns int) int {
	t := c.Train
	t.K = cmp.Or(c.SearchK, t.K)
	return int(min(max((searchWork/t.Work(columns, max(c.SearchEpochs, 1)*t.Batches(rows))-3)/3, 3), 7))
}

// Paper returns the protocol of Passos and Papa: their space, optimisers, fitness and swarm, and none of
// this project's additions. Candidates have 1,500 updates and the winner 10,000, in at most 300 epochs.
func Paper(kind models.Kind, rows, columns int) Config {
	t := train.Defaults(kind, rows, columns)
	t.K, t.Center, t.Schedule, t.Average, t.Permute, t.Growth, t.Epochs = 10, false, optim.Constant, 0, 0, 1, min(t.EpochsFor(10000, rows), 300)
	c := Config{
		Train: t, Ranges: map[string]Range{"lr": {Low: 0.01, High: 0.5}, "l1": {Low: 1e-5, High: 1e-2}},
		Method: "pso", Paper: true, Agents: 5, Trials: 105, Objective: TrainNLL,
		SearchEpochs: min(t.Epochs, t.EpochsFor(1500, rows)), AISChains: 16, AISSteps: 3000,
	}
	if kind = t.Unit(); kind != models.IRBM {
		c.Ranges["hidden"] = Range{Low: 5, High: 500}
	}
	if kind != models.RBM {
		c.Train.Optimizer, c.Ranges["beta"] = optim.Adagrad, Range{Low: 1.001, High: 1.5}
	}
	if kind == models.ORBM {
		c.Ranges["beta"] = Range{Low: 0.01, High: 1.5}
	}
	return c
}

// Check tells whether c can be used on set.
func (c Config) Check(set *data.Set) error {
	switch {
	case !slices.Contains([]string{ValidNLL, TrainNLL, RMSE, ClassError}, c.Objective):
		return fmt.Errorf("unknown objective %q: choose %s, %s, %s or %s", c.Objective, ValidNLL, TrainNLL, RMSE, ClassError)
	case c.Objective != TrainNLL && set.Valid == nil:
		return fmt.Errorf("the objective %s needs validation rows: give some, or use the objective %s", c.Objective, TrainNLL)
	case (c.Objective == ValidNLL && set.Valid.Grey()) || (c.Objective == TrainNLL && set.Train.Grey()):
		return fmt.Errorf("%w: use the objective %s", likelihood.ErrGrey, RMSE)
	case c.Objective == ClassError && (!c.Train.Classifies(set) || !set.Valid.Labelled()):
		return fmt.Errorf("the objective %s needs a DBN, and labels for the training and validation rows", ClassError)
	case c.Agents < 1 || c.Agents > maxTrials:
		return fmt.Errorf("agents is %d: give 1 to %d", c.Agents, maxTrials)
	case c.Trials < 1 || c.Trials > maxTrials:
		return fmt.Errorf("the search would have %d trials: give 1 to %d", c.Trials, maxTrials)
	case c.SearchEpochs < 1:
		return fmt.Errorf("search-epochs is %d: give at least 1", c.SearchEpochs)
	case !(0 <= c.Screen && c.Screen < 1):
		return fmt.Errorf("screen is %g: give at least 0 and less than 1", c.Screen)
	case c.Finalists < 0:
		return fmt.Errorf("finalists is %d: give at least 0", c.Finalists)
	case len(c.Ranges) == 0:
		return errors.New("every setting is fixed, so there is nothing to search: give a range, or train instead")
	}
	space, err := c.space()
	if err != nil {
		return err
	}
	for _, params := range corners(space) {
		if err := cmp.Or(c.with(params).Check(set), c.candidate(params).Check(set)); err != nil {
			return err
		}
	}
	_, err = c.method()
	return cmp.Or(space.Validate(), err, likelihood.Options{Chains: c.AISChains, Steps: c.AISSteps}.Validate())
}

func (c Config) method() (metaheur.Method, error) {
	return metaheur.New(c.Method, metaheur.Options{Dimensions: len(c.Ranges), Agents: c.Agents, Seed: c.Train.Seed, Paper: c.Paper})
}
