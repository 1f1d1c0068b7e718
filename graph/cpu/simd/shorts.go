package simd

import (
	"math"
	"unsafe"
)

func shorts(floats []float32) []int16 {
	return unsafe.Slice((*int16)(unsafe.Pointer(&floats[0])), 2*len(floats))
}

// short points to the j-th short of row r.
func (c *Call) short(o Operand, r, j int) *int16 {
	return &shorts(c.Mem[o.At+r*o.Stride+j/(2*Group)*Group+j%Group:])[j/Group%2]
}

func toShort(x float32) int16 { return int16(math.RoundToEven(float64(x))) }

func narrowT(c *Call) {
	for r := range c.Rows {
		for j, x := range c.A.Floats(c.Mem, r, c.Cols) {
			*c.short(c.Out, j, r) = toShort(x * c.at(c.B, r, 0))
		}
	}
}

func addScaledShorts(out []float32, factor float32, x []float32) {
	sums, sign := shorts(out), int16(factor)
	for j, v := range shorts(x)[:len(sums)] {
		sums[j] += sign * v
	}
}
