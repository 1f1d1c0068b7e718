// Package infer puts a trained model to use: it draws new rows, and reconstructs and classifies given ones.
// Features and reconstructions themselves come from [models.Stack.MapRows].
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
	return StackRMSE(ctx, b, models.Alone(m), rows)
}

// StackRMSE is RMSE for a stack, whose reconstructions come down from its top.
func StackRMSE(ctx context.Context, b graph.Backend, s *models.Stack, rows models.Rows) (float64, error) {
	total := 0.0
	err := s.MapRows(ctx, b, rows, 0, func(n models.Nets, v graph.Tensor) graph.Tensor {
		miss := n.Reconstruction(v).Sub(v)
		return miss.Mul(miss).RowSum()
	}, func(squares graph.Matrix) {
		total += floats.Sum(squares.Float64s())
	})
	return math.Sqrt(total / float64(rows.Rows()) / float64(rows.Columns())), err
}
