package cpu

import (
	"math"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/cpu/simd"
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
func (w *worker) transposeBits(in *instruction) {
	c := &w.call
	word, shift := w.row/64, w.row%64
	for first := 0; first < c.Cols; first += 64 {
		var block [64]uint64
		for i := range min(64, c.Cols-first) {
			from := c.A.Words(c.Mem, first+i, in.Rows)[word:]
			if block[i] = from[0] >> shift; len(from) > 1 {
				block[i] |= from[1] << (64 - shift)
			}
		}
		transpose64(&block)
		for r := range c.Rows {
			c.Out.Words(c.Mem, r, c.Cols)[first/64] = block[r]
		}
	}
}

// transpose64 swaps the off-diagonal quarters of the block, then those of each quarter, and so on.
func transpose64(block *[64]uint64) {
	low := uint64(1<<32 - 1)
	for size := 32; size > 0; size /= 2 {
		for i := 0; i < 64; i = (i + size + 1) &^ size {
			upper, lower := &block[i&63], &block[(i+size)&63]
			differ := (*upper>>(size&63) ^ *lower) & low
			*upper ^= differ << (size & 63)
			*lower ^= differ
		}
		low ^= low << (size / 2)
	}
}

func (w *worker) group(in *instruction) {
	c := &w.call
	groups := c.B.Floats(c.Mem, 0, c.Cols)
	for first, end := 0, 0; first < c.Cols; first = end {
		end = graph.GroupEnd(groups, first)
		for r := range c.Rows {
			x, out := c.A.Floats(c.Mem, r, end)[first:], c.Out.Floats(c.Mem, r, end)[first:]
			total := x[0]
			if in.Op == graph.GroupMax {
				total = largest(x)
			} else {
				for _, v := range x[1:] {
					total += v
				}
			}
			for j := range out {
				out[j] = total
			}
		}
	}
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

func (w *worker) blockSum(in *instruction) {
	out, from, end := w.call.Out, w.call.A, w.row+w.call.Rows
	for row := w.row; row < end; {
		n := min(end-row, in.granule-row%in.granule)
		w.addRows(out.Down(row/in.granule), from.Down(row-w.row), n, row%in.granule == 0)
		row += n
	}
}

func (w *worker) total(in *instruction) { w.addRows(w.call.Out, w.call.A, in.Args[0].Rows, true) }

// addRows adds n rows, in order, to the one row of out, or to nothing if fresh.
func (w *worker) addRows(out, from simd.Operand, n int, fresh bool) {
	c := &w.call
	out.Stride = 0
	c.Out = out
	if fresh {
		c.Rows, c.A = 1, from
		w.backend.set.Copy(c)
		from, n = from.Down(1), n-1
	}
	if n > 0 {
		c.Rows, c.A, c.B = n, out, from
		w.backend.set.Add(c)
	}
}
