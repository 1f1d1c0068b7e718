//go:build !purego

package simd

import "golang.org/x/sys/cpu"

func native() []*Set {
	var sets []*Set
	x := &cpu.X86
	if x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512BW && x.HasAVX512VL && x.HasBMI1 {
		sets = append(sets, withAVX512(portable()))
	}
	if x.HasAVX2 && x.HasFMA && x.HasBMI1 {
		sets = append(sets, withAVX2(portable()))
	}
	for _, s := range sets {
		s.Transpose = transposeVectors
	}
	return sets
}

// transposeVectors leaves to Go the edges that are not whole blocks.
func transposeVectors(c *Call) {
	rows, cols := c.Rows/8*8, c.Cols/Group*Group
	if rows > 0 && cols > 0 {
		transposeBlocks(c)
	}
	transposePart(c, cols, 0, rows)
	if rows < c.Rows {
		transposePart(c, 0, rows, c.Rows)
	}
}
