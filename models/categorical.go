package models

import (
	"math"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
)

// categoricalUnits are a softmax: exactly one of a column's units is 1, with probability in proportion to exp(z).
func categoricalUnits() unitType {
	// weights returns exp(z − top) and its sum, where top is the column's largest z.
	weights := func(n Net, z graph.Tensor) (top, each, sum graph.Tensor) {
		top = z.GroupMax(n.groups)
		each = z.Sub(top).Exp()
		return top, each, each.GroupSum(n.groups)
	}
	return unitType{
		name: data.Categorical, energy: linear,
		logPartition: func(n Net, z graph.Tensor) graph.Tensor {
			top, _, sum := weights(n, z)
			return top.Add(sum.Log()).Div(z.Program().Const(1).Broadcast(n.groups.Shape()).GroupSum(n.groups))
		},
		mean: func(n Net, z graph.Tensor) graph.Tensor {
			_, each, sum := weights(n, z)
			return each.Div(sum)
		},
		// The largest z wins, after Gumbel's noise is added to each.
		draw: func(n Net, z graph.Tensor) graph.Tensor {
			p := z.Program()
			noisy := z.Sub(p.Uniform(z.Shape()).Add(p.Const(0x1p-26)).Log().Neg().Log())
			return p.Const(0.5).Less(p.Const(1).Sub(noisy.Less(noisy.GroupMax(n.groups))))
		},
		smooth: func(sum, n float64, column data.Span) float64 {
			return (sum + 1) / (n + float64(len(column.Categories)))
		},
		base: math.Log,
	}
}
