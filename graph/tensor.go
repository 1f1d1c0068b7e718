package graph

import (
	"fmt"
	"math"
	"slices"

	"gorgonia.org/gorgonia"
)

// Tensor is a float32 matrix in a program. Element-wise methods broadcast axes of length one.
type Tensor struct {
	p *Program
	n *gorgonia.Node
}

// Program returns the program that t belongs to.
func (t Tensor) Program() *Program { return t.p }

// Shape returns the size of t.
func (t Tensor) Shape() Shape { return shapeOf(t.n) }

// Name returns a leaf's name, or the label given by Named.
func (t Tensor) Name() string { return t.p.labels[t.n] }

// Named labels t in dumps, unless it has a name already.
func (t Tensor) Named(label string) Tensor {
	if t.Name() == "" {
		t.p.labels[t.n] = label
	}
	return t
}

// Const returns the 1×1 constant c.
func (p *Program) Const(c float64) Tensor {
	v := float32(c)
	n := gorgonia.NewConstant(v, gorgonia.WithName(fmt.Sprintf("const %g", v)))
	return p.own(op{kind: Broadcast, shape: Shape{1, 1}}, Tensor{p, p.graph.AddNode(n)})
}

// Count returns the row vector 1, 2, …, n.
func (p *Program) Count(n int) Tensor {
	return p.own(op{kind: Count, shape: Shape{1, n}}, Tensor{p, p.clock})
}

// Uniform returns numbers in [0, 1) that are new at every step. Each call takes the next stream of
// [Clock.Uniform], so an element depends on its row and column but not on the shape.
func (p *Program) Uniform(s Shape) Tensor {
	drawn := s
	if p.streams++; p.SharedNoise {
		drawn.Rows = 1
	}
	return p.own(op{kind: Uniform, shape: drawn, stream: p.streams}, Tensor{p, p.clock}).Broadcast(s)
}

// Normal returns standard normal numbers, by Box and Muller's method. The sine is its Taylor series, whose
// error up to π/2 is below that of float32.
func (p *Program) Normal(s Shape) Tensor {
	// This is 1 − u, kept clear of both 0 and 1.
	radius := p.Const(1 - 0x1p-24).Sub(p.Uniform(s).Mul(p.Const(1 - 0x1p-23))).Log().Mul(p.Const(-2)).Sqrt()
	angle := p.Uniform(s).Mul(p.Const(math.Pi)).Sub(p.Const(math.Pi / 2))
	square, series := angle.Mul(angle), p.Const(-1/math.Gamma(12))
	for n, sign := 9.0, 1.0; n > 0; n, sign = n-2, -sign {
		series = series.Mul(square).Add(p.Const(sign / math.Gamma(n+1)))
	}
	return radius.Mul(angle.Mul(series))
}

// Bernoulli draws 1 with probability t, and otherwise 0.
func (t Tensor) Bernoulli() Tensor { return t.p.Uniform(t.Shape()).Less(t) }

// Add returns t + u.
func (t Tensor) Add(u Tensor) Tensor { return t.binary(gorgonia.Add, u) }

// Sub returns t − u.
func (t Tensor) Sub(u Tensor) Tensor { return t.binary(gorgonia.Sub, u) }

// Mul returns the element-wise product.
func (t Tensor) Mul(u Tensor) Tensor { return t.binary(gorgonia.HadamardProd, u) }

// Div returns the element-wise quotient.
func (t Tensor) Div(u Tensor) Tensor { return t.binary(gorgonia.HadamardDiv, u) }

// Less returns 1 where t < u, and 0 elsewhere.
func (t Tensor) Less(u Tensor) Tensor {
	return t.binary(func(a, b *gorgonia.Node) (*gorgonia.Node, error) { return gorgonia.Lt(a, b, true) }, u)
}

// Neg returns −t.
func (t Tensor) Neg() Tensor { return t.unary(gorgonia.Neg) }

// Exp returns e to the power t.
func (t Tensor) Exp() Tensor { return t.unary(gorgonia.Exp) }

// Log returns the natural logarithm.
func (t Tensor) Log() Tensor { return t.unary(gorgonia.Log) }

// Sqrt returns the square root.
func (t Tensor) Sqrt() Tensor { return t.unary(gorgonia.Sqrt) }

// Sigmoid returns 1 / (1 + exp(−t)).
func (t Tensor) Sigmoid() Tensor { return t.unary(gorgonia.Sigmoid) }

// Softplus returns ln(1 + exp(t)).
func (t Tensor) Softplus() Tensor { return t.unary(gorgonia.Softplus) }

// Clamp limits t to [low, high]. It passes no gradient.
func (t Tensor) Clamp(low, high Tensor) Tensor {
	s := t.Shape().Join(low.Shape()).Join(high.Shape())
	return t.p.own(op{kind: Clamp, shape: s}, t.Broadcast(s), low.Broadcast(s), high.Broadcast(s))
}

