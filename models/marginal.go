package models

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
)

// This file sums out missing cells. A row that can be completed in few ways has them listed, and
// any other gets chains.

// LogWeights returns each row's −F. With missing cells, that is ln Σ exp(−F) over their values.
func (m *Model) LogWeights(ctx context.Context, b graph.Backend, rows Rows) (weights []float64, err error) {
	if t, ok := rows.(*data.Table); ok && !t.Complete() {
		err = Alone(m).marginalise(ctx, b, t, 0, first(Net.HiddenWeight), func(_ graph.Matrix, w []float64) { weights = append(weights, w...) })
	} else {
		err = m.MapRows(ctx, b, rows, Net.LogWeight, func(batch graph.Matrix) { weights = append(weights, batch.Float64s()...) })
	}
	return weights, err
}

// Expect hands visit the rows in order, with the units of each missing cell at their means given the others.
func (m *Model) Expect(ctx context.Context, b graph.Backend, rows *data.Table, seed uint64, visit func(graph.Matrix)) error {
	return Alone(m).marginalise(ctx, b, rows, seed, nil, func(means graph.Matrix, _ []float64) { visit(means) })
}

// marginal collects the weighted completions of a batch of rows.
type marginal struct {
	stack *Stack
	rows  *data.Table
	seed  uint64
	f     func(Nets, graph.Tensor) graph.Tensor // nil for the units themselves

	first   int // the row at which the batch starts
	means   graph.Matrix
	weights []float64
}

// add takes one completion of row r, with its value of f and the logarithm of its weight.
func (g *marginal) add(r int, value []float32, weight float64) {
	r -= g.first
	if g.means.Floats == nil {
		g.means = graph.NewMatrix(graph.Shape{Rows: min(rowsAtOnce, g.rows.Rows()), Cols: len(value)}, graph.Real)
	}
	mean := g.means.Slice(r, 1).Floats
	if math.IsInf(g.weights[r], -1) {
		g.weights[r] = weight
		copy(mean, value)
		return
	}
	g.weights[r] = floats.LogSumExp([]float64{g.weights[r], weight})
	share := float32(math.Exp(weight - g.weights[r]))
	for i, v := range value {
		mean[i] += share * (v - mean[i])
	}
}

// marginalise hands visit, a batch at a time, each row's mean of f and the logarithm of its total weight.
func (s *Stack) marginalise(ctx context.Context, b graph.Backend, rows *data.Table, seed uint64, f func(Nets, graph.Tensor) graph.Tensor, visit func(graph.Matrix, []float64)) error {
	if err := s.Bottom().CheckRows(rows); err != nil {
		return err
	}
	g := &marginal{stack: s, rows: rows, seed: seed, f: f}
	listed, err := newLister(b, g)
	if err != nil {
		return err
	}
	defer listed.Close()
	var chains *filler
	for ; g.first < rows.Rows(); g.first += rowsAtOnce {
		g.weights = make([]float64, min(rowsAtOnce, rows.Rows()-g.first))
		floats.AddConst(math.Inf(-1), g.weights)
		hard, err := listed.complete(ctx)
		if err == nil && hard != nil && chains == nil {
			if chains, err = newFiller(b, g, len(hard)); err == nil {
				defer chains.Close()
			}
		}
		if err == nil && hard != nil {
			err = chains.complete(ctx, hard)
		}
		if err != nil {
			return err
		}
		visit(g.means.Slice(0, len(g.weights)), g.weights)
	}
	return nil
}
