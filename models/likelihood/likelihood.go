// Package likelihood gives a model's negative log-likelihood (NLL), ln Z + mean F, in nats per row.
// It enumerates ln Z for small models, and otherwise anneals in both directions.
//
// Annealing tends to err low, which flatters a model, so the NLL is always taken from the largest
// ln Z that any evidence supports.
package likelihood

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
)

// The ways to find ln Z.
const (
	Auto     = "auto"     // Exact for a layer of up to 2²⁴ states, otherwise AIS
	Cheapest = "cheapest" // Exact where that is no more work than AIS; at most 500 rows if cells are missing
	Exact    = "exact"
	AIS      = "ais"
)

const (
	// DefaultChains is the number of AIS chains unless another is given.
	DefaultChains = 64
	// FirstSteps is the length that AIS starts with unless one is given.
	FirstSteps = 3000

	maxChains, maxSteps = 1 << 20, 1 << 30
)

// Options says how to evaluate. The zero value is good.
type Options struct {
	Method        string
	Chains, Steps int // of AIS in each direction
	// MaxSteps is the most to which AIS is lengthened if Steps is 0. It defaults to [Budget].
	MaxSteps    int
	ForwardOnly bool
	Seed        uint64
	// Known holds more rows, such as the training rows. The probabilities of distinct rows cannot sum
	// past 1, which bounds ln Z from below.
	Known    []*data.Table
	Progress func(done, total int)
}

// Validate names the first option that is wrong.
func (o Options) Validate() error {
	switch {
	case o.Method != "" && o.Method != Auto && o.Method != Cheapest && o.Method != Exact && o.Method != AIS:
		return fmt.Errorf("unknown method %q: choose %s, %s or %s", o.Method, Auto, Exact, AIS)
	case o.Chains < 0 || o.Chains > maxChains:
		return fmt.Errorf("AIS cannot have %d chains: give 1 to %d", o.Chains, maxChains)
	case o.Steps < 0 || o.Steps > maxSteps:
		return fmt.Errorf("AIS cannot have %d steps: give 1 to %d", o.Steps, maxSteps)
	case o.MaxSteps < 0 || o.MaxSteps > maxSteps:
		return fmt.Errorf("AIS cannot have a budget of %d steps: give 1 to %d", o.MaxSteps, maxSteps)
	}
	return nil
}

// Result is a model's score on some rows.
type Result struct {
	NLL float64 `json:"nll"`
	// Bound says that NLL is an upper bound, as it is for a DBN, whose ln Z is that of the top layer.
	Bound bool `json:"bound,omitempty"`
	// Stderr covers the choice of rows and the noise of forward AIS, but not its bias.
	Stderr float64 `json:"nll_stderr"`
	// Baseline is the NLL of independent columns with the training rows' means.
	Baseline float64 `json:"baseline_nll"`
	Rows     int     `json:"rows"`
	Method   string  `json:"method"`
	LogZ     float64 `json:"ln_z"` // exact, or the forward estimate
	// Annealing is nil for the exact method.
	*Annealing
	// Reliable says that no check failed. Otherwise Doubt says which did.
	Reliable bool   `json:"reliable"`
	Doubt    string `json:"doubt,omitempty"`
}

// CautiousLogZ returns the ln Z behind the NLL.
func (r Result) CautiousLogZ() float64 {
	if r.Annealing == nil {
		return r.LogZ
	}
	return r.LogZ + r.NLL - r.NLLForward
}

// Evaluate scores rows. One with missing cells has the likelihood of its other cells.
// For a model without column means, it takes those of rows.
func Evaluate(ctx context.Context, b graph.Backend, m *models.Model, rows *data.Table, o Options) (Result, error) {
	if err := checkBinary(rows); err != nil {
		return Result{}, err
	}
	if err := m.Validate(); err != nil {
		return Result{}, err
	}
	rows = o.afford(rows)
	weights, err := logWeights(ctx, b, models.Alone(m), rows, 0, 0, false)
	if err != nil {
		return Result{}, err
	}
	return score(ctx, b, m, rows, weights, o)
}

// score finds m's ln Z, with the help of rows, and takes the mean of the log weights from it.
func score(ctx context.Context, b graph.Backend, m *models.Model, rows *data.Table, weights []float64, o Options) (_ Result, err error) {
	if err := o.Validate(); err != nil {
		return Result{}, err
	}
	o.Chains = cmp.Or(o.Chains, DefaultChains)
	if o.Progress == nil {
		o.Progress = func(int, int) {}
	}
	if m.Means == nil {
		m = new(*m)
		m.Means = models.Means(rows)
	}
	mean := stat.Mean(weights, nil)
	r := Result{Baseline: baseline(m, rows), Rows: len(weights), Method: o.choose(m)}
	if len(weights) > 1 {
		r.Stderr = stat.StdErr(stat.StdDev(weights, nil), float64(len(weights)))
	}
	if r.Method == Exact {
		r.LogZ, err = ExactLogZ(ctx, b, m, o.Progress)
		r.NLL = r.LogZ - mean
	} else {
		err = r.anneal(ctx, b, m, rows, o, mean)
	}
	if err == nil && (math.IsNaN(r.NLL) || math.IsInf(r.NLL, 0)) {
		err = errors.New("the model's weights are so large that its free energy overflows: train it with a lower lr")
	}
	r.Reliable = r.Doubt == ""
	return r, err
}

// ErrGrey says that rows of probabilities were to be scored.
var ErrGrey = errors.New("rows with values between 0 and 1 have no likelihood")

func checkBinary(rows *data.Table) error {
	if rows == nil {
		return errors.New("there are no rows to evaluate")
	}
	if rows.Grey() {
		return ErrGrey
	}
	return nil
}

// afford keeps Cheapest cheap: a row with missing cells can cost a thousand times as much as another.
func (o Options) afford(rows *data.Table) *data.Table {
	const most = 500
	if o.Method == Cheapest && !rows.Complete() {
		return rows.Spread(most)
	}
	return rows
}

func (o Options) choose(m *models.Model) string {
	layer, _ := enumerable(m)
	switch {
	case o.Method == Exact || o.Method == AIS:
		return o.Method
	case states(layer) > autoStates:
		return AIS
	case o.Method == Cheapest && states(layer) > 8*int64(o.Chains)*int64(cmp.Or(o.Steps, FirstSteps)): // a step costs some four states, each way
		return AIS
	}
	return Exact
}
