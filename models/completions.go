package models

import (
	"cmp"
	"context"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
)

// mostCompletions of a row are listed: about the work of its chains.
const mostCompletions = 1024

// Completions counts the ways to give values to some columns, up to 2⁶². A real column has that many.
func Completions(columns []data.Span) int64 {
	const endless = 1 << 62
	ways := int64(1)
	for _, c := range columns {
		if c.Type == data.Real || ways > endless/int64(values(c)) {
			return endless
		}
		ways *= int64(values(c))
	}
	return ways
}

func values(c data.Span) int {
	if c.Type == data.Binary {
		return 2
	}
	return c.End - c.First
}

// Complete sets the units that are 1 in the way-th of those ways. They must all be 0 before.
func Complete(row graph.Matrix, columns []data.Span, way int) {
	for _, c := range columns {
		value := way % values(c)
		if way /= values(c); c.Type == data.Binary {
			row.Set(0, c.First, float32(value))
		} else {
			row.Set(0, c.First+value, 1)
		}
	}
}

// lister weighs every completion of a row.
type lister struct {
	*marginal
	*runner
	columns []data.Span
	owners  []int // the row that each row of the feed completes
	weighed graph.Matrix
}

func newLister(b graph.Backend, g *marginal) (l *lister, err error) {
	m, p := g.stack.Bottom(), graph.New("completions")
	p.SharedNoise = true
	nets, v := g.stack.Declare(p), p.Input(InputRows, graph.Shape{Rows: rowsAtOnce / 4, Cols: m.Visible()}, TypeOf(g.rows))
	if p.Output("weight", nets[0].LogWeight(v)); g.f != nil {
		v = g.f(nets, v)
	}
	p.Output("result", v)
	l = &lister{marginal: g, columns: m.columns().Spans(), weighed: graph.NewMatrix(graph.Shape{Rows: v.Shape().Rows, Cols: 1}, graph.Real)}
	l.runner, err = newRunner(b, p)
	return l, err
}

// complete adds up the rows of the batch that have few completions, and returns the others.
func (l *lister) complete(ctx context.Context) (hard []int, err error) {
	var gaps []data.Span
	for r, v := l.first, l.feed[InputRows]; r < l.first+len(l.weights); r++ {
		if gaps = gaps[:0]; l.rows.Gaps(r) != nil {
			for _, c := range l.columns {
				if l.rows.Missing(r, c.First) {
					gaps = append(gaps, c)
				}
			}
		}
		ways := Completions(gaps)
		if ways > mostCompletions {
			hard = append(hard, r)
			continue
		}
		for way := range int(ways) {
			CopyRow(v, len(l.owners), l.rows, r)
			Complete(v.Slice(len(l.owners), 1), gaps, way)
			if l.owners = append(l.owners, r); len(l.owners) < v.Rows {
				continue
			}
			if err := l.flush(ctx); err != nil {
				return nil, err
			}
		}
	}
	return hard, l.flush(ctx)
}

func (l *lister) flush(ctx context.Context) error {
	if len(l.owners) == 0 {
		return nil
	}
	if err := cmp.Or(l.run(ctx, graph.Clock{Seed: l.seed}), l.Get("weight", l.weighed)); err != nil {
		return err
	}
	for i, r := range l.owners {
		l.add(r, l.result.Slice(i, 1).Floats, float64(l.weighed.Floats[i]))
	}
	l.owners = l.owners[:0]
	return nil
}
