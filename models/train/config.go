package train

import (
	"fmt"

	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/optim"
)

// The training rules.
const (
	CD  = "cd"  // contrastive divergence: chains start at the batch
	PCD = "pcd" // persistent contrastive divergence: chains go on from update to update
)

// Limits on the settings, well above real use.
const (
	maxHidden = 1 << 20
	maxK      = 1000
	maxBatch  = 1 << 20
	maxEpochs = 1 << 24
)

// Config says how to train. Start from [Defaults].
type Config struct {
	Model models.Kind
	// Hidden is the size of an RBM or oRBM. An iRBM starts with one unit and stops at MaxHidden.
	Hidden, MaxHidden int
	Beta              float64

	Rule string
	K    int // Gibbs steps in an update
	// Batch is the number of PCD's chains, and the most rows in an update. An epoch's rows are spread
	// evenly over its updates.
	Batch  int
	Epochs int
	optim.Config
	Center bool
	// EvalEvery, unless 0, scores the validation rows every so many epochs and at the end, and makes
	// the best of those models the result.
	EvalEvery int
	Seed      uint64
}

// Defaults returns settings for training rows of the given number and width.
func Defaults(kind models.Kind, rows, columns int) Config {
	hidden := min(max(4*columns, 16), 500, models.MaxWeights/max(columns, 1))
	c := Config{
		Model: kind, Hidden: hidden, MaxHidden: hidden, Beta: 1.01,
		Rule: PCD, K: 10, Batch: 64, Center: true, Seed: 1,
		Config: optim.Config{Optimizer: optim.SGD, Rate: 0.1, Schedule: optim.Linear},
	}
	// The penalty follows the number of weights for each row. Much more of it would erase them, the
	// sooner the fewer columns there are to pull on them.
	c.L1 = min(float64(columns)/float64(400*max(rows, 1250)), 1e-3)
	c.Epochs = min(c.EpochsFor(20000, rows), 300)
	return c
}

// Batches returns the number of updates in an epoch.
func (c Config) Batches(rows int) int { return max(1, (rows+c.Batch-1)/max(c.Batch, 1)) }

// EpochsFor returns the fewest epochs that make so many updates.
func (c Config) EpochsFor(updates, rows int) int {
	return (updates + c.Batches(rows) - 1) / c.Batches(rows)
}

// Largest is the most hidden units that the model can have.
func (c Config) Largest() int {
	if c.Model == models.IRBM {
		return c.MaxHidden
	}
	return c.Hidden
}

// Validate names the first setting that is wrong for data of that width.
func (c Config) Validate(columns int) error {
	if err := c.Model.Validate(c.Beta); err != nil {
		return err
	}
	if c.Rule != CD && c.Rule != PCD {
		return fmt.Errorf("unknown rule %q: choose %s or %s", c.Rule, CD, PCD)
	}
	size := "hidden"
	if c.Model == models.IRBM {
		size = "max-hidden"
	}
	for _, s := range []struct {
		name             string
		value, low, high int
	}{
		{size, c.Largest(), 1, min(maxHidden, models.MaxWeights/max(columns, 1))},
		{"k", c.K, 1, maxK},
		{"batch", c.Batch, 1, maxBatch},
		{"epochs", c.Epochs, 1, maxEpochs},
		{"eval-every", c.EvalEvery, 0, maxEpochs},
	} {
		if s.value < s.low || s.value > s.high {
			return fmt.Errorf("%s is %d: give %d to %d", s.name, s.value, s.low, s.high)
		}
	}
	return c.Config.Validate()
}
