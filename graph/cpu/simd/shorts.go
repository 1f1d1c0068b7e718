package simd

import (
	"math"
	"unsafe"
)

// ExponentBits is the part of a float32 that Binade keeps.
const ExponentBits = 0x7f800000

func shorts(floats []float32) []int16 {
	return unsafe.Slice((*int16)(unsafe.Pointer(&floats[0])), 2*len(floats))
}

// short points to the j-th short of row r.
func (c *Call) short(o Operand, r, j int) *int16 {
	return &shorts(c.Mem[o.At+r*o.Stride+j/(2*Group)*Group+j%Group:])[j/Group%2]
}

func narrow(c *Call) {
	for r := range c.Rows {
		for j := range c.Cols {
			*c.short(c.Out, r, j) = int16(math.RoundToEven(float64(c.at(c.A, r, j) * c.at(c.B, r, j))))
		}
	}
}

func widen(c *Call) {
	for r := range c.Rows {
		out := c.Out.Floats(c.Mem, r, c.Cols)
		for j := range out {
			out[j] = float32(*c.short(c.A, r, j))*c.at(c.B, r, j) + c.at(c.C, r, j)
		}
	}
}

func addShorts(c *Call) {
	for r := range c.Rows {
		out, a, b := shorts(c.Out.Floats(c.Mem, r, c.Cols)), shorts(c.A.Floats(c.Mem, r, c.Cols)), shorts(c.B.Floats(c.Mem, r, c.Cols))
		for j := range out {
			out[j] = a[j] + b[j]
		}
	}
}

func addScaledShorts(out []float32, factor float32, x []float32) {
	sums, sign := shorts(out), int16(factor)
	for j, v := range shorts(x)[:len(sums)] {
		sums[j] += sign * v
	}
}
