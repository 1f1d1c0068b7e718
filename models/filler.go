package models

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/harmonium/harmonium/graph"
)

// A chain cools for coolSteps, and f is averaged over meanSteps more.
const coolSteps, meanSteps = 48, 16

// filler completes rows by annealed importance sampling: from gaps that are independent of all else, to
// the model's conditional. All rows share their random numbers, so none depends on its place.
type filler struct {
	*marginal
	machine      graph.Machine
	feed         graph.Feed
	chains       int
	mean, weight graph.Matrix
}

// newFiller expects about so many rows at a time.
func newFiller(b graph.Backend, g *marginal, rows int) (f *filler, err error) {
	m, p := g.stack.Bottom(), graph.New("missing cells")
	p.SharedNoise = true
	shape, t := graph.Shape{Rows: min(max(rows, 2), 128), Cols: m.Visible()}, TypeOf(g.rows)
	nets, known, base := g.stack.Declare(p), p.Variable(InputRows, graph.NewMatrix(shape, t)), p.Variable("base", m.Base())
	number := func(name string) graph.Tensor { return p.Input(name, graph.Shape{Rows: 1, Cols: 1}, graph.Real) }
	n, going := nets[0].Given(known, p.State(InputGaps, shape, graph.Binary), t), number("going")
	old, next := n.Tempered(number("from"), base), n.Tempered(number("to"), base)
	v, weight := p.State("v", shape, t), p.State("weight", graph.Shape{Rows: shape.Rows, Cols: 1}, graph.Real)

	// The first step, at temperature 0, forgets the last chain and starts its weight at the base's total.
	cold := n.Tempered(p.Const(0), base)
	start := cold.LogWeight(known).Add(cold.LogPartition(base).Mul(n.Gaps()).RowSum())
	gained := weight.Add(next.LogWeight(v).Sub(old.LogWeight(v)))
	weight.Becomes(gained.Mul(going).Add(start.Mul(p.Const(1).Sub(going))))
	z := next.VisibleInput(next.DrawHidden(v))
	v.Becomes(next.Draw(z))

	value := n.Merged(n.Mean(z)) // which is less noisy than the draws
	if g.f != nil {
		value = g.f(nets, v)
	}
	mean := p.State("mean", value.Shape(), graph.Real)
	mean.Becomes(mean.Mul(number("kept")).Add(value.Mul(number("share"))))

	// Small models get more chains, for the same work.
	f = &filler{marginal: g, feed: p.NewFeed(1 + coolSteps + meanSteps), chains: min(max((1<<20)/(m.Visible()*m.Hidden()+8192), 4), 128)}
	f.mean, f.weight = graph.NewMatrix(value.Shape(), graph.Real), graph.NewMatrix(weight.Shape(), graph.Real)
	for step := 1; step <= coolSteps+meanSteps; step++ {
		f.feed["going"].Floats[step] = 1
		f.feed["from"].Floats[step], f.feed["to"].Floats[step] = min(float32(step-1)/coolSteps, 1), min(float32(step)/coolSteps, 1)
		if step > coolSteps {
			f.feed["kept"].Floats[step], f.feed["share"].Floats[step] = 1, 1.0/meanSteps
		}
	}
	f.machine, err = b.Compile(p)
	return f, err
}

func (f *filler) Close() { f.machine.Close() }

func (f *filler) complete(ctx context.Context, hard []int) error {
	shape := graph.Shape{Rows: f.mean.Rows, Cols: f.rows.Columns()}
	given := graph.Feed{InputRows: graph.NewMatrix(shape, TypeOf(f.rows)), InputGaps: graph.NewMatrix(shape, graph.Binary)}
	for part := range slices.Chunk(hard, shape.Rows) {
		for i, r := range part {
			Fill(given, i, f.rows, r)
		}
		if err := cmp.Or(f.machine.Set(InputRows, given[InputRows]), f.machine.Set(InputGaps, given[InputGaps])); err != nil {
			return err
		}
		for chain := range f.chains {
			clock := graph.Clock{Seed: graph.Derive(f.seed, "gaps", chain)}
			if err := cmp.Or(ctx.Err(), f.machine.Run(clock, 1+coolSteps+meanSteps, f.feed), f.machine.Get("mean", f.mean), f.machine.Get("weight", f.weight)); err != nil {
				return err
			}
			for i, r := range part {
				f.add(r, f.mean.Slice(i, 1).Floats, float64(f.weight.Floats[i])-math.Log(float64(f.chains)))
			}
		}
	}
	return nil
}
