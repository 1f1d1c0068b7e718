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

// ShortGroup is how many shorts are packed together.
const ShortGroup = 32

// Shorts tells whether v is a factor that was rounded to shorts.
func (v *Value) Shorts() bool { return v.Op == Narrow || v.Op == NarrowT }

func packed(rows, cols int) graph.Shape {
	return graph.Shape{Rows: rows, Cols: (cols + ShortGroup - 1) / ShortGroup * ShortGroup / 2}
}

// factors are those of a product.
type factors struct{ bits, right *Value }

// shortProduct is bits × b in 16-bit integers.
func (l *lowering) shortProduct(bits, b *Value) *Value {
	if b.Op != graph.Transpose {
		v := l.shortProducts(l.reduction(graph.ColSum, l.each(Abs, b)), factors{bits, b})
		if b.Op != graph.Read {
			l.coarse[v] = factors{bits, b}
		}
		return v
	}
	// The transpose is never formed in floats, and each thread reads only its own rows.
	step, scale := l.step(l.reduction(graph.RowSum, l.each(Abs, b.Args[0])))
	shorts := l.add(Value{Op: NarrowT, Args: []*Value{b.Args[0], scale}, Shape: packed((b.Rows+15)/16*16, b.Cols)})
	sums := l.add(Value{Op: Product, Args: []*Value{bits, shorts}, Shape: packed(bits.Rows, b.Cols)})
	return l.add(Value{Op: Widen, Args: []*Value{sums, l.transpose(step)}, Shape: graph.Shape{Rows: bits.Rows, Cols: b.Cols}})
}

// shortSum adds two products of computed factors before it widens them, or returns nil if x and y are not
// such. No sum of a column's elements is larger than half the sum of their sizes and the size of their
// sum, so if the factors have opposite signs, as in a gradient, one step serves both at no loss.
func (l *lowering) shortSum(x, y *Value) *Value {
	f, g := l.coarse[x], l.coarse[y]
	if f.bits == nil || g.bits == nil || x.Shape != y.Shape {
		return nil
	}
	sum := func(a, b *Value) *Value {
		if a.Shape == b.Shape {
			return l.reduction(graph.ColSum, l.each(graph.Add, a, b))
		}
		return l.each(graph.Add, l.reduction(graph.ColSum, a), l.reduction(graph.ColSum, b))
	}
	twice := l.each(graph.Add, sum(l.each(Abs, f.right), l.each(Abs, g.right)), l.each(Abs, sum(f.right, g.right)))
	return l.shortProducts(l.each(graph.Mul, l.constant(0.5), twice), f, g)
}

// shortProducts adds up products, given the largest sum that each column can have.
func (l *lowering) shortProducts(largest *Value, products ...factors) *Value {
	step, scale := l.step(largest)
	rows := products[0].bits.Rows
	var sums []*Value
	for _, f := range products {
		shorts := l.add(Value{Op: Narrow, Args: []*Value{f.right, scale}, Shape: packed(f.right.Rows, step.Cols)})
		sums = []*Value{l.add(Value{Op: Product, Args: append([]*Value{f.bits, shorts}, sums...), Shape: packed(rows, step.Cols)})}
	}
	return l.add(Value{Op: Widen, Args: append(sums, step), Shape: graph.Shape{Rows: rows, Cols: step.Cols}})
}

// step returns the power of two at which the largest sums fit, and its reciprocal.
func (l *lowering) step(largest *Value) (step, scale *Value) {
	const smallest = 1e-30 // a column of zeros needs a step too
	step = l.each(Binade, l.each(MulAdd, largest, l.constant(2.0/graph.CoarseRange), l.constant(smallest)))
	return step, l.each(graph.Div, l.constant(1), step)
}
