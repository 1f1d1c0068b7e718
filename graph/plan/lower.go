package plan

import (
	"cmp"
	"fmt"
	"math"

	"github.com/harmonium/harmonium/graph"
)

// lowering translates nodes to values. It drops broadcasts, so a value can be smaller than its node:
// arithmetic on a repeated scalar or vector is then done once.
type lowering struct {
	target Target
	values []*Value
	known  map[signature]*Value
	coarse map[*Value]factors // of the products that shortSum can take
}

// signature identifies a computation, so that it is done only once.
type signature struct {
	op     graph.Op
	shape  graph.Shape
	args   [3]*Value
	leaf   *graph.Leaf
	number uint32
}

func lower(p *graph.Program, target Target) ([]*Value, error) {
	updates, nodes, err := p.Inspect()
	if err != nil {
		return nil, err
	}
	target.Shorts = target.Shorts && p.Coarse
	l := &lowering{target: target, known: map[signature]*Value{}, coarse: map[*Value]factors{}}
	lowered := map[*graph.Node]*Value{}
	for _, n := range nodes {
		args := make([]*Value, len(n.Args))
		for i, a := range n.Args {
			args[i] = lowered[a]
		}
		v := l.node(n, args)
		if v == nil {
			return nil, fmt.Errorf("program %q uses the op %q, which cannot be compiled", p.Name, n.Op)
		}
		if v.Label == "" {
			v.Label = n.Label
		}
		lowered[n] = v
	}
	var stores []*Value
	for _, u := range updates {
		v := lowered[u.Value]
		if u.State.Type == graph.Real {
			v = l.floats(v)
		} else if v.Type != graph.Binary || v.Shape != u.State.Shape {
			return nil, fmt.Errorf("program %q gives the binary state %q a value that is not a %v comparison", p.Name, u.State.Name, u.State.Shape)
		}
		if v.Op == graph.Read { // another store may overwrite it first
			v = l.add(Value{Op: Copy, Args: []*Value{v}, Shape: v.Shape, Type: v.Type})
		}
		stores = append(stores, &Value{Op: Store, Args: []*Value{v}, Shape: u.State.Shape, Type: v.Type, Leaf: u.State})
	}
	return append(l.values, stores...), nil
}

// node lowers one node, or returns nil if its op is unknown.
func (l *lowering) node(n *graph.Node, args []*Value) *Value {
	switch n.Op {
	case graph.Read:
		return l.add(Value{Op: n.Op, Shape: n.Shape, Type: n.Leaf.Type, Leaf: n.Leaf})
	case graph.Const:
		return l.constant(n.Value)
	case graph.Count, graph.Uniform:
		return l.add(Value{Op: n.Op, Shape: n.Shape, Stream: n.Stream})
	case graph.Broadcast, graph.StopGradient, graph.Identity:
		return args[0]
	case graph.Neg:
		return l.each(graph.Mul, l.constant(-1), args[0])
	case graph.Reciprocal:
		return l.each(graph.Div, l.constant(1), args[0])
	case graph.Mul:
		if a, b := args[0], args[1]; a.Type == graph.Binary && b.Type == graph.Binary && a.Shape == b.Shape {
			return l.add(Value{Op: And, Args: args, Shape: a.Shape, Type: graph.Binary})
		}
		return l.each(n.Op, args...)
	case graph.Add:
		return cmp.Or(l.shortSum(args[0], args[1]), l.each(n.Op, args...))
	case graph.Sub, graph.Div, graph.Less, graph.Clamp, graph.Exp, graph.Log, graph.Sqrt, graph.Sigmoid, graph.Softplus:
		return l.each(n.Op, args...)
	case graph.GroupMax, graph.GroupSum:
		x := l.floats(l.whole(args[0], n.Shape))
		if x.Cols == 1 {
			return x
		}
		return l.add(Value{Op: n.Op, Args: []*Value{x, l.floats(l.whole(args[1], n.Args[1].Shape))}, Shape: n.Shape, InMemory: l.target.Groups})
	case graph.Transpose:
		return l.transpose(args[0])
	case graph.MatMul:
		for i, a := range args {
			if args[i] = l.whole(a, n.Args[i].Shape); n.Transposed[i] {
				args[i] = l.transpose(args[i])
			}
		}
		return l.product(args[0], args[1])
	case graph.RowSum, graph.ColSum, graph.CumSum, graph.TailSum, graph.LogSumExp, graph.Softmax:
		return l.reduction(n.Op, l.floats(l.whole(args[0], n.Args[0].Shape)))
	}
	return nil
}

