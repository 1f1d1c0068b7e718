// Package infer puts a trained model to use: it draws new rows, and reconstructs and classifies given ones.
// Features and reconstructions themselves come from [models.Stack.MapRows].
package infer

import (
	"context"
	"math"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
)

// RMSE returns the root mean square error, per unit, of reconstructing rows from their hidden
// probabilities.
func RMSE(ctx context.Context, b graph.Backend, m *models.Model, rows models.Rows) (float64, error) {
	return StackRMSE(ctx, b, models.Alone(m), rows)
}

// StackRMSE is RMSE for a stack, whose reconstructions come down from its top.
func StackRMSE(ctx context.Context, b graph.Backend, s *models.Stack, rows models.Rows) (float64, error) {
	var e Misses
	err := s.MapRows(ctx, b, rows, 0, models.Nets.Reconstruction, func(batch graph.Matrix) { e.Add(rows, batch) })
	return e.RMSE(), err
}

// Misses adds up the errors of reconstructions, over the units of cells that are not missing.
type Misses struct {
	rows, units int
	squares     float64
}

// Add takes the reconstructions of the next rows.
func (e *Misses) Add(rows models.Rows, batch graph.Matrix) {
	own := graph.NewMatrix(graph.Shape{Rows: 1, Cols: batch.Cols}, models.TypeOf(rows))
	table, _ := rows.(*data.Table)
	for r := range batch.Rows {
		models.CopyRow(own, 0, rows, e.rows)
		for c, v := range batch.Slice(r, 1).Floats {
			if miss := float64(v - own.At(0, c)); table == nil || !table.Missing(e.rows, c) {
				e.squares, e.units = e.squares+miss*miss, e.units+1
			}
		}
		e.rows++
	}
}

// RMSE returns the root mean square error so far.
func (e *Misses) RMSE() float64 { return math.Sqrt(e.squares / float64(max(e.units, 1))) }
