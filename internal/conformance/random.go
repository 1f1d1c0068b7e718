package conformance

import (
	"fmt"
	"math/rand/v2"

	"github.com/harmonium/harmonium/graph"
)

// Random returns a case that combines ops at random. Its values stay small and depend smoothly on
// each other, so that rounding cannot grow into a difference.
func Random(seed uint64) Case {
	return Case{fmt.Sprint("random ", seed), func(values *rand.Rand, s Size) *graph.Program {
		p, r := graph.New("random"), rand.New(rand.NewPCG(seed, 1))
		o := NewOperands(p, values, s)
		small := p.Const(1 / float64(max(s.Rows, s.Cols, s.Units)))
		pool := []graph.Tensor{o.X, o.Y, o.Row, o.Column, o.Scalar, o.Bits}
		pick := func() graph.Tensor { return pool[r.IntN(len(pool))] }
		full := func(x graph.Tensor) graph.Tensor { return x.Broadcast(o.X.Shape()) }
		bits := func() graph.Tensor { return p.Uniform(o.X.Shape()).Less(p.Const(r.Float64())) }
		moves := []func(x, y graph.Tensor) graph.Tensor{
			graph.Tensor.Add,
			graph.Tensor.Sub,
			func(x, y graph.Tensor) graph.Tensor { return x.Sigmoid().Mul(y) },
			func(x, y graph.Tensor) graph.Tensor { return x.Sub(y.Mul(pick().Sigmoid())) },
			func(x, _ graph.Tensor) graph.Tensor { return x.RowSum().Mul(small) },
			func(x, _ graph.Tensor) graph.Tensor { return x.ColSum().Mul(small) },
			func(x, _ graph.Tensor) graph.Tensor { return x.Softmax().TailSum() },
			func(x, y graph.Tensor) graph.Tensor { return x.T().Add(y.T()).T() },
			func(x, _ graph.Tensor) graph.Tensor { return x.Mul(bits()) },
			func(x, _ graph.Tensor) graph.Tensor { return full(x).MatMul(o.W).Mul(small).MatMul(o.W.T()) },
			func(x, y graph.Tensor) graph.Tensor {
				return bits().MatMul(o.W).MatMul(o.W.T().Mul(small)).Add(x).Add(y)
			},
			func(x, y graph.Tensor) graph.Tensor {
				return bits().MatMul(bits().T().MatMul(full(x).Mul(small))).Add(y).Mul(small)
			},
		}
		for range 14 {
			pool = append(pool, moves[r.IntN(len(moves))](pick(), pick()))
		}
		p.Output("result", pool[len(pool)-1])
		o.X.Becomes(pick())
		o.Y.Becomes(pick())
		o.Row.Becomes(full(pick()).ColSum().Mul(small))
		return p
	}}
}
