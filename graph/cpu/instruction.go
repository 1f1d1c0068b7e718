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
	cols int // of the widest among the result and a chained op's operands

	// One of these does the work.
	routine simd.Routine
	method  func(*worker, *instruction)
	splat   bool // it fills only the first lane of a single column

	granule     int
	panels      []panel
	sparse, add simd.Routine // for the kind of number that a product holds
	// previous holds the result and the bits of Value.Previous.
	previous [2]reference
}

// reference locates a slot's rows.
type reference struct {
	simd.Operand
	scope plan.Scope
	whole bool // the op reads across rows, and wants row 0 wherever the worker is
}

func (m *machine) reference(v *plan.Value) reference {
	return reference{Operand: m.slots[v.Slot.ID], scope: v.Slot.Scope}
}

func (m *machine) instruction(v *plan.Value, s *plan.Stage) *instruction {
	in := &instruction{Value: v, out: m.reference(v), cols: v.Cols, granule: s.Granule}
	in.out.whole = v.Op == plan.BlockSum
	for i := range in.args {
		in.args[i].scope = plan.Global // a missing operand is the row of zeros
		if i >= len(v.Args) {
			continue
		}
		in.args[i] = m.reference(v.Args[i])
		in.args[i].whole = !v.Local(i)
		if v.Args[i].Rows == 1 {
			in.args[i].Stride = 0
		}
	}
	set := m.backend.set
	switch v.Op {
	case graph.RowSum, plan.RowMax, plan.Narrow:
		in.cols = v.Args[0].Cols
	case plan.Product:
		in.panels, in.sparse, in.add = panels(set.Panel, v.Cols), set.Sparse, set.Add
		if v.Args[0].Type == graph.Real {
			in.panels = panels(set.DensePanel, v.Cols)
		}
		if v.Args[1].Op == plan.Narrow {
			in.sparse, in.add = set.SparseShorts, set.AddShorts
		}
		if p := v.Previous; p != nil {
			in.previous = [2]reference{m.reference(p), m.reference(p.Args[0])}
		}
	case graph.Const, graph.Count, graph.Uniform, graph.Transpose, graph.CumSum, graph.TailSum, plan.Unpack:
		in.splat = v.Cols == 1 && v.Type == graph.Real
	}
	if in.method = method(v); in.method == nil {
		in.routine = routine(set, v.Op)
	}
	return in
}

func routine(s *simd.Set, op graph.Op) simd.Routine {
	return map[graph.Op]simd.Routine{
		plan.Copy: s.Copy, plan.Store: s.Copy, plan.Unpack: s.Unpack,
		graph.Add: s.Add, graph.Sub: s.Sub, graph.Mul: s.Mul, graph.Div: s.Div,
		plan.MulAdd: s.MulAdd, plan.MulSub: s.MulSub, graph.Clamp: s.Clamp,
		graph.Exp: s.Exp, graph.Log: s.Log, graph.Sqrt: s.Sqrt, graph.Sigmoid: s.Sigmoid, graph.Softplus: s.Softplus,
		plan.Abs: s.Abs, plan.Binade: s.Binade, plan.Narrow: s.Narrow, plan.Widen: s.Widen,
		graph.Less: s.Less, plan.Draw: s.Draw,
		graph.RowSum: s.RowSum, plan.RowMax: s.RowMax, graph.CumSum: s.CumSum, graph.TailSum: s.TailSum,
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
		plan.Product: (*worker).denseProduct, graph.GroupMax: (*worker).group, graph.GroupSum: (*worker).group,
	}[v.Op]
}

// execute computes rows rows from the worker's position on.
func (w *worker) execute(in *instruction, rows int) {
	c := &w.call
	c.Rows, c.Cols = rows, in.cols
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
		w.splat(c.Out, rows)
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
