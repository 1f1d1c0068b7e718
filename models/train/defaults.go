package train

import (
	"math"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/optim"
)

// The default training has at most so many updates, epochs and units of [Config.Work].
const mostUpdates, mostEpochs, mostWork = 40000, 1000, 120

// FullBatchFloor and FullBatchCeiling bound the adaptive step in CD with all rows in one batch. Otherwise its
// range is far narrower. The noise of small batches keeps most steps at the floor, and persistent chains lag
// behind the weights, so that a gradient keeps its sign while a step that is too long runs away.
const (
	FullBatchFloor   = 0.1
	FullBatchCeiling = 100
)

// DefaultsFor returns settings that suit the training rows.
func DefaultsFor(kind models.Kind, rows *data.Table) Config {
	means, variance := models.Means(rows), 0.0
	for _, span := range rows.Schema().Spans() {
		for _, p := range means[span.First:span.End] {
			if span.Type == data.Real { // whose gradients are scaled to match those of a fair bit
				p = 0.5
			}
			variance += p * (1 - p)
		}
	}
	extra := 0.0
	for i, dearer := range []bool{!rows.Complete(), rows.Schema().Has(data.Categorical), rows.Schema().Has(data.Real)} {
		if dearer {
			extra += []float64{0.75, 0.5, 1.5}[i]
		}
	}
	return defaults(kind, rows.Rows(), rows.Columns(), max(variance, 1e-9), extra)
}

// Defaults is [DefaultsFor] for rows of which only the number and width are known.
func Defaults(kind models.Kind, rows, columns int) Config {
	return defaults(kind, rows, columns, float64(columns)/10, 0)
}

// defaults takes the sum of the columns' variances.
func defaults(kind models.Kind, rows, columns int, variance, extraWork float64) Config {
	rows, columns = max(rows, 1), max(columns, 1)
	hidden := min(max(4*columns, 16), 500, models.MaxWeights/columns)
	c := Config{
		Model: kind, Hidden: hidden, MaxHidden: hidden, Beta: 1.01, Growth: 4,
		Rule: PCD, K: 10, Temperatures: 10, Batch: 64, Center: true, Average: 0.2, Seed: 1, extraWork: extraWork,
		Config: optim.Config{Optimizer: optim.SGD, Schedule: optim.Linear, Up: 1.2, Down: 0.8, Floor: 1, Ceiling: 4},
	}
	if kind == models.DBN {
		c.Layer, c.Layers, c.K, c.FineRate, c.Dropout = models.RBM, 2, 5, 0.002, 0.3
		c.FineEpochs = min(c.EpochsFor(mostUpdates, rows), 200)
	}
	// A wide model gives up Gibbs steps before it gives up updates.
	updates := min(mostUpdates, mostEpochs*c.Batches(rows))
	for c.K > 3 && c.Work(columns, min(updates, mostUpdates/3)) > mostWork {
		c.K--
	}
	updates = min(updates, max(int(mostWork/c.Work(columns, 1)), 1000))
	c.Epochs = max(int(math.Round(float64(updates)/float64(c.Batches(rows)))), 1)

	// The gradient's noise grows with the root of the variance. The rate can be higher for a shorter
	// training, and must be lower for few rows, which are soon learnt by heart.
	c.Rate = min(160*math.Sqrt(min(float64(rows)/8000, 1)/variance/float64(c.Epochs*c.Batches(rows))), 1)
	// L1 is to erase the weights whose gradient is no more than the chance of which rows were drawn.
	c.L1 = min(variance/40/math.Sqrt(float64(rows)*float64(columns)), 0.01)
	return c
}

// UsualRate returns the rate of [DefaultsFor], which suits centred SGD, fitted to c's optimiser.
func (c Config) UsualRate() float64 {
	switch {
	case c.Optimizer == optim.Adam:
		return 0.003
	case c.Optimizer == optim.Adagrad || c.Optimizer == optim.Adaptive:
		return 0.1
	case !c.Center || c.Momentum > 0:
		return min(c.Rate, 0.1)
	}
	return c.Rate
}

// Work measures the cost of updates, in units that take one core of a CPU roughly a second. Budgets
// count it, and not time, so that a run is the same on any machine.
func (c Config) Work(columns, updates int) float64 {
	if c.Model == models.DBN {
		total := 0.0
		for _, layer := range c.Stacked() {
			total, columns = total+layer.Work(columns, updates), layer.Largest()
		}
		return total
	}
	weights, units, steps := float64(columns*c.Largest()), float64(columns+c.Largest()), float64(c.K*max(c.rungs(), 1))
	return float64(updates) * (1 + c.extraWork) * (float64(c.Batch)/64*(weights*(steps+4)/1400+units*steps/7) + 30) / 1e6
}
