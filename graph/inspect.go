package graph

import (
	"fmt"
	"reflect"
	"sort"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Node describes a Gorgonia node. Gorgonia keeps its ops private, and this file holds all that is
// known about reading them from outside.
type Node struct {
	Op   Op
	Args []*Node
	Shape
	Label, Section string

	Leaf       *Leaf   // of Read
	Value      float32 // of Const
	Stream     uint32  // of Uniform
	Transposed [2]bool // of MatMul: whether each operand is transposed first
}

// Update says that a state takes the value of a node.
type Update struct {
	State *Leaf
	Value *Node
}

// Inspect returns the program's updates and the nodes that they need, in the order they were made.
func (p *Program) Inspect() (updates []Update, nodes []*Node, err error) {
	if p.err != nil {
		return nil, nil, p.err
	}
	seen := map[*gorgonia.Node]*Node{}
	var visit func(n *gorgonia.Node) *Node
	visit = func(n *gorgonia.Node) *Node {
		if d := seen[n]; d != nil {
			return d
		}
		d := p.describe(n)
		for _, child := range p.children(n) {
			if child != p.clock {
				d.Args = append(d.Args, visit(child))
			}
		}
		seen[n] = d
		return d
	}
	for _, l := range p.leaves {
		if l.Next != nil {
			updates = append(updates, Update{l, visit(l.Next)})
		}
	}
	for _, n := range p.graph.AllNodes() {
		if d := seen[n]; d != nil {
			nodes = append(nodes, d)
		}
	}
	return updates, nodes, nil
}

func (p *Program) describe(n *gorgonia.Node) *Node {
	d := &Node{Shape: shapeOf(n), Label: p.labels[n]}
	if i := sort.Search(len(p.sections), func(i int) bool { return p.sections[i].first > n.ID() }); i > 0 {
		d.Section = p.sections[i-1].title
	}
	switch o := n.Op().(type) {
	case nil:
		d.Op = Read
		d.Leaf, _ = p.Leaf(n.Name()) // only declare makes nodes without an op
	case op:
		d.Op, d.Stream = o.kind, o.stream
	default:
		switch v := reflect.ValueOf(o); v.Type().Name() {
		case "constantScalar":
			d.Op, d.Value = Const, Floats(n.Value())[0]
		case "linAlgBinOp":
			d.Op, d.Transposed = MatMul, [2]bool{v.FieldByName("transA").Bool(), v.FieldByName("transB").Bool()}
		default:
			d.Op = elementwise(o)
		}
	}
	return d
}

// elementwise translates Gorgonia's name for an op. An unknown one is kept, for back ends to refuse.
func elementwise(o gorgonia.Op) Op {
	var symbol string
	_, _ = fmt.Sscan(o.String(), &symbol) // binary ops append a flag
	known := map[string]Op{"+": Add, "-": Sub, "⊙": Mul, "÷": Div, "<": Less, "inv": Reciprocal, "ln": Log}
	if kind, ok := known[symbol]; ok {
		return kind
	}
	return Op(symbol)
}

func (p *Program) children(n *gorgonia.Node) gorgonia.Nodes {
	var children gorgonia.Nodes
	for it := p.graph.From(n.ID()); it.Next(); {
		children = append(children, it.Node().(*gorgonia.Node))
	}
	return children
}

func shapeOf(n *gorgonia.Node) Shape { return matrixShape(n.Shape()) }

func matrixShape(s tensor.Shape) Shape {
	if len(s) < 2 {
		return Shape{1, s.TotalSize()}.Join(Shape{1, 1})
	}
	return Shape{s[0], s[1]}
}
