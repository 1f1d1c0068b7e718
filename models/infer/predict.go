package infer

import (
	"context"
	"slices"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
)

// Predictions holds each row's most likely class, and its probability.
type Predictions struct {
	Classes       []string
	Probabilities []float32
}

// Predict classifies rows.
func Predict(ctx context.Context, b graph.Backend, c *models.Classifier, rows models.Rows) (Predictions, error) {
	var p Predictions
	err := c.Stack.MapRows(ctx, b, rows, 0, func(n models.Nets, v graph.Tensor) graph.Tensor { return n.Scores(v).Softmax() }, func(batch graph.Matrix) {
		for r := range batch.Rows {
			row := batch.Slice(r, 1).Floats
			best := max(slices.Index(row, slices.Max(row)), 0)
			p.Classes, p.Probabilities = append(p.Classes, c.Classes[best]), append(p.Probabilities, row[best])
		}
	})
	return p, err
}

// ErrorRate returns the share of the labelled rows, for which p was made, that it gets wrong.
func (p Predictions) ErrorRate(rows *data.Table) float64 {
	wrong := 0
	for r, class := range p.Classes {
		if data.ClassKey(class) != data.ClassKey(rows.Label(r)) {
			wrong++
		}
	}
	return float64(wrong) / float64(len(p.Classes))
}
