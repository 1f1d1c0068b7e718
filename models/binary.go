package models

import (
	"math"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
)

// binaryUnits are 1 with probability σ(z).
func binaryUnits() unitType {
	return unitType{
		name: data.Binary, energy: linear,
		logPartition: func(_ Net, z graph.Tensor) graph.Tensor { return z.Softplus() },
		mean:         func(_ Net, z graph.Tensor) graph.Tensor { return z.Sigmoid() },
		draw:         func(_ Net, z graph.Tensor) graph.Tensor { return z.Sigmoid().Bernoulli() },
		smooth:       func(sum, n float64, _ data.Span) float64 { return (sum + 1) / (n + 2) },
		base:         func(p float64) float64 { return math.Log(p / (1 - p)) },
	}
}
