package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
)

// Rows is a source of binary rows, such as a [data.Table]. A row need only last until the next call.
type Rows interface {
	Rows() int
	Columns() int
	Row(i int) []uint64
}

// rowsAtOnce keeps many threads busy and a batch's results in the cache.
const rowsAtOnce = 1024

// TypeOf tells whether rows are bits.
func TypeOf(rows Rows) graph.Type {
	t, ok := rows.(*data.Table)
	return graph.Type(!ok || !t.Dense())
}

// CopyRow puts row r of rows into row i of a matrix of their type.
func CopyRow(into graph.Matrix, i int, rows Rows, r int) {
	if into.Type() == graph.Binary {
		copy(into.BitRow(i), rows.Row(r))
	} else {
		rows.(*data.Table).Values(r, into.Slice(i, 1).Floats)
	}
}

// RowProgram returns the program that applies f to rows rows of its input "v", and keeps the result
// in the state "result".
func (m *Model) RowProgram(name string, rows int, f func(Net, graph.Tensor) graph.Tensor) *graph.Program {
	return Alone(m).rowProgram(name, rows, m.Type(), first(f))
}

// MapRows computes f for all rows, a batch at a time, and hands visit the results in order. A row's
// result does not depend on the other rows. For a row with missing cells it is the mean of f over their
// values, given the cells that are there.
func (m *Model) MapRows(ctx context.Context, b graph.Backend, rows Rows, f func(Net, graph.Tensor) graph.Tensor, visit func(graph.Matrix)) error {
	return Alone(m).MapRows(ctx, b, rows, 0, first(f), visit)
}

func first(f func(Net, graph.Tensor) graph.Tensor) func(Nets, graph.Tensor) graph.Tensor {
	return func(n Nets, v graph.Tensor) graph.Tensor { return f(n[0], v) }
}

func (s *Stack) rowProgram(name string, rows int, t graph.Type, f func(Nets, graph.Tensor) graph.Tensor) *graph.Program {
	p := graph.New(name)
	p.Output("result", f(s.Declare(p), p.Input("v", graph.Shape{Rows: rows, Cols: s.Bottom().Visible()}, t)))
	return p
}

// MapRows is [Model.MapRows] for a stack, whose bottom layer judges missing cells. The same seed gives f
// the same random numbers.
func (s *Stack) MapRows(ctx context.Context, b graph.Backend, rows Rows, seed uint64, f func(Nets, graph.Tensor) graph.Tensor, visit func(graph.Matrix)) error {
	if t, ok := rows.(*data.Table); ok && !t.Complete() {
		return s.marginalise(ctx, b, t, seed, f, func(means graph.Matrix, _ []float64) { visit(means) })
	}
	if err := s.Bottom().CheckRows(rows); err != nil {
		return err
	}
	// With one row, the compiler could not tell it from a bias, and would round differently.
	batch := min(max(rows.Rows(), 2), rowsAtOnce)
	p := s.rowProgram("rows", batch, TypeOf(rows), f)
	r, err := newRunner(b, p)
	if err != nil {
		return err
	}
	defer r.Close()
	for start, v := 0, r.feed["v"]; start < rows.Rows(); start += batch {
		n := min(batch, rows.Rows()-start)
		for i := range n {
			CopyRow(v, i, rows, start+i)
		}
		clock := graph.Clock{Seed: seed}
		if !p.SharedNoise {
			clock.Step = uint64(start)
		}
		if err := r.run(ctx, clock); err != nil {
			return err
		}
		visit(r.result.Slice(0, n))
	}
	return nil
}

// runner takes single steps of a program that has the state "result".
type runner struct {
	graph.Machine
	feed   graph.Feed
	result graph.Matrix
}

func newRunner(b graph.Backend, p *graph.Program) (*runner, error) {
	out, err := p.Leaf("result")
	if err != nil {
		return nil, err
	}
	machine, err := b.Compile(p)
	return &runner{machine, p.NewFeed(1), graph.NewMatrix(out.Shape, graph.Real)}, err
}

func (r *runner) run(ctx context.Context, clock graph.Clock) error {
	return cmp.Or(ctx.Err(), r.Run(clock, 1, r.feed), r.Get("result", r.result))
}

// Tabulate stores the results of f in a table that has room for them.
func (s *Stack) Tabulate(ctx context.Context, b graph.Backend, rows Rows, seed uint64, into *data.Table, f func(Nets, graph.Tensor) graph.Tensor) error {
	done := 0
	return s.MapRows(ctx, b, rows, seed, f, func(batch graph.Matrix) {
		for r := range batch.Rows {
			into.SetValues(done+r, batch.Slice(r, 1).Floats)
		}
		done += batch.Rows
	})
}

// CheckRows refuses rows of the wrong width, and no rows.
func (m *Model) CheckRows(rows Rows) error {
	if rows.Columns() != m.Visible() {
		return fmt.Errorf("the rows have %d columns and the model has %d: give data like that it was trained on", rows.Columns(), m.Visible())
	}
	if rows.Rows() == 0 {
		return errors.New("there are no rows")
	}
	return nil
}
