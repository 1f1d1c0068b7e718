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
	PT  = "pt"  // parallel tempering: persistent chains change places with hotter ones
)

// Limits on the settings, well above real use.
const (
	maxHidden       = 1 << 20
	maxK            = 1000
	maxTemperatures = 64
	maxGrowth       = 1000
	maxBatch        = 1 << 20
	maxEpochs       = 1 << 24
)

// Config says how to train. Start from [DefaultsFor] or [Defaults].
type Config struct {
	Model models.Kind
	// A DBN has Layers layers of the kind Layer, each trained by the other settings. Sizes, unless nil,
	// gives them their own numbers of hidden units, or the most for an iRBM.
	Layer  models.Kind
	Layers int
	Sizes  Sizes
	// With labels, a copy of a DBN is fine-tuned by Adam for FineEpochs epochs. Dropout is the share of
	// hidden units that each row then goes without.
	FineEpochs        int
	FineRate, Dropout float64
	// Hidden is the size of an RBM or oRBM. An iRBM starts with one unit and stops at MaxHidden.
	Hidden, MaxHidden int
	Beta              float64
	// Growth, if above 1, multiplies the size of an iRBM that has gained a unit in most of its last
	// updates. The units that it adds have small random weights.
	Growth float64
	// Permute is the share of an ordered model's units, from the first on, that are shuffled again and
	// again in training (Peng, Gao and Li, 2018).
	Permute float64

	Rule string
	K    int // Gibbs steps in an update
	// Temperatures is the number of PT's sets of chains, each of which takes K steps.
	Temperatures int
	// Batch is the number of PCD's chains, and the most rows in an update. An epoch's rows are spread
	// evenly over its updates.
	Batch  int
	Epochs int
	optim.Config
	Center bool
	// Average, unless 0, makes the model a mean of the parameters over about that last share of training.
	Average float64
	// EvalEvery, unless 0, scores the validation rows every so many epochs and at the end, and makes
	// the best of those models the result.
	EvalEvery int
	// CheckChains and CheckSteps, unless 0, are the length of the AIS behind EvalEvery.
	CheckChains, CheckSteps int
	// TrackError adds the RMSE of CD's reconstructions to each epoch's report.
	TrackError bool
	Seed       uint64

	dense, gaps bool    // the rows are not bits; some cells are missing
	extraWork   float64 // of these rows, as a share of that of complete bits
}

// Batches returns the number of updates in an epoch.
func (c Config) Batches(rows int) int { return max(1, (rows+c.Batch-1)/max(c.Batch, 1)) }

// EpochsFor returns the fewest epochs that make so many updates.
func (c Config) EpochsFor(updates, rows int) int {
	return (updates + c.Batches(rows) - 1) / c.Batches(rows)
}

// Unit is the kind of the model or, in a DBN, of its layers.
func (c Config) Unit() models.Kind {
	if c.Model == models.DBN {
		return c.Layer
	}
	return c.Model
}

// Largest is the most hidden units that the model can have.
func (c Config) Largest() int {
	if c.Unit() == models.IRBM {
		return c.MaxHidden
	}
	return c.Hidden
}

// Validate names the first setting that is wrong for data of that width.
func (c Config) Validate(columns int) error {
	if c.Model == models.DBN {
		return c.validateStack(columns)
	}
	if err := c.Model.Validate(c.Beta); err != nil {
		return err
	}
	if c.Rule != CD && c.Rule != PCD && c.Rule != PT {
		return fmt.Errorf("unknown rule %q: choose %s, %s or %s", c.Rule, CD, PCD, PT)
	}
	if c.Rule == PT && (c.Temperatures < 2 || c.Temperatures > maxTemperatures) {
		return fmt.Errorf("temperatures is %d: give 2 to %d", c.Temperatures, maxTemperatures)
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
		{"k", c.K, 1, maxK / max(c.rungs(), 1)},
		{"batch", c.Batch, 1, maxBatch},
		{"epochs", c.Epochs, 1, maxEpochs},
		{"eval-every", c.EvalEvery, 0, maxEpochs},
	} {
		if s.value < s.low || s.value > s.high {
			return fmt.Errorf("%s is %d: give %d to %d", s.name, s.value, s.low, s.high)
		}
	}
	for _, s := range []struct {
		name        string
		value, high float64
	}{{"average", c.Average, 1}, {"permute", c.Permute, 1}, {"growth", c.Growth, maxGrowth}} {
		if !(0 <= s.value && s.value <= s.high) {
			return fmt.Errorf("%s is %g: give 0 to %g", s.name, s.value, s.high)
		}
	}
	return c.Config.Validate()
}
