// Package train fits models by contrastive divergence, its persistent form or parallel tempering.
// An update is one
// program: the Gibbs chain, the gradient of the free energies, and the optimiser.
package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/likelihood"
)

// The usual length of the AIS behind Config.EvalEvery.
const checkChains, checkSteps = 64, 4000

// Epoch reports on one pass over the rows.
type Epoch struct {
	// Layer counts those of a DBN from 1. Its fine-tuning is reported as the layer above the last.
	Layer   int `json:"layer,omitempty"`
	Epoch   int `json:"epoch"`
	Updates int `json:"updates"` // since the start
	Hidden  int `json:"hidden"`
	// FreeEnergy is the mean over the training rows, each taken when its batch came up.
	FreeEnergy float64  `json:"free_energy,omitzero"`
	ValidNLL   *float64 `json:"valid_nll,omitempty"`
	// RMSE is that of the drawn reconstructions, with Config.TrackError.
	RMSE float64 `json:"rmse,omitempty"`
	// Loss is the mean cross-entropy in fine-tuning, and ValidError the share of wrong classes.
	Loss       float64  `json:"loss,omitempty"`
	ValidError *float64 `json:"valid_error,omitempty"`
}

// Observer hears how training goes. Either function may be nil.
type Observer struct {
	Advance func(updates, total int)
	Epoch   func(Epoch) error // an error stops the training
}

// Result is a trained model.
type Result struct {
	// Stack holds all layers, and Model is the top one. The figures are the top layer's, apart from Updates.
	Stack   *models.Stack `json:"-"`
	Model   *models.Model `json:"-"`
	Hidden  int           `json:"hidden"`
	Epoch   int           `json:"epoch"` // the number of whole epochs behind Model
	Updates int           `json:"updates"`
	// Capped says that an iRBM reached MaxHidden.
	Capped bool `json:"max_hidden_reached"`
}

// Check tells whether c can be used on set.
func (c Config) Check(set *data.Set) error {
	if set.Train == nil || set.Train.Rows() == 0 {
		return errors.New("there are no training rows")
	}
	if c.EvalEvery > 0 && set.Valid == nil {
		return errors.New("eval-every needs validation rows: give some, or leave it out")
	}
	if c.EvalEvery > 0 && (c.Model == models.DBN || set.Valid.Grey()) {
		return errors.New("eval-every needs a likelihood, which probabilities and a DBN's upper layers lack: leave it out")
	}
	if c.Classifies(set) {
		if err := checkLabels(set); err != nil {
			return err
		}
	}
	return c.Validate(set.Train.Columns())
}

// Fit trains a model on set.Train. With an error it may still return a model: the best one scored so
// far or, if ctx was cancelled before any was, the current one.
func Fit(ctx context.Context, b graph.Backend, set *data.Set, c Config, observe Observer) (Result, error) {
	if err := c.Check(set); err != nil {
		return Result{}, err
	}
	if c.Model == models.DBN {
		return fitStack(ctx, b, set, c, observe)
	}
	t, err := newTrainer(b, set, c)
	if err != nil {
		return Result{}, err
	}
	defer func() { t.machine.Close() }()
	f := &fit{trainer: t, set: set, observe: observe, bestNLL: math.Inf(1)}
	for f.done < c.Epochs && err == nil {
		err = f.nextEpoch(ctx)
	}
	if f.best.Model == nil && (err == nil || ctx.Err() != nil) {
		m, invalid := t.snapshot()
		if invalid != nil {
			err = invalid
		} else {
			f.keep(m)
		}
	}
	if errors.Is(err, models.ErrNotFinite) {
		err = fmt.Errorf("training diverged by update %d (%w): lower lr", t.updates, err)
	}
	f.best.Updates = t.updates
	return f.best, err
}

// fit is the state of the loop over epochs.
type fit struct {
	*trainer
	set     *data.Set
	observe Observer
	done    int
	best    Result
	bestNLL float64
}

func (f *fit) nextEpoch(ctx context.Context) error {
	energy, err := f.epoch(ctx, f.done, f.observe.Advance)
	if err != nil {
		return err
	}
	if math.IsNaN(energy) || math.IsInf(energy, 0) {
		return models.ErrNotFinite
	}
	f.done++
	e := Epoch{Epoch: f.done, Updates: f.updates, Hidden: f.units, FreeEnergy: energy}
	if f.TrackError && f.Rule == CD {
		squares, err := f.drain(f.machine, stateError)
		if e.RMSE = math.Sqrt(squares / float64(f.rows.Columns())); err != nil {
			return err
		}
	}
	if f.EvalEvery > 0 && (f.done%f.EvalEvery == 0 || f.done == f.Epochs) {
		if e.ValidNLL, err = f.score(ctx); err != nil {
			return err
		}
	}
	if f.observe.Epoch == nil {
		return nil
	}
	return f.observe.Epoch(e)
}

// score returns the current model's validation NLL, and keeps the model if it is the best yet.
func (f *fit) score(ctx context.Context) (*float64, error) {
	m, err := f.snapshot()
	if err != nil {
		return nil, err
	}
	r, err := likelihood.Evaluate(ctx, f.backend, m, f.set.Valid, likelihood.Options{
		Method: likelihood.Cheapest, Chains: cmp.Or(f.CheckChains, checkChains), Steps: cmp.Or(f.CheckSteps, checkSteps), Seed: f.Seed, Known: []*data.Table{f.set.Train},
	})
	if err == nil && r.NLL < f.bestNLL {
		f.bestNLL = r.NLL
		f.keep(m)
	}
	return &r.NLL, err
}

func (f *fit) keep(m *models.Model) {
	f.best = Result{Stack: models.Alone(m), Model: m, Hidden: m.Hidden(), Epoch: f.done, Capped: f.Model == models.IRBM && f.units == f.MaxHidden}
}
