package likelihood

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
)

// Annealing is what annealed importance sampling found, beside its forward estimate of ln Z.
type Annealing struct {
	Chains int `json:"chains"`
	Steps  int `json:"steps"`
	// LogZLow and LogZHigh lie three standard errors from the forward estimate.
	LogZLow  float64 `json:"ln_z_low"`
	LogZHigh float64 `json:"ln_z_high"`
	// ESS is the effective number of forward chains.
	ESS        float64 `json:"ess"`
	NLLForward float64 `json:"nll_forward"`
	// LogZReverse and NLLReverse are nil if Options.ForwardOnly is set.
	LogZReverse *float64 `json:"ln_z_reverse"`
	NLLReverse  *float64 `json:"nll_reverse"`
}

// estimate anneals from independent columns to the model, and back from some of rows.
func estimate(ctx context.Context, b graph.Backend, m *models.Model, rows *data.Table, o Options) (logZ float64, found *Annealing, err error) {
	a, err := newAnnealer(b, m, o.Chains)
	if err != nil {
		return 0, nil, err
	}
	defer a.machine.Close()
	total := o.Steps + 1
	if !o.ForwardOnly {
		total += o.Steps
	}
	up := func(step int) float64 { return min(max(float64(step)/float64(o.Steps), 0), 1) }
	chains := graph.NewMatrix(graph.Shape{Rows: o.Chains, Cols: m.Visible()}, graph.Binary)

	// A first step from temperature 0 to 0 draws the chains from the base.
	weights, err := a.anneal(ctx, graph.Derive(o.Seed, "forward", o.Steps), chains, o.Steps+1,
		func(step int) float64 { return up(step - 1) }, func(done int) { o.Progress(done, total) })
	if err != nil {
		return 0, nil, err
	}
	sum := floats.LogSumExp(weights)
	logZ = baseLogZ(m) + sum - math.Log(float64(o.Chains))
	floats.Scale(2, weights)
	ess := math.Exp(2*sum - floats.LogSumExp(weights))
	margin := 3 * math.Sqrt(max(1/ess-1/float64(o.Chains), 0))
	found = &Annealing{Chains: o.Chains, Steps: o.Steps, LogZLow: logZ - margin, LogZHigh: logZ + margin, ESS: ess}
	if o.ForwardOnly {
		return logZ, found, nil
	}

	// The reverse run (Burda, Grosse and Salakhutdinov, 2015) takes the mean of the log weights. Their
	// log-mean-exp would let the rows in modes that the forward run found outvote all the others.
	picks := rand.New(rand.NewPCG(graph.Derive(o.Seed, "rows", 0), 0)).Perm(rows.Rows())
	for r := range chains.Rows {
		copy(chains.BitRow(r), rows.Row(picks[r%len(picks)]))
	}
	weights, err = a.anneal(ctx, graph.Derive(o.Seed, "reverse", o.Steps), chains, o.Steps,
		func(step int) float64 { return up(o.Steps - step) }, func(done int) { o.Progress(o.Steps+1+done, total) })
	if err != nil {
		return 0, nil, err
	}
	found.LogZReverse = new(baseLogZ(m) - stat.Mean(weights, nil))
	return logZ, found, nil
}
