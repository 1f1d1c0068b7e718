// Package infer puts a trained model to use: it draws new rows and reconstructs given ones.
package infer

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
)

// RMSE returns the root mean square error, per cell, of reconstructing rows from their hidden
// probabilities.
func RMSE(ctx context.Context, b graph.Backend, m *models.Model, rows models.Rows) (float64, error) {
	total := 0.0
	err := m.MapRows(ctx, b, rows, func(n models.Net, v graph.Tensor) graph.Tensor {
		miss := n.VisibleMeans(n.HiddenMeans(v)).Sub(v)
		return miss.Mul(miss).RowSum()
	}, func(squares graph.Matrix) {
		total += floats.Sum(squares.Float64s())
	})
	return math.Sqrt(total / float64(rows.Rows()) / float64(rows.Columns())), err
}
