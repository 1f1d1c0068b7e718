// Package plan compiles a program into stages of fused kernels, for any back end to execute.
//
// Within a stage, each row of every result needs only the same row of the stage's other results, so
// rows can be given to threads with no barrier. What reads across rows comes in a later stage.
package plan

import (
	"slices"

	"github.com/harmonium/harmonium/graph"
)

// The ops that lowering adds. A plan also keeps graph's Read, Const, Count, Uniform, Add, Sub, Mul,
// Div, Less, Clamp, Exp, Log, Sqrt, Sigmoid, Softplus, Transpose, RowSum, CumSum, TailSum,
// GroupMax and GroupSum.
// Element-wise ops broadcast their operands' axes of length one.
const (
	Copy   graph.Op = "copy"
	MulAdd graph.Op = "muladd" // a·b + c
	MulSub graph.Op = "mulsub" // c − a·b
	Draw   graph.Op = "draw"   // a < σ(b), as bits
	And    graph.Op = "and"    // of bits
	Unpack graph.Op = "unpack" // bits to floats
	RowMax graph.Op = "rowmax"
	// BlockSum adds up each run of [Granule] rows, and Total adds up those sums. Together they
	// give a column sum whose order does not depend on the threads.
	BlockSum graph.Op = "blocksum"
	Total    graph.Op = "total"
	// Product is a × b, plus c if there is a third operand. a may be bits.
	Product graph.Op = "product"
	// HalfBits and HalfPair prepare a product of bits for float16 hardware. HalfPair splits the right
	// factor into a high and a low half, one above the other, and HalfBits repeats the bits to match.
	HalfBits graph.Op = "halfbits"
	HalfPair graph.Op = "halfpair"
	// The ops of a coarse product. Narrow rounds a·b to 16-bit integers, and packs each 32 of them into
	// 16 columns: the first half low, and the second high. A Product can take that, and Widen
	// unpacks a and returns a·b, plus c if there is one. Binade rounds down to a power of two.
	Abs    graph.Op = "abs"
	Binade graph.Op = "binade"
	Narrow graph.Op = "narrow"
	Widen  graph.Op = "widen"
	// NarrowT is Narrow for the transpose of a·b, with spare rows up to a multiple of 16. It goes by the rows of a.
	NarrowT graph.Op = "narrowT"
	// Store overwrites the state Leaf, after everything that reads its old value.
	Store graph.Op = "store"
)

// Target says how a back end would rather compute some ops. The zero value leaves all of them in their
// stages, and in float32.
type Target struct {
	// Sums makes each column sum one Total of all rows, computed apart.
	Sums bool
	// Product, unless nil, chooses the products to compute apart, by their left factor and their columns.
	Product func(left *Value, cols int) bool
	// Groups puts the operands of GroupMax and GroupSum in memory, where any thread can read them.
	Groups bool
	// Shorts takes up the leave of a program that is coarse.
	Shorts bool
	// Eager puts stores and row sums right after their operands, which may then stay in registers.
	Eager bool
}

// Plan is one step of a program.
type Plan struct {
	Program *graph.Program
	// Setup needs running only after a state is set. Step runs at every step.
	Setup, Step []*Stage
	// Slots is all the memory that the stages use, and Leaves the part that holds inputs and states.
	Slots  []*Slot
	Leaves map[*graph.Leaf]*Slot
}

// Stage is a list of kernels over the same rows.
type Stage struct {
	// Rows is zero for a stage of values that are computed apart.
	Rows int
	// Granule is the number of rows that must stay together in one thread.
	Granule int
	Kernels []Kernel
}

// Kernel is a product or a transpose of any kind on its own, or else a chain of ops that can run a few
// rows at a time.
type Kernel []*Value

// Value is an op and its result.
type Value struct {
	Op   graph.Op
	Args []*Value
	graph.Shape
	Type  graph.Type
	Label string
	Slot  *Slot
	Apart bool // see Target
	// InMemory says that the operands must be global, and stay as they are for the whole stage.
	InMemory bool

	Leaf   *graph.Leaf // of Read and Store
	Const  float32     // of Const
	Stream uint32      // of Uniform
	// Previous is an earlier Product of the stage that differs from this one only in its bits. Both it
	// and its bits are still in memory, so a back end may just add and subtract the rows that flipped.
	Previous *Value
}

// Scope is how long a slot's contents are needed, and so how many of its rows exist at once.
type Scope int

// From the shortest to the longest.
const (
	InKernel Scope = iota // the few rows that a kernel is working on
	InStage               // the rows that a thread is working on
	Global                // all rows
)

// Slot is memory that values of one shape use in turn. A result may share the slot of an operand
// whose elements it replaces one for one.
type Slot struct {
	ID    int
	Scope Scope
	graph.Shape
	Type graph.Type
	// Halves is HalfBits or HalfPair if the slot holds the results of that op.
	Halves graph.Op
}

// Compile lowers, fuses and schedules a program.
func Compile(p *graph.Program, target Target) (*Plan, error) {
	values, err := lower(p, target)
	if err != nil {
		return nil, err
	}
	plan := &Plan{Program: p}
	plan.Setup, plan.Step = schedule(fuse(values), target)
	plan.allocate()
	return plan, nil
}

// Stages returns Setup followed by Step.
func (p *Plan) Stages() []*Stage { return slices.Concat(p.Setup, p.Step) }

// Local tells whether each row of v needs only the same row of its i-th operand.
func (v *Value) Local(i int) bool {
	across := v.Apart || v.Args[i].Apart || v.Op == graph.Transpose || v.Op == Total || v.Op == Product && i == 1
	return !across && v.Args[i].Rows == v.span()
}

// span is the number of rows that computing v goes through.
func (v *Value) span() int {
	switch {
	case v.Apart:
		return 0
	case v.Op == BlockSum || v.Op == NarrowT:
		return v.Args[0].Rows
	}
	return v.Rows
}

// Granule is how many of so many rows BlockSum adds up. It leaves enough runs to keep threads busy, and few
// enough that Total is quick.
func Granule(rows int) int {
	g := 1
	for g < 16 && 16*g <= rows {
		g *= 2
	}
	return g
}
