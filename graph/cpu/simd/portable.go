package simd

import (
	"math"
	"math/bits"
	"slices"

	"github.com/harmonium/harmonium/graph"
)

// portable returns the plain Go twin of every routine.
func portable() *Set {
	return &Set{
		Name: "go", Panel: 8 * Group, DensePanel: 8 * Group,

		Chain: chain, ColSum: colSum,
		Exp:      through(math.Exp),
		Log:      through(math.Log),
		Sigmoid:  through(sigmoid),
		Softplus: through(func(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }),
		Less:     compare(func(a, b float32) bool { return a < b }),
		Draw:     compare(func(u, x float32) bool { return float64(u) < sigmoid(float64(x)) }),
		RowMax:   rowMax,
		CumSum:   func(c *Call) { scan(c, 0, 1) },
		TailSum:  func(c *Call) { scan(c, c.Cols-1, -1) },
		Uniform:  uniform, Transpose: transpose, Sparse: sparse(addScaled), Dense: dense,

		SparseShorts: sparse(addScaledShorts), NarrowT: narrowT,
	}
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func (c *Call) at(o Operand, r, col int) float32 { return c.Mem[o.At+r*o.Stride+col*o.Step] }

func through(f func(float64) float64) Routine {
	return func(c *Call) {
		for r := range c.Rows {
			out := c.Out.Floats(c.Mem, r, c.Cols)
			for j := range out {
				out[j] = float32(f(float64(c.at(c.A, r, j))))
			}
		}
	}
}

func compare(holds func(a, b float32) bool) Routine {
	return func(c *Call) {
		for r := range c.Rows {
			out := c.Out.Words(c.Mem, r, c.Cols)
			clear(out)
			for j := range c.Cols {
				if holds(c.at(c.A, r, j), c.at(c.B, r, j)) {
					out[j/64] |= 1 << (j % 64)
				}
			}
		}
	}
}

func colSum(c *Call) {
	out := c.Out.Floats(c.Mem, 0, c.Cols)
	copy(out, c.C.Floats(c.Mem, 0, c.Cols))
	for r := range c.Rows {
		addScaled(out, 1, c.A.Floats(c.Mem, r, c.Cols))
	}
}

func rowMax(c *Call) {
	for r := range c.Rows {
		c.Out.Floats(c.Mem, r, 1)[0] = slices.Max(c.A.Floats(c.Mem, r, c.Cols))
	}
}

func scan(c *Call, first, step int) {
	for r := range c.Rows {
		out, total := c.Out.Floats(c.Mem, r, c.Cols), 0.0
		for j := first; 0 <= j && j < c.Cols; j += step {
			total += float64(c.at(c.A, r, j))
			out[j] = float32(total)
		}
	}
}

func uniform(c *Call) {
	seed := uint64(c.Keys[0]) | uint64(c.Keys[1])<<32
	for r := range c.Rows {
		out, counter := c.Out.Floats(c.Mem, r, c.Cols), c.Counter
		counter[1] += uint32(r)
		for block := range (c.Cols + 31) / 32 * 8 {
			counter[0] = uint32(block)
			for i, word := range graph.Philox(counter, seed) {
				if j := block/8*32 + block%8*2 + i/2*16 + i%2; j < c.Cols {
					out[j] = graph.Unit(word)
				}
			}
		}
	}
}

func transpose(c *Call) { transposePart(c, 0, 0, c.Rows) }

// transposePart does the rows from top to bottom, from column left on.
func transposePart(c *Call, left, top, bottom int) {
	for j := left; j < c.Cols; j++ {
		for r, x := range c.A.Floats(c.Mem, j, bottom)[top:] {
			c.Mem[c.Out.At+(top+r)*c.Out.Stride+j] = x
		}
	}
}

func sparse(add func(out []float32, factor float32, x []float32)) Routine {
	return func(c *Call) {
		for r, route := range c.Routes[:c.Rows] {
			out := c.Mem[route.To+c.C.At:][:c.Cols]
			copy(out, c.Mem[route.From+c.C.At:])
			for i, change := range c.Changes[r*c.Pitch:][:c.Depth] {
				for gone, left := range [2]uint64{change.Come, change.Gone} {
					for ; left != 0; left &= left - 1 {
						add(out, float32(1-2*gone), c.B.Floats(c.Mem, 64*i+bits.TrailingZeros64(left), c.Cols))
					}
				}
			}
		}
	}
}

func dense(c *Call) {
	for r := range c.Rows {
		out := c.Out.Floats(c.Mem, r, c.Cols)
		copy(out, c.C.Floats(c.Mem, r, c.Cols))
		for k, factor := range c.A.Floats(c.Mem, r, c.Depth) {
			addScaled(out, factor, c.B.Floats(c.Mem, k, c.Cols))
		}
	}
}

func addScaled(out []float32, factor float32, x []float32) {
	for j, v := range x[:len(out)] {
		out[j] += factor * v
	}
}
