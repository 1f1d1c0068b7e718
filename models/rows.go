package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"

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

// RowProgram returns the program that applies f to rows rows of its input "v", and keeps the result
// in the state "result".
func (m *Model) RowProgram(name string, rows int, f func(Net, graph.Tensor) graph.Tensor) *graph.Program {
	p := graph.New(name)
	p.Output("result", f(m.Declare(p), p.Input("v", graph.Shape{Rows: rows, Cols: m.Visible()}, graph.Binary)))
	return p
}

// MapRows computes f for all rows, a batch at a time, and hands visit the results in order. A row's
// result does not depend on the other rows.
func (m *Model) MapRows(ctx context.Context, b graph.Backend, rows Rows, f func(Net, graph.Tensor) graph.Tensor, visit func(graph.Matrix)) error {
	if err := m.CheckRows(rows); err != nil {
		return err
	}
	// With one row, the compiler could not tell it from a bias, and would round differently.
	batch := min(max(rows.Rows(), 2), rowsAtOnce)
	p := m.RowProgram("rows", batch, f)
	machine, err := b.Compile(p)
	if err != nil {
		return err
	}
	defer machine.Close()
	out, err := p.Leaf("result")
	if err != nil {
		return err
	}
	feed, result := p.NewFeed(1), graph.NewMatrix(out.Shape, graph.Real)
	for first, v := 0, feed["v"]; first < rows.Rows(); first += batch {
		n := min(batch, rows.Rows()-first)
		for r := range n {
			copy(v.BitRow(r), rows.Row(first+r))
		}
		if err := cmp.Or(ctx.Err(), machine.Run(graph.Clock{}, 1, feed), machine.Get(out.Name, result)); err != nil {
			return err
		}
		visit(result.Slice(0, n))
	}
	return nil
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
