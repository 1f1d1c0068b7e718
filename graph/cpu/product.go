package cpu

import (
	"math"
	"math/bits"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/cpu/simd"
	"github.com/harmonium/harmonium/graph/plan"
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
		for _, p := range in.panels {
			c.Cols, c.B = p.cols, right.Down(first).Right(p.first)
			for r := 0; r < rows; r += simd.DenseRows {
				c.Rows = min(simd.DenseRows, rows-r)
				c.Out, c.A, c.C = out.Down(r).Right(p.first), left.Down(r).Right(first), start.Down(r).Right(p.first)
				set.Dense(c)
			}
		}
		start = out
	}
}

func (w *worker) makeRoomForProducts() {
	words := 0
	for _, s := range w.plan.Stages() {
		for _, k := range s.Kernels {
			if v := k[0]; v.Op == plan.Product && v.Args[0].Type == graph.Binary {
				words = max(words, v.Args[0].Words())
			}
		}
	}
	rows := len(w.routes)
	terms := rows*64*max(2, ceilDiv(words, sparseShare)) + simd.ListSlack
	w.changes, w.call.Routes = make([]simd.Change, rows*words), w.routes[:]
	w.call.Lists = simd.Lists{Ends: make([]int32, rows+1), Picks: make([]int32, terms), Factors: make([]int32, terms)}
}

// sparseProduct multiplies bits by adding rows of the right factor. Each row starts from the nearest
// bits whose product is known: all zeros, its own in the previous product, or all ones. What a row
// gets, to the last bit, does not depend on the others in its task.
func (w *worker) sparseProduct(in *instruction) {
	c, depth, words := &w.call, in.Args[0].Cols, in.Args[0].Words()
	rows, out := c.Rows, c.Out
	var result, before simd.Operand
	w.locate(&result, &in.previous[0])
	w.locate(&before, &in.previous[1])
	terms, fromOnes := 0, uint64(0)
	for r := range rows {
		now, changes := c.A.Words(c.Mem, r, depth), w.changes[r*words:][:words]
		w.routes[r] = simd.Route{From: c.C.Down(r).At, To: out.Down(r).At}
		ones, flips := 0, 0
		if in.Previous == nil {
			for i, word := range now {
				changes[i] = simd.Change{Bits: word, Differ: word}
				ones += bits.OnesCount64(word)
			}
			flips = depth
		} else {
			for i, old := range before.Words(c.Mem, r, depth) {
				changes[i] = simd.Change{Bits: now[i], Differ: now[i] ^ old}
				ones, flips = ones+bits.OnesCount64(now[i]), flips+bits.OnesCount64(now[i]^old)
			}
		}
		// The product of all ones must be made too, so it has to save something.
		switch zeros := depth - ones + depth/8 + 2; {
		case flips < min(ones, zeros):
			w.routes[r].From, terms = result.Down(r).At, terms+flips
		case zeros < ones:
			fromOnes, terms = fromOnes|1<<r, terms+depth-ones
			differFrom(changes, math.MaxUint64, depth)
		default:
			terms += ones
			differFrom(changes, 0, depth)
		}
	}
	if fromOnes == 0 {
		w.addLists(in, rows, terms)
		return
	}

	total, changes := w.spare+w.id*w.private, w.changes[rows*words:][:words]
	for i := range changes {
		changes[i].Bits = math.MaxUint64
	}
	differFrom(changes, 0, depth)
	w.routes[rows] = simd.Route{To: total}
	w.addLists(in, rows+1, terms+depth)
	// Each of those rows then has a list of one term.
	c.Rows, c.Fetch = 0, 0
	for ; fromOnes != 0; fromOnes &= fromOnes - 1 {
		at, n := out.Down(bits.TrailingZeros64(fromOnes)).At, c.Rows
		w.routes[n], c.Ends[n+1], c.Picks[n], c.Factors[n] = simd.Route{From: at, To: at}, int32(n+1), 0, simd.Plus
		c.Rows++
	}
	for _, p := range in.panels {
		c.Cols, c.B.At, c.C.At = p.cols, total+p.first, p.first
		in.sparse(c)
	}
}

// differFrom compares the first n bits of a row with a repeated word.
func differFrom(changes []simd.Change, known uint64, n int) {
	for i := range changes {
		changes[i].Differ = changes[i].Bits ^ known
	}
	changes[len(changes)-1].Differ &= math.MaxUint64 >> (-n & 63)
}

// addLists applies the changes of rows rows. It takes the right factor 64 rows by one panel at a time,
// which fits the first-level cache. Terms are added in the same order if it does not.
func (w *worker) addLists(in *instruction, rows, terms int) {
	c, set, words := &w.call, w.backend.set, in.Args[0].Words()
	right, block := c.B, 1
	if terms*sparseShare < rows*in.Args[0].Cols {
		block = words
	} else if terms*4 < rows*in.Args[0].Cols {
		block = 2
	}
	c.Rows, c.Depth = rows, words
	for first := 0; first < words; first += block {
		c.Cols, c.Changes = min(block, words-first), w.changes[first:]
		set.List(c)
		if first > 0 && c.Ends[rows] == 0 {
			continue
		}
		for i, p := range in.panels {
			c.Cols, c.B, c.C.At = p.cols, right.Down(64*first).Right(p.first), p.first
			next := first + (i+1)/len(in.panels)*block
			c.Ahead, c.Fetch = right.Down(64*next).Right(in.panels[(i+1)%len(in.panels)].first).At, 0
			if block < words && in.Previous == nil {
				c.Fetch = ceilDiv(max(min(64*block, in.Args[0].Cols-64*next), 0), rows)
			}
			in.sparse(c)
		}
		for r := range rows {
			w.routes[r].From = w.routes[r].To
		}
	}
}
