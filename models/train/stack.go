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
	stack, layers, below := &models.Stack{}, c.Stacked(), &data.Set{Schema: set.Schema, Train: set.Train}
	batches := c.Batches(set.Train.Rows())
	total := len(layers) * c.Epochs * batches
	if c.Classifies(set) {
		total += c.FineEpochs * batches
	}
	for i, layer := range layers {
		if i > 0 {
			features, err := r.Stack.Tabulate(ctx, b, below.Train, 0, graph.Real, models.Nets.Features)
			if below = (&data.Set{Train: features}); err != nil {
				r.Stack = stack
				return r, err
			}
		}
		next, err := Fit(ctx, b, below, layer, observe.within(i+1, r.Updates, total))
		if next.Updates += r.Updates; next.Model == nil {
			return next, fmt.Errorf("layer %d: %w", i+1, err)
		}
		if r, stack.Layers = next, append(stack.Layers, next.Model); err != nil {
			r.Stack = stack
			return r, err
		}
	}
	if r.Stack = stack; c.Classifies(set) {
		var updates int
		stack.Classifier, updates, err = fineTune(ctx, b, set, stack, c, observe.within(len(layers)+1, r.Updates, total))
		r.Updates += updates
	}
	return r, err
}

// within returns the observer for a layer whose training starts after so many of all updates.
func (o Observer) within(layer, before, total int) (inner Observer) {
	if o.Advance != nil {
		inner.Advance = func(updates, _ int) { o.Advance(before+updates, total) }
	}
	if o.Epoch != nil {
		inner.Epoch = func(e Epoch) error {
			e.Layer, e.Updates = layer, before+e.Updates
			return o.Epoch(e)
		}
	}
	return inner
}
