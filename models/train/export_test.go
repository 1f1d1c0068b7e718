package train

import (
	"context"
	"errors"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
)

// Epochs returns a function that trains for one more epoch.
func Epochs(b graph.Backend, set *data.Set, c Config) (func() error, error) {
	t, err := newTrainer(b, set, c)
	f := &fit{trainer: t, set: set}
	return func() error { return f.nextEpoch(context.Background()) }, err
}

// Rearranged trains for an epoch, and returns the model before and after its units are flipped and permuted.
func Rearranged(b graph.Backend, set *data.Set, c Config, start *models.Model) (before, after *models.Model, err error) {
	t, err := newTrainer(b, set, c)
	if err != nil {
		return nil, nil, err
	}
	for name, value := range start.Tensors() {
		err = errors.Join(err, t.machine.Set(name, *value))
	}
	failure := (&fit{trainer: t, set: set}).nextEpoch(context.Background())
	before, invalid := t.snapshot()
	err = errors.Join(err, failure, invalid, t.flip(), t.permute())
	after, invalid = t.snapshot()
	return before, after, errors.Join(err, invalid)
}