func (l *lowering) reduction(op graph.Op, x *Value) *Value {
	column := graph.Shape{Rows: x.Rows, Cols: 1}
	switch op {
	case graph.RowSum:
		return l.unary(op, x, column)
	case graph.ColSum:
		if g := Granule(x.Rows); !l.target.Sums {
			x = l.unary(BlockSum, x, graph.Shape{Rows: (x.Rows + g - 1) / g, Cols: x.Cols})
		}
		return l.add(Value{Op: Total, Args: []*Value{x}, Shape: graph.Shape{Rows: 1, Cols: x.Cols}, Apart: l.target.Sums})
	case graph.CumSum, graph.TailSum:
		return l.unary(op, x, x.Shape)
	}
	top := l.unary(RowMax, x, column)
	e := l.each(graph.Exp, l.each(graph.Sub, x, top))
	sum := l.unary(graph.RowSum, e, column)
	if op == graph.LogSumExp {
		return l.each(graph.Add, top, l.each(graph.Log, sum))
	}
	return l.each(graph.Mul, e, l.each(graph.Div, l.constant(1), sum))
}

// product hoists a scalar out of the right factor, so that t·W is never formed.
func (l *lowering) product(a, b *Value) *Value {
	if s, rest := scaled(b); s != nil {
		return l.each(graph.Mul, s, l.product(a, rest))
	}
	if a.Cols == 1 {
		if a.Op == graph.Transpose { // one row of bits is quicker to transpose as floats
			a = l.transpose(l.floats(a.Args[0]))
		}
		return l.each(graph.Mul, a, b)
	}
	if w := b.Args; a.Rows == 1 && b.Op == graph.Transpose && w[0].Op == graph.Read && w[0].Leaf.Next != nil {
		// For one row, a state is not worth transposing at every step.
		return l.transpose(l.reduction(graph.RowSum, l.each(graph.Mul, w[0], a)))
	}
	if l.target.Shorts && repaysShorts(a, b) {
		return l.shortProduct(a, l.floats(b))
	}
	b, apart := l.floats(b), l.target.Product != nil && l.target.Product(a, b.Cols)
	if apart && a.Type == graph.Binary {
		a, b = l.unary(HalfBits, a, a.Shape), l.unary(HalfPair, b, b.Shape)
	}
	return l.add(Value{Op: Product, Args: []*Value{a, b}, Shape: graph.Shape{Rows: a.Rows, Cols: b.Cols}, Apart: apart})
}

func (l *lowering) transpose(x *Value) *Value {
	if isScalar(x) {
		return x
	}
	if x.Op == graph.Transpose {
		return x.Args[0]
	}
	if s, rest := scaled(x); s != nil {
		return l.each(graph.Mul, s, l.transpose(rest))
	}
	return l.add(Value{Op: graph.Transpose, Args: []*Value{x}, Shape: graph.Shape{Rows: x.Cols, Cols: x.Rows}, Type: x.Type})
}

// scaled splits a scalar times a stored matrix into the two. Otherwise it returns nil: one that is
// computed anyway is cheaper to scale on the way.
func scaled(x *Value) (scalar, rest *Value) {
	if x.Op == graph.Mul {
		for i, a := range x.Args {
			if rest = x.Args[1-i]; isScalar(a) && isStored(rest) {
				return a, rest
			}
		}
	}
	return nil, nil
}

// isStored tells a leaf, a transpose, and a state times a vector.
func isStored(x *Value) bool {
	return x.Op == graph.Read || x.Op == graph.Transpose ||
		x.Op == graph.Mul && x.Args[0].Op == graph.Read && !x.Args[0].Leaf.Input && x.Args[1].Shape != x.Shape
}

func isScalar(x *Value) bool { return x.Shape == graph.Shape{Rows: 1, Cols: 1} }

// each applies an element-wise op.
func (l *lowering) each(op graph.Op, args ...*Value) *Value {
	v := Value{Op: op, Type: op == graph.Less}
	for i, a := range args {
		if op == graph.Mul && a.Op == graph.Const && a.Const == 1 {
			return args[1-i]
		}
		v.Args, v.Shape = append(v.Args, l.floats(a)), v.Join(a.Shape)
	}
	return l.add(v)
}

// whole spells out a broadcast, for the ops that need every element.
func (l *lowering) whole(x *Value, s graph.Shape) *Value {
	if x.Shape == s {
		return x
	}
	return l.unary(Copy, l.floats(x), s)
}

func (l *lowering) floats(x *Value) *Value {
	if x.Type == graph.Real {
		return x
	}
	return l.unary(Unpack, x, x.Shape)
}

func (l *lowering) constant(c float32) *Value {
	return l.add(Value{Op: graph.Const, Shape: graph.Shape{Rows: 1, Cols: 1}, Const: c})
}

func (l *lowering) unary(op graph.Op, x *Value, s graph.Shape) *Value {
	return l.add(Value{Op: op, Args: []*Value{x}, Shape: s})
}

func (l *lowering) add(v Value) *Value {
	key := signature{op: v.Op, shape: v.Shape, leaf: v.Leaf, number: v.Stream | math.Float32bits(v.Const)}
	copy(key.args[:], v.Args)
	if l.known[key] == nil {
		l.known[key], l.values = &v, append(l.values, &v)
	}
	return l.known[key]
}
