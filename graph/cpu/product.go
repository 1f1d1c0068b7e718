package cpu

import (
	"math"
	"math/bits"
	"slices"

	"github.com/harmonium/harmonium/graph/cpu/simd"
)

// sparseShare: with fewer than one in so many bits to add, the rows of a task share too few rows of
// the right factor to gain from taking it a block at a time.
const sparseShare = 16

// panel is a run of a product's columns that fits the registers.
type panel struct{ first, cols int }

// panels divides columns as evenly as whole groups allow.
func panels(widest, cols int) []panel {
	groups := ceilDiv(cols, simd.Group)
	out := make([]panel, ceilDiv(cols, widest))
	for i := range out {
		first, end := i*groups/len(out)*simd.Group, (i+1)*groups/len(out)*simd.Group
		out[i] = panel{first, min(end, cols) - first}
	}
	return out
}

// ahead is the distance to the part of the right factor that follows the i-th panel of its rows from first
// to end, or 0 if none does.
func (in *instruction) ahead(i, first, end int) int {
	switch {
	case i+1 < len(in.panels):
		return in.panels[i+1].first - in.panels[i].first
	case end < in.Args[0].Cols:
		return (end-first)*in.args[1].Stride - in.panels[i].first
	}
	return 0
}

// denseBlock is the number of floats of the right factor that stay in the first-level cache, while all
// rows of a task go by.
const denseBlock = 6 << 10

func (w *worker) denseProduct(in *instruction) {
	c, set, depth := &w.call, w.backend.set, in.Args[0].Cols
	rows, out, left, right, start := c.Rows, c.Out, c.A, c.B, c.C
	blocks := ceilDiv(depth, denseBlock/set.DensePanel)
	for block := range blocks {
		first := block * depth / blocks
		c.Depth = (block+1)*depth/blocks - first
		for i, p := range in.panels {
			c.Cols, c.B = p.cols, right.Down(first).Right(p.first)
			next := in.ahead(i, first, first+c.Depth)
			for r := 0; r < rows; r += simd.DenseRows {
				c.Ahead = next + r/simd.DenseRows*simd.Group%set.DensePanel
				c.Rows = min(simd.DenseRows, rows-r)
				c.Out, c.A, c.C = out.Down(r).Right(p.first), left.Down(r).Right(first), start.Down(r).Right(p.first)
				set.Dense(c)
			}
		}
		start = out
	}
}

// allOnes returns a row of n bits.
func allOnes(n int) []uint64 {
	words := slices.Repeat([]uint64{math.MaxUint64}, ceilDiv(n, 64))
	words[len(words)-1] >>= -n & 63
	return words
}

// sparseProduct multiplies bits by adding rows of the right factor. Each row starts from the nearest
// bits whose product is known: all zeros, its own in the previous product, or all ones. What a row
// gets, to the last bit, does not depend on the others in its task.
func (w *worker) sparseProduct(in *instruction) {
	c, depth, words := &w.call, in.Args[0].Cols, len(in.ones)
	rows, out, none := c.Rows, c.Out, simd.Operand{}.Words(c.Mem, 0, depth)
	var result, before simd.Operand
	w.locate(&result, &in.previous[0])
	w.locate(&before, &in.previous[1])
	terms, fromOnes := 0, uint64(0)
	for r := range rows {
		now, route := c.A.Words(c.Mem, r, depth), &w.routes[r]
		route.From, route.To = c.C.Down(r).At, out.Down(r).At
		known, n := none, distance(now, none)
		// The product of all ones must be made too, so it has to save something.
		if zeros := depth - n + depth/8 + 2; zeros < n {
			known, n, fromOnes = in.ones, zeros, fromOnes|1<<r
		}
		if in.Previous != nil {
			old := before.Words(c.Mem, r, depth)
			if flips := distance(now, old); flips < n {
				known, n, fromOnes, route.From = old, flips, fromOnes&^(1<<r), result.Down(r).At
			}
		}
		terms += n
		compare(w.changes[r*words:], now, known)
	}
	if fromOnes == 0 {
		w.applyChanges(in, rows, terms)
		return
	}

	total := w.spare + w.id*w.private
	compare(w.changes[rows*words:], in.ones, none)
	w.routes[rows] = simd.Route{To: total}
	w.applyChanges(in, rows+1, terms+depth)
	c.Rows, c.Depth, c.Pitch, c.Fetch, c.Changes, w.changes[0] = 0, 1, 0, 0, w.changes, simd.Change{Come: 1}
	for ; fromOnes != 0; fromOnes &= fromOnes - 1 {
		at := out.Down(bits.TrailingZeros64(fromOnes)).At
		w.routes[c.Rows] = simd.Route{From: at, To: at}
		c.Rows++
	}
	for _, p := range in.panels {
		c.Cols, c.B.At, c.C.At = p.cols, total+p.first, p.first
		in.sparse(c)
	}
}

func distance(a, b []uint64) (n int) {
	for i, word := range b[:len(a)] {
		n += bits.OnesCount64(a[i] ^ word)
	}
	return n
}

func compare(changes []simd.Change, now, known []uint64) {
	changes = changes[:len(now)]
	for i, old := range known[:len(now)] {
		changes[i] = simd.Change{Come: now[i] &^ old, Gone: old &^ now[i]}
	}
}

// applyChanges takes the right factor 64 or 128 rows by one panel at a time, which fits the first-level
// cache. Terms are added in the same order if it does not.
func (w *worker) applyChanges(in *instruction, rows, terms int) {
	c, depth, words := &w.call, in.Args[0].Cols, len(in.ones)
	right, block := c.B, 1
	if terms*sparseShare < rows*depth {
		block = words
	} else if terms*4 < rows*depth {
		block = 2
	}
	c.Rows, c.Pitch = rows, words
	for first := 0; first < words; first += block {
		c.Depth, c.Changes = min(block, words-first), w.changes[first:]
		for i, p := range in.panels {
			c.Cols, c.B, c.C.At, c.Fetch = p.cols, right.Down(64*first).Right(p.first), p.first, 0
			// The first product of a stage finds its right factor in memory, or with another core.
			if block < words && in.Previous == nil {
				c.Ahead, c.Fetch = in.ahead(i, 64*first, 64*(first+block)), ceilDiv(64*block, rows)
			}
			in.sparse(c)
		}
		if first == 0 && block < words {
			for r := range rows {
				w.routes[r].From = w.routes[r].To
			}
		}
	}
}