// T returns the transpose.
func (t Tensor) T() Tensor { return t.to(Transpose, Shape{t.Shape().Cols, t.Shape().Rows}) }

// MatMul returns the matrix product.
func (t Tensor) MatMul(u Tensor) Tensor {
	if t.Shape().Cols != u.Shape().Rows {
		t.p.fail(fmt.Errorf("cannot multiply %v by %v", t.Shape(), u.Shape()))
	}
	return t.p.apply(func(n gorgonia.Nodes) (*gorgonia.Node, error) { return gorgonia.Mul(n[0], n[1]) }, t, u)
}

// RowSum adds up each row, giving rows×1.
func (t Tensor) RowSum() Tensor { return t.to(RowSum, Shape{t.Shape().Rows, 1}) }

// ColSum adds up each column, giving 1×columns.
func (t Tensor) ColSum() Tensor { return t.to(ColSum, Shape{1, t.Shape().Cols}) }

// CumSum returns, at column j of each row, the sum of the columns up to and including j.
func (t Tensor) CumSum() Tensor { return t.to(CumSum, t.Shape()) }

// TailSum returns, at column j of each row, the sum of the columns from j on.
func (t Tensor) TailSum() Tensor { return t.to(TailSum, t.Shape()) }

// LogSumExp returns ln Σ exp of each row, giving rows×1.
func (t Tensor) LogSumExp() Tensor { return t.to(LogSumExp, Shape{t.Shape().Rows, 1}) }

// Softmax returns exp(t) with each row scaled to sum to 1.
func (t Tensor) Softmax() Tensor { return t.to(Softmax, t.Shape()) }

// GroupMax returns, for each element, the largest of its group in its row. A group is a run of columns that
// have the same number in groups, which is one row. It passes no gradient.
func (t Tensor) GroupMax(groups Tensor) Tensor { return t.grouped(GroupMax, groups) }

// GroupSum is GroupMax for the sum.
func (t Tensor) GroupSum(groups Tensor) Tensor { return t.grouped(GroupSum, groups) }

func (t Tensor) grouped(kind Op, groups Tensor) Tensor {
	if groups.Shape() != (Shape{1, t.Shape().Cols}) {
		t.p.fail(fmt.Errorf("cannot group the columns of %v by %v", t.Shape(), groups.Shape()))
	}
	return t.p.own(op{kind: kind, shape: t.Shape()}, t, groups)
}

// StopGradient returns t as a constant to [Grad].
func (t Tensor) StopGradient() Tensor { return t.to(StopGradient, t.Shape()) }

// Broadcast repeats t along its axes of length one.
func (t Tensor) Broadcast(s Shape) Tensor {
	from := t.Shape()
	if from == s {
		return t
	}
	if from.Rows != 1 && from.Rows != s.Rows || from.Cols != 1 && from.Cols != s.Cols {
		t.p.fail(fmt.Errorf("cannot broadcast %v to %v", from, s))
	}
	return t.to(Broadcast, s)
}

func (t Tensor) to(kind Op, s Shape) Tensor { return t.p.own(op{kind: kind, shape: s}, t) }

func (t Tensor) unary(f func(*gorgonia.Node) (*gorgonia.Node, error)) Tensor {
	return t.p.apply(func(n gorgonia.Nodes) (*gorgonia.Node, error) { return f(n[0]) }, t)
}

func (t Tensor) binary(f func(a, b *gorgonia.Node) (*gorgonia.Node, error), u Tensor) Tensor {
	s := t.Shape().Join(u.Shape())
	return t.p.apply(func(n gorgonia.Nodes) (*gorgonia.Node, error) { return f(n[0], n[1]) }, t.Broadcast(s), u.Broadcast(s))
}

// own applies one of this package's ops.
func (p *Program) own(o op, args ...Tensor) Tensor {
	o.p = p
	for _, a := range args {
		o.takes = append(o.takes, a.n.Type())
	}
	return p.apply(func(n gorgonia.Nodes) (*gorgonia.Node, error) { return gorgonia.ApplyOp(o, n...) }, args...)
}

// apply makes a node. Gorgonia may answer with some other node: it merges nodes on a 32-bit hash
// without comparing their children, and it rewrites patterns such as ln σ(x). Hiding the first
// operand behind an identity defeats both.
func (p *Program) apply(build func(gorgonia.Nodes) (*gorgonia.Node, error), args ...Tensor) Tensor {
	for p.err == nil {
		operands := nodesOf(args)
		n, err := build(operands)
		if err == nil && slices.Equal(p.children(n), operands) {
			return Tensor{p, n}
		}
		p.fail(err)
		args[0] = args[0].to(Identity, args[0].Shape())
	}
	return args[0]
}

func nodesOf(ts []Tensor) gorgonia.Nodes {
	nodes := make(gorgonia.Nodes, len(ts))
	for i, t := range ts {
		nodes[i] = t.n
	}
	return nodes
}
