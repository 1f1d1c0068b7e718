package train

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
)

// Sizes is the number of hidden units in each layer. As text it is a list such as 500,500,2000.
type Sizes []int

func (s Sizes) String() string {
	parts := make([]string, len(s))
	for i, n := range s {
		parts[i] = strconv.Itoa(n)
	}
	return strings.Join(parts, ",")
}

// MarshalText implements [encoding.TextMarshaler].
func (s Sizes) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Sizes) UnmarshalText(text []byte) (err error) {
	if *s = nil; len(text) > 0 {
		*s, err = ParseSizes(string(text))
	}
	return err
}

// ParseSizes reads what String writes.
func ParseSizes(text string) (Sizes, error) {
	var sizes Sizes
	for part := range strings.SplitSeq(text, ",") {
		n, err := strconv.Atoi(strings.TrimSpace(part))
		if err != nil {
			return nil, fmt.Errorf("hidden cannot be %q: give a whole number, or for a DBN a list such as 500,500,2000", text)
		}
		sizes = append(sizes, n)
	}
	return sizes, nil
}

// Stacked returns the training of each layer, from the bottom. For a model that is no DBN, that is c.
func (c Config) Stacked() []Config {
	if c.Model != models.DBN {
		return []Config{c}
	}
	var layers []Config
	for i := range min(cmp.Or(len(c.Sizes), c.Layers), models.MaxLayers) {
		layer := c
		if layer.Model, layer.Seed = c.Layer, graph.Derive(c.Seed, "layer", i); c.Sizes != nil {
			layer.Hidden, layer.MaxHidden = c.Sizes[i], c.Sizes[i]
		}
		if layer.Model != models.DBN {
			layers = append(layers, layer)
		}
	}
	return layers
}

func (c Config) validateStack(columns int) error {
	switch n := cmp.Or(len(c.Sizes), c.Layers); {
	case n < 1 || n > models.MaxLayers:
		return fmt.Errorf("the DBN would have %d layers: give 1 to %d", n, models.MaxLayers)
	case c.Layer == models.DBN:
		return fmt.Errorf("a layer cannot be a DBN: choose %s, %s or %s", models.RBM, models.ORBM, models.IRBM)
	case c.FineEpochs < 0 || c.FineEpochs > maxEpochs:
		return fmt.Errorf("fine-epochs is %d: give 0 to %d", c.FineEpochs, maxEpochs)
	case !(0 <= c.Dropout && c.Dropout < 1):
		return fmt.Errorf("dropout is %g: give at least 0 and less than 1", c.Dropout)
	case c.FineEpochs > 0 && c.fineOptimiser().Validate() != nil:
		return fmt.Errorf("fine-lr is %g: give a finite number above 0", c.FineRate)
	}
	weights := 0
	for _, layer := range c.Stacked() {
		if err := layer.Validate(columns); err != nil {
			return err
		}
		if weights, columns = weights+columns*layer.Largest(), layer.Largest(); weights > models.MaxWeights {
			return fmt.Errorf("the layers would have more than %d weights: give fewer hidden units", models.MaxWeights)
		}
	}
	return nil
}

// fitStack trains each layer on the hidden probabilities of the one below. After an interrupt it returns
// the layers so far.
func fitStack(ctx context.Context, b graph.Backend, set *data.Set, c Config, observe Observer) (r Result, err error) {
	layers, below, batches := c.Stacked(), &data.Set{Schema: set.Schema, Train: set.Train}, c.Batches(set.Train.Rows())
	total := len(layers) * c.Epochs * batches
	if c.Classifies(set) {
		total += c.FineEpochs * batches
	}
	stack := &models.Stack{}
	if from := observe.Keeper.from(); from != nil && from.Below.Stack != nil {
		r = from.Below.result()
		stack.Layers = r.Stack.Layers
	}
	for i := 0; i < len(layers) && len(stack.Layers) < len(layers); i++ {
		if i > 0 {
			m := stack.Layers[i-1]
			features := data.NewGreyTable(set.Train.Rows(), m.Hidden())
			if err := models.Alone(m).Tabulate(ctx, b, below.Train, 0, features, models.Nets.Features); err != nil {
				return r, err
			}
			below = &data.Set{Train: features}
		}
		if i < len(stack.Layers) {
			continue
		}
		next, err := Fit(ctx, b, below, layers[i], observe.above(r, total))
		if next.Updates += r.Updates; next.Model == nil {
			return next, fmt.Errorf("layer %d: %w", i+1, err)
		}
		r, stack.Layers = next, append(stack.Layers, next.Model)
		if r.Stack = stack; err != nil {
			return r, err
		}
	}
	if r.Stack = stack; c.Classifies(set) {
		var updates int
		stack.Classifier, updates, err = fineTune(ctx, b, set, stack, c, observe.above(r, total))
		r.Updates += updates
	}
	return r, err
}

// above returns the observer for the training that follows some finished layers, of so many updates in all.
func (o Observer) above(below Result, total int) (inner Observer) {
	depth := func(s *models.Stack) int {
		if s == nil {
			return 0
		}
		return len(s.Layers)
	}
	layer := depth(below.Stack) + 1
	if o.Advance != nil {
		inner.Advance = func(updates, _ int) { o.Advance(below.Updates+updates, total) }
	}
	inner.Epoch = func(e Epoch) error {
		e.Layer, e.Updates = layer, below.Updates+e.Updates
		return o.epoch(e)
	}
	if k := o.Keeper; k != nil {
		inner.Keeper = &Keeper{Due: k.Due, Save: func(c *Checkpoint) error {
			c.Below = below.kept()
			return k.Save(c)
		}}
		if k.From != nil && depth(k.From.Below.Stack) == layer-1 {
			inner.Keeper.From = k.From
		}
	}
	return inner
}
