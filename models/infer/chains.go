package infer

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
)

const (
	// A program has stretch steps, within which each product can start from the one before.
	stretch, stretchesAtOnce = 8, 8
	// evenEnough is the least share of effective chains at which they are resampled. With fewer, many rows
	// would come from one chain.
	evenEnough = 0.2
)

// chains is a batch of Gibbs chains that cool to a model.
type chains struct {
	machine     graph.Machine
	feed, given graph.Feed // given holds cells fixed, unless it is nil
	rows        graph.Matrix
	weights     graph.Matrix // empty unless all chains have one distribution
}

func newChains(b graph.Backend, m *models.Model, count int, fixed *data.Table) (c *chains, err error) {
	p := graph.New("sample")
	c = &chains{}
	net, shape, t := m.Declare(p), graph.Shape{Rows: count, Cols: m.Visible()}, m.Type()
	if fixed != nil {
		t = models.TypeOf(fixed)
		c.given = graph.Feed{models.InputRows: graph.NewMatrix(shape, t), models.InputGaps: graph.NewMatrix(shape, graph.Binary)}
		net = net.Given(p.State(models.InputRows, shape, t), p.State(models.InputGaps, shape, graph.Binary), t)
	}
	start, base := p.State("v", shape, t), p.Variable("base", m.Base())
	at := func(i int) models.Net {
		return net.Tempered(p.Input(fmt.Sprint("t", i), graph.Shape{Rows: 1, Cols: 1}, graph.Real), base)
	}
	// The temperature changes once a stretch, so that weights cost little.
	old, next, v := at(0), at(1), start
	if fixed == nil || fixed.Rows() == 1 {
		c.weights = graph.NewMatrix(graph.Shape{Rows: count, Cols: 1}, graph.Real)
		weights := p.State("weights", c.weights.Shape, graph.Real)
		weights.Becomes(weights.Add(next.LogWeight(v).Sub(old.LogWeight(v))))
	}
	for range stretch {
		v = next.GibbsStep(v)
	}
	start.Becomes(v)
	c.feed, c.rows = p.NewFeed(stretchesAtOnce), graph.NewMatrix(shape, t)
	c.machine, err = b.Compile(p)
	return c, err
}

// run leaves new samples in c.rows. The first stretch is at temperature 0, and so forgets the last ones.
func (c *chains) run(ctx context.Context, seed uint64, steps int, advance func(done, total int)) (err error) {
	for name, value := range c.given {
		err = cmp.Or(err, c.machine.Set(name, value))
	}
	if clear(c.weights.Floats); c.weights.Rows > 0 {
		err = cmp.Or(err, c.machine.Set("weights", c.weights))
	}
	stretches := (steps + stretch - 1) / stretch
	cooling := max(3*stretches/4, 1)
	for first, n := 0, 0; first <= stretches && err == nil; first += n {
		if n = min(stretchesAtOnce, stretches+1-first); first <= cooling {
			n = min(n, cooling+1-first)
		}
		for i := range n {
			c.feed["t0"].Floats[i], c.feed["t1"].Floats[i] = float32(models.Temperature(first+i-1, cooling)), float32(models.Temperature(first+i, cooling))
		}
		err = cmp.Or(ctx.Err(), c.machine.Run(graph.Clock{Seed: seed, Step: uint64(first)}, n, c.feed))
		if advance(first+n, stretches+1); err == nil && first+n == cooling+1 && cooling < stretches && c.weights.Rows > 0 {
			err = c.resample(seed)
		}
	}
	return cmp.Or(err, c.machine.Get("v", c.rows))
}

// resample copies each chain in proportion to its importance weight. Cooling leaves too many in wide modes and
// too few in narrow ones, and at the model's own temperature they no longer cross over.
func (c *chains) resample(seed uint64) error {
	if err := cmp.Or(c.machine.Get("weights", c.weights), c.machine.Get("v", c.rows)); err != nil {
		return err
	}
	shares := c.weights.Float64s()
	total, n := floats.LogSumExp(shares), float64(len(shares))
	for i, w := range shares {
		shares[i] = math.Exp(w - total)
	}
	if !(1/floats.Dot(shares, shares) >= evenEnough*n) {
		return nil
	}
	floats.CumSum(shares, shares)
	random, copies, from := rand.New(rand.NewPCG(seed, 0)), graph.NewMatrix(c.rows.Shape, c.rows.Type()), 0
	offset := random.Float64()
	for i, to := range random.Perm(len(shares)) {
		for from < len(shares)-1 && shares[from] < (float64(i)+offset)/n {
			from++
		}
		copies.Slice(to, 1).CopyFrom(c.rows.Slice(from, 1))
	}
	return c.machine.Set("v", copies)
}
