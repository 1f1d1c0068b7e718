// Package train fits models by contrastive divergence, its persistent form or parallel tempering.
// An update is one program: the Gibbs chain, the gradient of the free energies, and the optimiser.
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

// Observer hears how training goes. Any field may be nil.
type Observer struct {
	Advance func(updates, total int)
	Epoch   func(Epoch) error // an error stops the training
	Keeper  *Keeper
}

func (o Observer) advance(b *batcher) {
	if o.Advance != nil {
		o.Advance(b.updates, b.total)
	}
}

func (o Observer) epoch(e Epoch) error {
	if o.Epoch == nil {
		return nil
	}
	return o.Epoch(e)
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
	if err := f.resume(observe.Keeper.from()); err != nil {
		return Result{}, err
	}
	for f.done < c.Epochs && err == nil {
		err = f.nextEpoch(ctx)
	}
	if err != nil && errors.Is(err, ctx.Err()) {
		err = cmp.Or(f.offer(ctx), err)
	}
	if f.best.Model == nil && (err == nil || ctx.Err() != nil) {
		m, invalid := t.snapshot()
		if invalid != nil {
			err = invalid
		} else {
			f.keep(m, f.done)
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
	best    Result
	bestNLL float64
}

func (f *fit) offer(ctx context.Context) error {
	return f.observe.Keeper.offer(ctx, f.program, f.machine, Checkpoint{
		Best: f.best.kept(), BestScore: f.bestNLL, Epochs: f.done, Updates: f.updates,
		Units: f.units, Room: f.model.Hidden(), Arranged: [2]int{f.arranged.updates, f.arranged.units},
	})
}

func (f *fit) resume(c *Checkpoint) error {
	if c == nil {
		return nil
	}
	f.best, f.bestNLL, f.units, f.arranged.updates, f.arranged.units = c.Best.result(), c.BestScore, c.Units, c.Arranged[0], c.Arranged[1]
	if old := f.machine; c.Room != f.model.Hidden() {
		if err := f.compile(f.model.Resized(c.Room)); err != nil {
			return err
		}
		old.Close()
	}
	return c.restore(f.program, f.machine, f.batcher)
}

// nextEpoch changes nothing between its last update and the last point at which it can be interrupted.
func (f *fit) nextEpoch(ctx context.Context) error {
	err := f.pass(ctx, graph.Derive(f.Seed, "shuffle", f.done), f.update, func() error {
		f.observe.advance(f.batcher)
		return f.offer(ctx)
	})
	e := Epoch{Epoch: f.done + 1, Updates: f.updates, Hidden: f.units}
	if err == nil && f.EvalEvery > 0 && (e.Epoch%f.EvalEvery == 0 || e.Epoch == f.Epochs) {
		e.ValidNLL, err = f.score(ctx)
	}
	if err == nil {
		e.FreeEnergy, err = f.drain(f.machine, stateEnergy)
	}
	if err == nil && f.TrackError && f.Rule == CD {
		e.RMSE, err = f.drain(f.machine, stateError)
		e.RMSE = math.Sqrt(e.RMSE / float64(f.rows.Columns()))
	}
	if err != nil {
		return err
	}
	if math.IsNaN(e.FreeEnergy) || math.IsInf(e.FreeEnergy, 0) {
		return models.ErrNotFinite
	}
	f.done++
	return f.observe.epoch(e)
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
		f.keep(m, f.done+1)
	}
	return &r.NLL, err
}

func (f *fit) keep(m *models.Model, epoch int) {
	f.best = Kept{Stack: models.Alone(m), Epoch: epoch, Capped: f.Model == models.IRBM && f.units == f.MaxHidden}.result()
}
