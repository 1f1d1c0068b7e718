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
	"github.com/harmonium/harmonium/models/infer"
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

// estimator anneals from independent columns to a model, and back from some of its rows.
type estimator struct {
	*annealer
	backend graph.Backend
	// The chains run on annealed, which is model or its stand-in.
	model, annealed *models.Model
	starts          graph.Matrix // of the reverse chains
	baseLogZ        float64
}

func newEstimator(ctx context.Context, b graph.Backend, m *models.Model, rows *data.Table, o Options) (e *estimator, err error) {
	e = &estimator{backend: b, model: m, starts: graph.NewMatrix(graph.Shape{Rows: o.Chains, Cols: m.Visible()}, m.Type())}
	picks := rand.New(rand.NewPCG(graph.Derive(o.Seed, "rows", 0), 0)).Perm(rows.Rows())
	if rows, err = infer.Filled(ctx, b, m, rows.Select(picks[:min(o.Chains, len(picks))]), o.Seed); err != nil {
		return nil, err
	}
	for r := range o.Chains {
		models.CopyRow(e.starts, r, rows, r%rows.Rows())
	}
	if e.baseLogZ, err = baseLogZ(b, m); err != nil {
		return nil, err
	}
	if e.annealed, err = standIn(ctx, b, m, e.starts); err != nil {
		return nil, err
	}
	p := Program(e.annealed, o.Chains, stretch)
	p.Coarse = e.annealed != m
	e.annealer, err = newAnnealer(b, p)
	return e, err
}

// estimate returns the forward estimate of ln Z, and all else that a run of o.Steps steps finds.
func (e *estimator) estimate(ctx context.Context, o Options) (logZ float64, found *Annealing, err error) {
	total := o.Steps + 1
	if !o.ForwardOnly {
		total += o.Steps
	}
	weights, err := e.forward(ctx, o, func(done int) { o.Progress(done, total) })
	if err != nil {
		return 0, nil, err
	}
	sum := floats.LogSumExp(weights)
	logZ = e.baseLogZ + sum - math.Log(float64(o.Chains))
	floats.Scale(2, weights)
	ess := math.Exp(2*sum - floats.LogSumExp(weights))
	margin := 3 * math.Sqrt(max(1/ess-1/float64(o.Chains), 0))
	found = &Annealing{Chains: o.Chains, Steps: o.Steps, LogZLow: logZ - margin, LogZHigh: logZ + margin, ESS: ess}
	if o.ForwardOnly {
		return logZ, found, nil
	}

	// The reverse run (Burda, Grosse and Salakhutdinov, 2015) takes the mean of the log weights. Their
	// log-mean-exp would let the rows in modes that the forward run found outvote all the others.
	if weights, err = e.reverse(ctx, o, func(done int) { o.Progress(o.Steps+1+done, total) }); err != nil {
		return 0, nil, err
	}
	found.LogZReverse = new(e.baseLogZ - stat.Mean(weights, nil))
	return logZ, found, nil
}

// forward returns the log weights of chains that go up. Their first step, from temperature 0 to 0, draws
// them from the base.
func (e *estimator) forward(ctx context.Context, o Options, advance func(done int)) ([]float64, error) {
	chains := graph.NewMatrix(e.starts.Shape, e.starts.Type())
	weights, err := e.anneal(ctx, graph.Derive(o.Seed, "forward", o.Steps), chains, o.Steps+1, func(step int) float64 { return models.Temperature(step-1, o.Steps) }, advance)
	if err != nil {
		return nil, err
	}
	last, err := logRatios(ctx, e.backend, e.model, e.annealed, chains)
	if err == nil {
		floats.Add(weights, last)
	}
	return weights, err
}

// reverse returns the log weights of chains that go down.
func (e *estimator) reverse(ctx context.Context, o Options, advance func(done int)) ([]float64, error) {
	first, err := logRatios(ctx, e.backend, e.annealed, e.model, e.starts)
	if err != nil {
		return nil, err
	}
	weights, err := e.anneal(ctx, graph.Derive(o.Seed, "reverse", o.Steps), e.starts.Resized(e.starts.Shape), o.Steps, func(step int) float64 { return models.Temperature(o.Steps-step, o.Steps) }, advance)
	if err == nil {
		floats.Add(weights, first)
	}
	return weights, err
}
