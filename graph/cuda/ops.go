package cuda

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/plan"
)

// value writes the code that computes v, and stores it if another stage reads it.
func (k *kernel) value(v *plan.Value) {
	note := ""
	if v.Label != "" {
		note = "  // " + comment(v.Label)
	}
	switch v.Op {
	case plan.Total:
		k.line("column_sums(%s, %s, %s, %s);%s", k.target(v.Slot), k.pointer(v.Args[0].Slot), k.size(v.Args[0].Rows), k.size(v.Cols), note)
		return
	case plan.HalfBits, plan.HalfPair:
		function := map[graph.Op]string{plan.HalfBits: "store_half_bits", plan.HalfPair: "store_half_pair"}[v.Op]
		k.once(v.Cols, "%s(%s, row, c, %s, %s);", function, k.target(v.Slot), k.size(v.Cols), k.element(v.Args[0]))
		return
	case plan.Store:
		if !k.storing {
			k.line("__syncthreads();  // no thread reads an old state after this")
			k.storing = true
		}
		k.store(v, k.element(v.Args[0]))
		return
	}
	x := v.Args
	switch {
	case v.Op == plan.Product:
		k.product(v, note)
	case v.Op == graph.RowSum || v.Op == plan.RowMax:
		op := map[graph.Op]string{graph.RowSum: "Sum", plan.RowMax: "Max"}[v.Op]
		k.line("%s = reduce<%s, %d>(%s, OF(%s));%s", k.own(v), op, k.share(x[0].Cols), k.size(x[0].Cols), k.element(x[0]), note)
	case v.InMemory:
		op, row := map[graph.Op]string{graph.GroupSum: "Sum", graph.GroupMax: "Max"}[v.Op], "row * "+k.size(v.Cols)
		k.line("__syncthreads();  // the whole row is in memory")
		k.each(v.Cols, "%s = over_group<%s>(%s + %s, %s, c, %s);%s", k.own(v), op, k.pointer(x[0].Slot), row, k.pointer(x[1].Slot), k.size(v.Cols), note)
	case (v.Op == graph.CumSum || v.Op == graph.TailSum) && v.Cols > 1:
		way := map[graph.Op]int{graph.CumSum: 1, graph.TailSum: -1}[v.Op]
		k.line("scan<%d>(%s, %s, OF(%s));%s", way, k.array(v), k.size(v.Cols), k.element(x[0]), note)
	default:
		k.each(v.Cols, "%s = %s;%s", k.own(v), k.expression(v), note)
	}
	if v.Slot.Scope == plan.Global {
		k.store(v, k.own(v))
	}
}

// expression gives an element of the result of an op that needs no other thread.
func (k *kernel) expression(v *plan.Value) string {
	switch v.Op {
	case graph.Const:
		return literal(v.Const)
	case graph.Count:
		return "c + 1"
	case graph.Uniform:
		return fmt.Sprintf("uniform(seed, step, %d, row, c)", v.Stream)
	case graph.Transpose:
		return k.load(v.Args[0], "(u64)c", "row")
	}
	args := make([]any, len(v.Args))
	for i, a := range v.Args {
		args[i] = k.element(a)
	}
	return fmt.Sprintf(map[graph.Op]string{
		plan.Copy: "%s", plan.Unpack: "%s", graph.CumSum: "%s", graph.TailSum: "%s", // of one column
		graph.Add: "%s + %s", graph.Sub: "%s - %s", graph.Mul: "%s * %s", graph.Div: "%s / %s",
		plan.MulAdd: "%s * %s + %s", plan.MulSub: "%[3]s - %[1]s * %[2]s", graph.Clamp: "clamped(%s, %s, %s)",
		graph.Exp: "expf(%s)", graph.Log: "logf(%s)", graph.Sqrt: "sqrtf(%s)", graph.Sigmoid: "sigmoid(%s)", graph.Softplus: "softplus(%s)",
		graph.Less: "%s < %s", plan.Draw: "draw(%s, %s)", plan.And: "%s * %s",
	}[v.Op], args...)
}

// product starts from the previous one if fewer bits have flipped than are set.
func (k *kernel) product(v *plan.Value, note string) {
	left := v.Args[0]
	start, factor := "0", k.element(left)
	if len(v.Args) == 3 {
		start = k.element(v.Args[2])
	}
	if p := v.Previous; p != nil {
		flips, old := fmt.Sprint("flips", len(k.computed)), k.element(p.Args[0])
		k.line("const bool %s = reduce<Sum, %d>(%s, OF(%s * (1 - 2 * %s))) < 0;", flips, k.share(left.Cols), k.size(left.Cols), old, factor)
		start, factor = fmt.Sprintf("%s ? %s : %s", flips, k.element(p), start), fmt.Sprintf("%s - %s * %s", factor, flips, old)
	}
	k.each(v.Cols, "%s = %s;", k.own(v), start)
	k.line("add_rows<%d>(%s, %s, %s, %s, OF(%s));%s", k.share(left.Cols), k.array(v), k.size(left.Cols), k.size(v.Cols), k.pointer(v.Args[1].Slot), factor, note)
}

func (k *kernel) store(v *plan.Value, element string) {
	k.target(v.Slot)
	if v.Type == graph.Binary {
		k.line("store_bits<%d>(%s, row, %s, OF(%s));", k.share(v.Cols), k.pointer(v.Slot), k.size(v.Cols), element)
		return
	}
	k.once(v.Cols, "%s = %s;", k.load(v, "row", "c"), element)
}

// element gives v at this row and column c, repeating its axes of length one.
func (k *kernel) element(v *plan.Value) string {
	if k.computed[v] {
		return k.own(v)
	}
	return k.load(v, "row", "c")
}

// own is the element in this thread's variable.
func (k *kernel) own(v *plan.Value) string {
	if v.Cols == 1 {
		return k.array(v) + "[0]"
	}
	return k.array(v) + "[i]"
}

// load is the element in memory.
func (k *kernel) load(v *plan.Value, row, col string) string {
	if v.Rows == 1 {
		row = "0"
	}
	if v.Cols == 1 {
		col = "0"
	}
	switch {
	case v.Type == graph.Binary:
		return fmt.Sprintf("bit(%s, %s, %s, %s)", k.pointer(v.Slot), row, col, k.size(v.Cols))
	case v.Rows == 1:
		return fmt.Sprintf("%s[%s]", k.pointer(v.Slot), col)
	case v.Cols == 1:
		return fmt.Sprintf("%s[%s]", k.pointer(v.Slot), row)
	}
	return fmt.Sprintf("%s[%s * %s + %s]", k.pointer(v.Slot), row, k.size(v.Cols), col)
}

func literal(f float32) string {
	if f-f != 0 {
		return fmt.Sprintf("__uint_as_float(%#xu)", math.Float32bits(f))
	}
	text := strconv.FormatFloat(float64(f), 'g', -1, 32)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text + "f"
}
