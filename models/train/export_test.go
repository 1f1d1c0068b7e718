package train

import (
	"context"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
)

// Epochs returns a function that trains for one more epoch.
func Epochs(b graph.Backend, set *data.Set, c Config) (func() error, error) {
	t, err := newTrainer(b, set, c)
	return func() error {
		_, err := t.epoch(context.Background(), 0, nil)
		return err
	}, err
}
