package conformance

import (
	"math/rand/v2"

	"github.com/harmonium/harmonium/graph"
)

// Operands are the leaves that the cases of single ops choose from.
type Operands struct {
	X, Y, Row, Column, Scalar graph.Tensor // rows×cols twice, 1×cols, rows×1 and 1×1
	W                         graph.Tensor // cols×units
	Bits                      graph.Tensor // rows×cols, and an input
}

// NewOperands declares random operands.
func NewOperands(p *graph.Program, r *rand.Rand, s Size) Operands {
	normal := func(name string, rows, cols int) graph.Tensor {
		return p.Variable(name, Normal(r, graph.Shape{Rows: rows, Cols: cols}, 1))
	}
	return Operands{
		X: normal("x", s.Rows, s.Cols), Y: normal("y", s.Rows, s.Cols), W: normal("w", s.Cols, s.Units),
		Row: normal("row", 1, s.Cols), Column: normal("column", s.Rows, 1), Scalar: normal("scalar", 1, 1),
		Bits: p.Input("bits", graph.Shape{Rows: s.Rows, Cols: s.Cols}, graph.Binary),
	}
}

// Expression is a named function of the operands.
type Expression struct {
	Name string
	Of   func(o Operands) graph.Tensor
}

// Smooth lists expressions in X that have gradients.
func Smooth() []Expression {
	positive := func(x graph.Tensor) graph.Tensor { return x.Softplus().Add(x.Program().Const(0.5)) }
	return []Expression{
		{"add", func(o Operands) graph.Tensor { return o.X.Add(o.Row).Add(o.Column) }},
		{"sub", func(o Operands) graph.Tensor { return o.Column.Sub(o.X.Neg()).Sub(o.X.Mul(o.Row)) }},
		{"mul", func(o Operands) graph.Tensor { return o.X.Mul(o.X).Add(o.Column.Mul(o.Row)).Mul(o.Scalar) }},
		{"div", func(o Operands) graph.Tensor { return o.X.Div(positive(o.Row)).Add(o.Y.Div(positive(o.X))) }},
		{"exp", func(o Operands) graph.Tensor { return o.X.Exp() }},
		{"log", func(o Operands) graph.Tensor { return positive(o.X).Log().Add(o.X.Sigmoid().Log()) }},
		{"sqrt", func(o Operands) graph.Tensor { return positive(o.X).Sqrt() }},
		{"sums", func(o Operands) graph.Tensor { return o.X.RowSum().Mul(o.X.ColSum()).Add(o.X.ColSum().RowSum()) }},
		{"cumsum", func(o Operands) graph.Tensor { return o.X.CumSum() }},
		{"tailsum", func(o Operands) graph.Tensor { return o.X.TailSum().Add(o.Column.TailSum()) }},
		{"logsumexp", func(o Operands) graph.Tensor { return o.X.LogSumExp() }},
		{"softmax", func(o Operands) graph.Tensor { return o.X.Softmax() }},
		{"transpose", func(o Operands) graph.Tensor { return o.X.T().Add(o.Row.T()).Mul(o.Column.T()) }},
		{"dense", func(o Operands) graph.Tensor { return o.X.MatMul(o.W).Sigmoid().MatMul(o.W.T()).Add(o.Row) }},
		{"dense transposed", func(o Operands) graph.Tensor { return o.X.T().MatMul(o.Y).Add(o.Y.T().MatMul(o.Scalar.Mul(o.X))) }},
		{"sparse transposed", func(o Operands) graph.Tensor { return o.Bits.T().MatMul(o.X) }},
	}
}

