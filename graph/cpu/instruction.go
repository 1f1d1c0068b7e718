package cpu

import (
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/cpu/simd"
	"github.com/harmonium/harmonium/graph/plan"
)

// instruction is a value of the plan, bound to memory and to the code that computes it.
type instruction struct {
	*plan.Value
	out  reference
	args [3]reference
	cols int // see width

	// One of these does the work.
	routine simd.Routine
	method  func(*worker, *instruction)
	splat   bool // it fills only the first lane of a single column

	links  []link // of a chain, which has no value and no operands of its own
	panels []panel
	ones   []uint64     // a row of them, as wide as a product's bits
	sparse simd.Routine // for the kind of number that a product holds
	// previous holds the result and the bits of Value.Previous.
	previous [2]reference
}

// reference locates a slot's rows.
type reference struct {
	simd.Operand
	scope plan.Scope
	whole bool // the op reads across rows, and wants row 0 wherever the worker is
}

// zeros stands for a missing operand.
func zeros() reference { return reference{scope: plan.Global} }

func (m *machine) reference(v *plan.Value) reference {
	r := reference{Operand: m.slots[v.Slot.ID], scope: v.Slot.Scope}
	if v.Rows == 1 {
		r.Stride = 0
	}
	return r
}

// instruction binds one of the [runs] of a kernel.
func (m *machine) instruction(run, kernel plan.Kernel) *instruction {
	v := run[0]
	if verbs(v) != nil {
		return &instruction{cols: width(v), links: m.chain(run, kernel)}
	}
	in := &instruction{Value: v, out: m.reference(v), args: [3]reference{zeros(), zeros(), zeros()}, cols: width(v)}
	in.out.whole = v.Op == plan.BlockSum || v.Op == plan.NarrowT
	for i, a := range v.Args {
		in.args[i] = m.reference(a)
		in.args[i].whole = !v.Local(i)
	}
	set := m.backend.set
	switch v.Op {
	case plan.Product:
		in.panels, in.sparse = panels(set.Panel, v.Cols), set.Sparse
		if v.Args[0].Type == graph.Real {
			in.panels = panels(set.DensePanel, v.Cols)
		}
		if v.Args[1].Shorts() {
			in.sparse = set.SparseShorts
		}
		in.ones = allOnes(v.Args[0].Cols)
		if p := v.Previous; p != nil {
			in.previous = [2]reference{m.reference(p), m.reference(p.Args[0])}
		}
	case graph.Const, graph.Count, graph.Uniform, graph.Transpose, graph.CumSum, graph.TailSum:
		in.splat = v.Cols == 1 && v.Type == graph.Real
	}
	if in.method = method(v); in.method == nil {
		in.routine = routine(set, v.Op)
	}
	return in
}

func routine(s *simd.Set, op graph.Op) simd.Routine {
	return map[graph.Op]simd.Routine{
		graph.Exp: s.Exp, graph.Log: s.Log, graph.Sigmoid: s.Sigmoid, graph.Softplus: s.Softplus,
		graph.Less: s.Less, plan.Draw: s.Draw,
		plan.RowMax: s.RowMax, graph.CumSum: s.CumSum, graph.TailSum: s.TailSum,
	}[op]
}

// method returns the code for an op that is more than one call of a routine, or else nil.
func method(v *plan.Value) func(*worker, *instruction) {
	switch {
	case v.Op == plan.Product && v.Args[0].Type == graph.Binary:
		return (*worker).sparseProduct
	case v.Type == graph.Binary:
		return map[graph.Op]func(*worker, *instruction){
			plan.Copy: (*worker).and, plan.Store: (*worker).and, plan.And: (*worker).and, graph.Transpose: (*worker).transposeBits,
		}[v.Op]
	}
	return map[graph.Op]func(*worker, *instruction){
		graph.Const: (*worker).constant, graph.Count: (*worker).count, graph.Uniform: (*worker).uniform,
		graph.Transpose: (*worker).transpose, plan.BlockSum: (*worker).blockSum, plan.Total: (*worker).total,
		plan.NarrowT: (*worker).narrowT, plan.Product: (*worker).denseProduct, graph.GroupMax: (*worker).group, graph.GroupSum: (*worker).group,
	}[v.Op]
}

// execute computes rows rows from the worker's position on.
func (w *worker) execute(in *instruction, rows int) {
	c := &w.call
	c.Rows, c.Cols = rows, in.cols
	if in.links != nil {
		w.chain(in)
		return
	}
	w.locate(&c.Out, &in.out)
	w.locate(&c.A, &in.args[0])
	w.locate(&c.B, &in.args[1])
	w.locate(&c.C, &in.args[2])
	if in.routine != nil {
		in.routine(c)
	} else {
		in.method(w, in)
	}
	if in.splat {
		for r := range rows {
			w.fill(c.Out.Down(r), w.mem[c.Out.Down(r).At])
		}
	}
}

func (w *worker) locate(o *simd.Operand, r *reference) {
	at := r.At
	switch {
	case r.scope == plan.InKernel:
		at += w.id * w.private
	case r.scope == plan.InStage:
		at += w.id*w.private + (w.row-w.first)*r.Stride
	case !r.whole:
		at += w.row * r.Stride
	}
	o.At, o.Stride, o.Step = at, r.Stride, r.Step
}
