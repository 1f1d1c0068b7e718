package tune

import (
	"context"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models/train"
)

// SearchWith is Search with another way to train.
func SearchWith(ctx context.Context, b graph.Backend, set *data.Set, c Config, fit func(context.Context, graph.Backend, *data.Set, train.Config, train.Observer) (train.Result, error)) (Result, error) {
	return SearchOn(ctx, &local{b, make(chan struct{}, b.Slots()), fit}, set, c, nil)
}
