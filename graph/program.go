// Package graph builds the Gorgonia expression graphs in which all of the project's mathematics is
// written, adds the ops that Gorgonia lacks, and defines what a back end must do to run them.
//
// A [Program] is one step of a loop. It reads inputs, which change at every step, and states, which
// persist, and it says what each state becomes. Every read sees the old state.
package graph

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Shape is the size of a matrix. Vectors are 1×n or n×1, and a scalar is 1×1.
type Shape struct{ Rows, Cols int }

func (s Shape) String() string { return fmt.Sprintf("%d×%d", s.Rows, s.Cols) }

// Join returns the shape to which operands of shapes s and t broadcast.
func (s Shape) Join(t Shape) Shape { return Shape{max(s.Rows, t.Rows), max(s.Cols, t.Cols)} }

// Type says what the elements of a matrix can be.
type Type bool

// Back ends store Binary matrices, which hold only 0 and 1, as bits.
const (
	Real   Type = false
	Binary Type = true
)

// Leaf is a named matrix that a program reads.
type Leaf struct {
	Name string
	Shape
	Type Type
	// Input tells a value that is fed at every step from a state.
	Input bool
	// Initial is a state's first value, or has no rows if that is zero.
	Initial Matrix
	// Node holds the value, and Next a state's value after the step. Next is nil if that is the same.
	Node, Next *gorgonia.Node
}

// Program is a graph with its leaves. Building never fails on the spot, so that equations read as
// equations: the first mistake is kept, and compiling returns it.
type Program struct {
	Name string
	// Coarse lets a back end compute large products of bits in 16-bit integers. It then rounds each
	// column of the right factor to a power of two: the smallest step at which no sum can overflow.
	Coarse bool
	// SharedNoise gives all rows the same random numbers, so that a row's result does not depend on its place.
	SharedNoise bool

	graph    *gorgonia.ExprGraph
	clock    *gorgonia.Node
	leaves   []*Leaf
	labels   map[*gorgonia.Node]string
	sections []section
	streams  uint32
	err      error
}

// section titles the nodes from the first-th made until the next section.
type section struct {
	title string
	first int64
}

// New returns an empty program on a fresh graph.
func New(name string) *Program {
	g := gorgonia.NewGraph()
	clock := gorgonia.NewMatrix(g, tensor.Uint64, gorgonia.WithShape(1, 2), gorgonia.WithName("(clock)"))
	return &Program{Name: name, graph: g, clock: clock, labels: map[*gorgonia.Node]string{}}
}

// Input declares a value that is fed anew at every step.
func (p *Program) Input(name string, s Shape, t Type) Tensor {
	return p.declare(&Leaf{Name: name, Shape: s, Type: t, Input: true})
}

// State declares a value that starts at zero and persists from step to step.
func (p *Program) State(name string, s Shape, t Type) Tensor {
	return p.declare(&Leaf{Name: name, Shape: s, Type: t})
}

// Variable declares a state that starts as m.
func (p *Program) Variable(name string, m Matrix) Tensor {
	return p.declare(&Leaf{Name: name, Shape: m.Shape, Type: m.Type(), Initial: m})
}

// Setting declares a number that is data to the program, unlike a [Program.Const], so that programs
// which differ only in settings have the same plan.
func (p *Program) Setting(name string, v float64) Tensor {
	return p.Variable(name, RowVector(float32(v)))
}

// Output declares a state that holds the value x had in the last step.
func (p *Program) Output(name string, x Tensor) { p.State(name, x.Shape(), Real).Becomes(x) }

func (p *Program) declare(l *Leaf) Tensor {
	if _, err := p.Leaf(l.Name); err == nil {
		p.fail(fmt.Errorf("%q is declared twice", l.Name))
	}
	if l.Rows < 1 || l.Cols < 1 {
		p.fail(fmt.Errorf("%q has the empty shape %v", l.Name, l.Shape))
		l.Shape = Shape{1, 1}
	}
	l.Node = gorgonia.NewMatrix(p.graph, tensor.Float32, gorgonia.WithShape(l.Rows, l.Cols), gorgonia.WithName(l.Name))
	p.leaves = append(p.leaves, l)
	return Tensor{p, l.Node}.Named(l.Name)
}

// Becomes makes next the value of the state t after each step.
func (t Tensor) Becomes(next Tensor) {
	l, err := t.p.Leaf(t.Name())
	if err != nil || l.Node != t.n || l.Input || l.Next != nil {
		t.p.fail(fmt.Errorf("cannot update %q: only a state can be updated, and only once", t.Name()))
		return
	}
	l.Next = next.Broadcast(l.Shape).n
}

// Leaves lists the inputs and states in the order of their declaration.
func (p *Program) Leaves() []*Leaf { return p.leaves }

// Leaf finds an input or a state by name.
func (p *Program) Leaf(name string) (*Leaf, error) {
	i := slices.IndexFunc(p.leaves, func(l *Leaf) bool { return l.Name == name })
	if i < 0 {
		return nil, fmt.Errorf("program %q has no input or state %q", p.Name, name)
	}
	return p.leaves[i], nil
}

// Section groups the nodes made from now on under a title in dumps.
func (p *Program) Section(title string) {
	p.sections = append(p.sections, section{title, int64(len(p.graph.AllNodes()))})
}

// Gorgonia returns the expression graph and its clock, a 1×2 input of uint64 that holds the seed
// and the step, or else the first mistake made in building it.
func (p *Program) Gorgonia() (g *gorgonia.ExprGraph, clock *gorgonia.Node, err error) {
	return p.graph, p.clock, p.err
}

// differentiating guards the constants that gorgonia.Grad shares between graphs, and writes to.
var differentiating sync.Mutex

// Grad differentiates the 1×1 cost with respect to leaves. Gorgonia remembers derivatives on the
// nodes, so a program can do this once.
func Grad(cost Tensor, leaves ...Tensor) []Tensor {
	p, grads := cost.p, slices.Clone(leaves)
	if slices.ContainsFunc(p.graph.AllNodes(), func(n *gorgonia.Node) bool { return n.Deriv() != nil }) {
		p.fail(errors.New("a program can be differentiated only once"))
	}
	if cost.Shape() != (Shape{1, 1}) {
		p.fail(fmt.Errorf("the cost must be 1×1, not %v", cost.Shape()))
	}
	if p.err != nil {
		return grads
	}
	differentiating.Lock()
	defer differentiating.Unlock()
	nodes, err := gorgonia.Grad(p.own(op{kind: scalar}, cost).n, nodesOf(leaves)...)
	p.fail(err)
	for i, n := range nodes {
		grads[i] = Tensor{p, n}.Named("∇" + leaves[i].Name())
	}
	return grads
}

func (p *Program) fail(err error) {
	if p.err == nil && err != nil {
		p.err = fmt.Errorf("building program %q: %w", p.Name, err)
	}
}
