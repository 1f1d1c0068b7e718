package graph

import (
	"fmt"
	"hash"
	"hash/fnv"
	"slices"

	"github.com/chewxy/hm"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Op names an operation. The [Tensor] or [Program] method of the same name defines it.
type Op string

// Gorgonia's ops.
const (
	Read       Op = "read" // a leaf
	Const      Op = "const"
	Add        Op = "add"
	Sub        Op = "sub"
	Mul        Op = "mul"
	Div        Op = "div"
	Less       Op = "less"
	Neg        Op = "neg"
	Reciprocal Op = "reciprocal" // made by Grad only
	Exp        Op = "exp"
	Log        Op = "log"
	Sqrt       Op = "sqrt"
	Sigmoid    Op = "sigmoid"
	Softplus   Op = "softplus"
	MatMul     Op = "matmul"
)

// This package's ops. Gorgonia has sums, transposes and broadcasts too, but they drop axes of length
// one, which breaks a batch of one row or a layer of one unit. Its log-sum-exp and softmax are wrong.
const (
	Count        Op = "count"
	Uniform      Op = "uniform"
	Broadcast    Op = "broadcast"
	Transpose    Op = "transpose"
	Clamp        Op = "clamp"
	RowSum       Op = "rowsum"
	ColSum       Op = "colsum"
	CumSum       Op = "cumsum"
	TailSum      Op = "tailsum"
	LogSumExp    Op = "logsumexp"
	Softmax      Op = "softmax"
	GroupMax     Op = "groupmax"
	GroupSum     Op = "groupsum"
	StopGradient Op = "stopgradient"
	Identity     Op = "identity"

	scalar Op = "scalar" // turns 1×1 into the kind of scalar that gorgonia.Grad wants
)

// op presents this package's ops to Gorgonia.
type op struct {
	p      *Program
	kind   Op
	shape  Shape // of the result
	stream uint32
	takes  []hm.Type
}

func (o op) Arity() int           { return len(o.takes) }
func (o op) ReturnsPtr() bool     { return false }
func (o op) CallsExtern() bool    { return false }
func (o op) OverwritesInput() int { return -1 }
func (o op) String() string       { return string(o.kind) }

func (o op) WriteHash(h hash.Hash) { fmt.Fprint(h, o.kind, o.shape, o.stream) }

func (o op) Hashcode() uint32 {
	h := fnv.New32a()
	o.WriteHash(h)
	return h.Sum32()
}

func (o op) Type() hm.Type {
	var result hm.Type = gorgonia.TensorType{Dims: 2, Of: tensor.Float32}
	if o.kind == scalar {
		result = tensor.Float32
	}
	return hm.NewFnType(append(o.takes[:len(o.takes):len(o.takes)], result)...)
}

func (o op) InferShape(...gorgonia.DimSizer) (tensor.Shape, error) {
	if o.kind == scalar {
		return tensor.ScalarShape(), nil
	}
	return tensor.Shape{o.shape.Rows, o.shape.Cols}, nil
}

func (o op) DiffWRT(inputs int) []bool {
	wrt := make([]bool, inputs)
	wrt[0] = !slices.Contains([]Op{Count, Uniform, Clamp, GroupMax, GroupSum, StopGradient}, o.kind)
	return wrt
}

// SymDiff turns the gradient g of the result y into that of the operand x.
func (o op) SymDiff(inputs gorgonia.Nodes, output, grad *gorgonia.Node) (gorgonia.Nodes, error) {
	x, y, g := Tensor{o.p, inputs[0]}, Tensor{o.p, output}, Tensor{o.p, grad}
	switch o.kind {
	case scalar:
		g = g.to(Broadcast, x.Shape())
	case RowSum, ColSum:
		g = g.Broadcast(x.Shape())
	case Broadcast:
		if x.Shape().Rows < o.shape.Rows {
			g = g.ColSum()
		}
		if x.Shape().Cols < o.shape.Cols {
			g = g.RowSum()
		}
	case Transpose:
		g = g.T()
	case CumSum:
		g = g.TailSum()
	case TailSum:
		g = g.CumSum()
	case LogSumExp:
		g = x.Softmax().Mul(g)
	case Softmax:
		g = y.Mul(g.Sub(g.Mul(y).RowSum()))
	}
	return gorgonia.Nodes{g.n}, o.p.err
}
