package cpu

import (
	"math"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/cpu/simd"
	"github.com/harmonium/harmonium/graph/plan"
)

// The methods here find their operands in the worker's call.

func (w *worker) constant(in *instruction) { w.mem[w.call.Out.At] = in.Const }

func (w *worker) count(in *instruction) {
	for j := range in.Cols {
		w.mem[w.call.Out.At+j] = float32(j + 1)
	}
}

func (w *worker) uniform(in *instruction) {
	w.call.Counter = w.clock.Counter(in.Stream, w.row, 0)
	w.call.Seed(w.clock.Seed)
	w.backend.set.Uniform(&w.call)
}

// and takes the conjunction of the first operand and the last, which copies if there is only one.
func (w *worker) and(in *instruction) {
	c := &w.call
	if len(in.Args) == 1 {
		c.B = c.A
	}
	for r := range c.Rows {
		out, a, b := c.Out.Words(c.Mem, r, c.Cols), c.A.Words(c.Mem, r, c.Cols), c.B.Words(c.Mem, r, c.Cols)
		for i := range out {
			out[i] = a[i] & b[i]
		}
	}
}

func (w *worker) transpose(*instruction) {
	w.call.A.At += w.row
	w.backend.set.Transpose(&w.call)
}

// transposeBits goes 64×64 bits at a time, which covers the rows of any task.
func (w *worker) transposeBits(*instruction) {
	c := &w.call
	word, shift, mem := w.row/64, w.row%64, simd.Operand{}.Words(c.Mem, 0, len(c.Mem)/2*64)
	straddles := shift+c.Rows > 64
	for first := 0; first < c.Cols; first += 64 {
		var block [64]uint64
		from, stride := c.A.Down(first).At/2+word, c.A.Stride/2
		for i := range block[:min(64, c.Cols-first)] {
			if block[i] = mem[from] >> (shift & 63); straddles {
				block[i] |= mem[from+1] << (-shift & 63)
			}
			from += stride
		}
		transpose64(&block)
		to, stride := c.Out.At/2+first/64, c.Out.Stride/2
		for _, row := range block[:c.Rows] {
			mem[to] = row
			to += stride
		}
	}
}

// transpose64 swaps the off-diagonal quarters of the block, then those of each quarter, and so on.
func transpose64(block *[64]uint64) {
	for i := range 8 {
		swapEight(block, i, 8, 0x00000000ffffffff, 0x0000ffff0000ffff, 0x00ff00ff00ff00ff)
	}
	for i := 0; i < 64; i += 8 {
		swapEight(block, i, 1, 0x0f0f0f0f0f0f0f0f, 0x3333333333333333, 0x5555555555555555)
	}
}

// swapEight does three of those rounds in registers, on eight words that lie size apart.
func swapEight(block *[64]uint64, first, size int, low4, low2, low1 uint64) {
	at := func(i int) *uint64 { return &block[(first+i*size)&63] }
	swap := func(upper, lower uint64, size int, low uint64) (uint64, uint64) {
		differ := (upper>>(size&63) ^ lower) & low
		return upper ^ differ<<(size&63), lower ^ differ
	}
	a, e := swap(*at(0), *at(4), 4*size, low4)
	b, f := swap(*at(1), *at(5), 4*size, low4)
	c, g := swap(*at(2), *at(6), 4*size, low4)
	d, h := swap(*at(3), *at(7), 4*size, low4)
	a, c = swap(a, c, 2*size, low2)
	b, d = swap(b, d, 2*size, low2)
	e, g = swap(e, g, 2*size, low2)
	f, h = swap(f, h, 2*size, low2)
	*at(0), *at(1) = swap(a, b, size, low1)
	*at(2), *at(3) = swap(c, d, size, low1)
	*at(4), *at(5) = swap(e, f, size, low1)
	*at(6), *at(7) = swap(g, h, size, low1)
}

func (w *worker) group(in *instruction) {
	c := &w.call
	groups := c.B.Floats(c.Mem, 0, c.Cols)
	for r := range c.Rows { // which is all that a group of one column needs
		copy(c.Out.Floats(c.Mem, r, c.Cols), c.A.Floats(c.Mem, r, c.Cols))
	}
	reduce := sum
	if in.Op == graph.GroupMax {
		reduce = largest
	}
	for first, end := 0, 0; first < c.Cols; first = end {
		if end = graph.GroupEnd(groups, first); end == first+1 {
			continue
		}
		for r := range c.Rows {
			x := c.Out.Right(first).Floats(c.Mem, r, end-first)
			total := reduce(x)
			for j := range x {
				x[j] = total
			}
		}
	}
}

func sum(x []float32) (total float32) {
	for _, v := range x {
		total += v
	}
	return total
}

// largest compares floats as integers, which takes no branch. Those below zero are first put in order.
func largest(x []float32) float32 {
	order := func(bits int32) int32 { return bits ^ bits>>31&math.MaxInt32 }
	top := int32(math.MinInt32)
	for _, v := range x {
		top = max(top, order(int32(math.Float32bits(v))))
	}
	return math.Float32frombits(uint32(order(top)))
}

func (w *worker) narrowT(*instruction) {
	w.call.Out.At += w.row / 2
	w.backend.set.NarrowT(&w.call)
}

func (w *worker) blockSum(in *instruction) {
	c, granule := &w.call, plan.Granule(in.Args[0].Rows)
	out, end := c.Out, w.row+c.Rows
	for row := w.row; row < end; row += c.Rows {
		c.Rows, c.Out, c.C = min(end-row, granule-row%granule), out.Down(row/granule), simd.Operand{}
		if row%granule > 0 {
			c.C = c.Out
		}
		w.backend.set.ColSum(c)
		c.A = c.A.Down(c.Rows)
	}
}

func (w *worker) total(in *instruction) {
	w.call.Rows = in.Args[0].Rows
	w.backend.set.ColSum(&w.call)
}
