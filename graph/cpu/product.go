package cpu

import (
	"math"
	"math/bits"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/cpu/simd"
	"github.com/harmonium/harmonium/graph/plan"
)

// panel is a run of a right factor's columns, stored on its own so that it stays in the cache while
// all of a task's rows use it. One more row at its end holds the sum of the others.
type panel struct{ first, cols, depth int }

type panelTask struct {
	*instruction
	panel
}

// panels divides a right factor as evenly as whole groups allow.
func panels(set *simd.Set, s graph.Shape) []panel {
	groups := ceilDiv(s.Cols, simd.Group)
	out := make([]panel, ceilDiv(s.Cols, set.Panel))
	for i := range out {
		first, end := i*groups/len(out)*simd.Group, (i+1)*groups/len(out)*simd.Group
		out[i] = panel{first, min(end, s.Cols) - first, s.Rows}
	}
	return out
}

// in locates the panel within a packed slot.
func (p panel) in(packed simd.Operand) simd.Operand {
	return simd.Operand{At: packed.At + p.first*(p.depth+1), Stride: simd.Pad(p.cols), Step: 1}
}

func (w *worker) pack(t panelTask) {
	c, set, to := &w.call, w.backend.set, t.in(t.out.Operand)
	c.Rows, c.Cols, c.Out = t.depth, t.panel.cols, to
	if from := t.args[0].Operand; t.Op == plan.PackT {
		c.A = from.Down(t.first)
		set.Transpose(c)
	} else {
		c.A = from.Right(t.first)
		set.Copy(c)
	}
	w.lists.sums[0] = simd.Sum{Terms: t.depth}
	c.Rows, c.Out, c.B, c.C, c.Sums, c.Terms = 1, to.Down(t.depth), to, simd.Operand{}, w.lists.sums[:], w.lists.every
	set.Sparse(c)
}

func (w *worker) denseProduct(in *instruction) {
	c, set := &w.call, w.backend.set
	rows, out, left, right, addend := c.Rows, c.Out, c.A, c.B, c.C
	for _, p := range in.panels {
		c.Cols, c.Depth, c.B = p.cols, p.depth, p.in(right)
		for r := 0; r < rows; r += set.DenseRows {
			c.Rows = min(set.DenseRows, rows-r)
			c.Out, c.A, c.C = out.Down(r).Right(p.first), left.Down(r), addend.Down(r).Right(p.first)
			set.Dense(c)
		}
	}
}

// lists says which rows of the right factor go into each row of a sparse product.
type lists struct {
	sums  [taskRows]simd.Sum
	terms []simd.Term
	// every has a term for each row. zeros and ones are rows of bits to take differences from.
	every       []simd.Term
	zeros, ones []uint64
}

func newLists(p *plan.Plan) lists {
	depth := 0
	for _, s := range p.Slots {
		if s.Packed {
			depth = max(depth, s.Rows)
		}
	}
	words := ceilDiv(depth, 64)
	l := lists{terms: make([]simd.Term, taskRows*(depth/2+2)), zeros: make([]uint64, words), ones: make([]uint64, words)}
	for i := range depth {
		l.every, l.ones[i/64] = append(l.every, simd.Term{Row: int32(i), Factor: 1}), math.MaxUint64
	}
	return l
}

// sparseProduct multiplies bits by adding rows of the right factor. Each row starts from the nearest
// bits whose product is known: all zeros, all ones, or its own in the previous product.
func (w *worker) sparseProduct(in *instruction) {
	c, l, depth := &w.call, &w.lists, in.Args[0].Cols
	var result, before simd.Operand
	w.locate(&result, &in.previous[0])
	w.locate(&before, &in.previous[1])
	n := 0
	for r := range c.Rows {
		now, from, first := c.A.Words(c.Mem, r, depth), c.C.Down(r).At, n
		known, ones := l.zeros, distance(now, l.zeros)
		if in.Previous != nil && distance(now, before.Words(c.Mem, r, depth)) < min(ones, depth-ones+1) {
			known, from = before.Words(c.Mem, r, depth), result.Down(r).At
		} else if depth-ones+1 < ones {
			known, l.terms[n] = l.ones, simd.Term{Row: int32(depth), Factor: 1}
			n++
		}
		n += differences(l.terms[n:], now, known, depth)
		l.sums[r] = simd.Sum{From: from, Terms: n - first}
	}
	out, right := c.Out, c.B
	c.Sums, c.Terms = l.sums[:], l.terms
	for _, p := range in.panels {
		c.Cols, c.Out, c.B, c.C.At = p.cols, out.Right(p.first), p.in(right), p.first
		w.backend.set.Sparse(c)
	}
}

func distance(a, b []uint64) int {
	n := 0
	for i, word := range a {
		n += bits.OnesCount64(word ^ b[i])
	}
	return n
}

// differences lists the first n bits of now − known that are not zero, and returns how many there are.
func differences(terms []simd.Term, now, known []uint64, n int) int {
	const plusOne = 0x3f800000
	count := 0
	for i, word := range now {
		differ := word ^ known[i]
		if i == len(now)-1 {
			differ &= math.MaxUint64 >> (-n & 63)
		}
		for ; differ != 0; differ &= differ - 1 {
			bit := bits.TrailingZeros64(differ)
			terms[count] = simd.Term{Row: int32(64*i + bit), Factor: math.Float32frombits(plusOne | uint32(^word>>(bit&63))<<31)}
			count++
		}
	}
	return count
}