// rough lists the other expressions.
func rough() []Expression {
	wide := func(x graph.Tensor) graph.Tensor { return x.Mul(x.Program().Const(200)) }
	return []Expression{
		{"outliers", func(o Operands) graph.Tensor {
			return wide(o.X).Sigmoid().Add(wide(o.Y).Softmax()).Add(wide(o.X).Softplus().Neg().Exp())
		}},
		{"clamp", func(o Operands) graph.Tensor { return o.X.Clamp(o.Row.Exp().Neg(), o.Column.Exp()) }},
		{"less", func(o Operands) graph.Tensor {
			return o.X.Less(o.Row).Mul(o.Bits).Add(o.Column.Less(o.Scalar).Mul(o.Bits))
		}},
		{"uniform", func(o Operands) graph.Tensor {
			p := o.X.Program()
			return p.Uniform(o.X.Shape()).Sub(p.Uniform(o.X.Shape())).Add(p.Uniform(o.Column.Shape()))
		}},
		{"draw", func(o Operands) graph.Tensor { return o.X.Sigmoid().Bernoulli().Add(o.Row.Sigmoid().Bernoulli()) }},
		{"groups", func(o Operands) graph.Tensor {
			groups := o.X.Program().Const(0).Less(o.Row).CumSum()
			return o.X.Mul(o.Column).GroupMax(groups).Add(o.Y.GroupSum(groups)).Add(o.Row.Neg().GroupMax(groups))
		}},
		{"normal", func(o Operands) graph.Tensor { return o.X.Program().Normal(o.X.Shape()) }},
		{"count", func(o Operands) graph.Tensor { return o.X.Mul(o.X.Program().Count(o.X.Shape().Cols)) }},
		{"broadcast sums", func(o Operands) graph.Tensor {
			return o.Row.Broadcast(o.X.Shape()).ColSum().Add(o.Column.Broadcast(o.X.Shape()).CumSum()).Add(o.Bits.RowSum())
		}},
		{"sparse", func(o Operands) graph.Tensor { return o.Bits.MatMul(o.W).Add(o.Column) }},
		{"flips", func(o Operands) graph.Tensor {
			bits, total := o.Bits, o.Scalar
			for range 20 {
				total = total.Add(bits.MatMul(o.W).Sigmoid())
				bits = bits.Sub(o.X.Program().Const(0.5)).Mul(o.X.Program().Const(6)).Sigmoid().Bernoulli()
			}
			return total
		}},
	}
}

// ops lists a case for each expression, one for the gradient of each smooth one, and two for the
// order of updates.
func ops() []Case {
	cases := []Case{{"updates see old states", func(r *rand.Rand, s Size) *graph.Program {
		p := graph.New("updates")
		o := NewOperands(p, r, s)
		o.X.Becomes(o.Y)
		o.Y.Becomes(o.X)
		o.Row.Becomes(o.Scalar)
		p.Output("old row", o.Row)
		o.Column.Becomes(o.X.Mul(o.Row).MatMul(o.W).RowSum().Add(o.Column.ColSum()))
		o.W.Becomes(o.W.Neg())
		p.State("old bits", o.Bits.Shape(), graph.Binary).Becomes(o.Bits)
		return p
	}}, {"updates of a column that its row reads", func(r *rand.Rand, s Size) *graph.Program {
		p := graph.New("column")
		o := NewOperands(p, r, s)
		o.X.Becomes(o.X.Add(o.Column))
		o.Column.Becomes(o.Column.Sigmoid())
		return p
	}}}
	add := func(name string, f func(Operands) graph.Tensor) {
		cases = append(cases, Case{name, func(r *rand.Rand, s Size) *graph.Program {
			p := graph.New(name)
			p.Output("result", f(NewOperands(p, r, s)))
			return p
		}})
	}
	for _, e := range append(Smooth(), rough()...) {
		add(e.Name, e.Of)
	}
	for _, e := range Smooth() {
		add("gradient of "+e.Name, func(o Operands) graph.Tensor { return graph.Grad(e.Cost(o), o.X)[0] })
	}
	return cases
}

// Cost reduces the expression to a number in which its elements count differently.
func (e Expression) Cost(o Operands) graph.Tensor {
	y := e.Of(o)
	return y.Mul(y.Program().Uniform(y.Shape())).RowSum().ColSum()
}
