package models

import (
	"math"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
)

// A real column's variance given h stays within these shares of its variance in the training rows. Without
// the floor, a value that many rows share would have an endless density, and chains would stop moving.
const leastVariance, mostVariance = 0.01, 4

// gaussianUnits are standardised values u with a variance s² each. They add −(u − a)²/2s² to −F and feed
// u/s² to the hidden layer, so u is normal around z. Densities are in the user's own units.
func gaussianUnits() unitType {
	half := func(x graph.Tensor) graph.Tensor { return x.Mul(x.Program().Const(0.5)) }
	// Away from the model's own temperature, the precision is no longer the factor on what is fed.
	mean := func(n Net, z graph.Tensor) graph.Tensor { return z.Mul(n.gain.Div(n.precision)) }
	return unitType{
		name: data.Real,
		energy: func(n Net, v graph.Tensor) graph.Tensor {
			distance := v.Sub(mean(n, n.A))
			return distance.Mul(distance).Mul(half(n.precision).Neg())
		},
		logPartition: func(n Net, z graph.Tensor) graph.Tensor {
			width := half(z.Program().Const(2 * math.Pi).Div(n.precision).Log()).Add(n.logScale)
			return mean(n, z.Sub(n.A)).Mul(z.Add(n.A)).Mul(half(n.gain)).Add(width)
		},
		mean: mean,
		draw: func(n Net, z graph.Tensor) graph.Tensor {
			return mean(n, z).Add(z.Program().Normal(z.Shape()).Mul(z.Program().Const(1).Div(n.precision.Sqrt())))
		},
		smooth: func(sum, n float64, _ data.Span) float64 { return sum / max(n, 1) },
		base:   func(float64) float64 { return 0 },
	}
}

// gaussian is the part of a [Net] with real columns. gain is 1/s², which is 1 for the other units.
type gaussian struct {
	// LogVariance is ln s² for each unit.
	LogVariance               graph.Tensor
	gain, precision, logScale graph.Tensor
	gained                    graph.Tensor // the rows of W times gain
}

func logScale(column data.Span) float64 {
	if column.Type != data.Real {
		return 0
	}
	return math.Log(column.Scale)
}

func (n *Net) declareGaussian(logVariance, logScale graph.Tensor) {
	gain := logVariance.Mul(n.isReal()).Neg().Exp().Named("1/s²")
	n.gaussian = gaussian{logVariance, gain, gain, logScale, n.W.Mul(gain.T()).Named("W/s²")}
}

// Gaussian tells whether any column is real.
func (n Net) Gaussian() bool { return n.blocks[len(n.blocks)-1].name == data.Real }

func (n Net) isReal() graph.Tensor { return n.blocks[len(n.blocks)-1].mask }

// feed returns what the hidden layer gets from v.
func (n Net) feed(v graph.Tensor) graph.Tensor {
	if !n.Gaussian() {
		return v
	}
	return v.Mul(n.gain)
}

// upward returns the weights that make feed(v)·W from v. With the gain on them, its gradient needs no product.
func (n Net) upward() graph.Tensor {
	if !n.Gaussian() {
		return n.W
	}
	return n.gained
}

// StepShares returns, for each unit, the factor that makes its gradients as mild as a bit's: those of a real
// unit grow with 1/s², and its variance is four times the most that a bit can have.
func (n Net) StepShares() graph.Tensor {
	p := n.gain.Program()
	return p.Const(1).Sub(n.isReal().Mul(p.Const(0.75))).Div(n.gain)
}

// Floored keeps ln s² within its limits.
func Floored(logVariance graph.Tensor) graph.Tensor {
	p := logVariance.Program()
	return logVariance.Clamp(p.Const(math.Log(leastVariance)), p.Const(math.Log(mostVariance)))
}
