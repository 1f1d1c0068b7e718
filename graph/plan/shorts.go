package plan

import "github.com/harmonium/harmonium/graph"

// computedDepth is the most rows of a right factor that is not a leaf. Its elements, such as saturated
// probabilities, are often equal, and then their rounding errors add up.
const computedDepth = 128

// repaysShorts tells whether a product saves more by halving its right factor than rounding that costs.
func repaysShorts(a, b *Value) bool {
	depth := computedDepth
	if b.Op == graph.Read || b.Op == graph.Transpose && b.Args[0].Op == graph.Read {
		depth = graph.CoarseDepth
	}
	return a.Type == graph.Binary && a.Rows >= 16 && a.Cols <= depth && b.Cols > 64 && int64(a.Rows)*int64(a.Cols)*int64(b.Cols) >= 1<<21
}

// shortProduct is bits × b in 16-bit integers.
func (l *lowering) shortProduct(bits, b *Value) *Value {
	var sizes *Value
	if b.Op == graph.Transpose { // which then need not be kept as floats
		sizes = l.transpose(l.reduction(graph.RowSum, l.each(Abs, b.Args[0])))
	} else {
		sizes = l.reduction(graph.ColSum, l.each(Abs, b))
	}
	const smallest = 1e-30 // a column of zeros needs a step too
	step := l.each(Binade, l.each(MulAdd, sizes, l.constant(2.0/graph.CoarseRange), l.constant(smallest)))
	packed := (b.Cols + 31) / 32 * 16
	shorts := l.add(Value{Op: Narrow, Args: []*Value{b, l.each(graph.Div, l.constant(1), step)}, Shape: graph.Shape{Rows: b.Rows, Cols: packed}})
	sums := l.add(Value{Op: Product, Args: []*Value{bits, shorts}, Shape: graph.Shape{Rows: bits.Rows, Cols: packed}})
	return l.add(Value{Op: Widen, Args: []*Value{sums, step}, Shape: graph.Shape{Rows: bits.Rows, Cols: b.Cols}})
}
