package tune

import (
	"context"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models/train"
)

// SearchWith is Search with another way to train.
func SearchWith(ctx context.Context, b graph.Backend, set *data.Set, c Config, fit func(context.Context, graph.Backend, *data.Set, train.Config, train.Observer) (train.Result, error)) (Result, error) {
	return (&tuner{Config: c, backend: b, set: set, fit: fit}).search(ctx, nil)
}
