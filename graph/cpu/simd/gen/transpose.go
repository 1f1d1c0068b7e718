package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// transpose emits the whole blocks of a transpose. A block is 8 rows of one group, so that it writes
// whole cache lines. Memory sets the pace, and wider vectors would gain nothing.
func (s *isa) transpose() {
	s.function("transposeBlocks", func() {
		inStride, outStride, in, out := s.stride("A"), s.stride("Out"), s.start("A"), s.start("Out")
		groups, skip := s.field("Cols"), GP64()
		IMUL3Q(U8(group), inStride, skip)
		SHRQ(U8(4), groups)
		repeat("group", groups, func() {
			from, to, blocks := GP64(), GP64(), s.field("Rows")
			MOVQ(in, from)
			MOVQ(out, to)
			SHRQ(U8(3), blocks)
			repeat("block", blocks, func() {
				p, q := GP64(), GP64()
				MOVQ(from, p)
				for half := range 2 {
					var rows [8]VecVirtual
					for i := range rows {
						rows[i] = s.load(Mem{Base: p})
						PREFETCHT0(Mem{Base: p, Index: skip, Scale: 1}) // the same place in the next group
						ADDQ(inStride, p)
					}
					MOVQ(to, q)
					for _, column := range s.transpose8(rows) {
						VMOVUPS(column, s.part(q, half))
						ADDQ(outStride, q)
					}
				}
				MOVQ(q, to)
				ADDQ(U8(32), from)
			})
			ADDQ(skip, in)
			ADDQ(U8(groupBytes), out)
		})
	})
}

// transpose8 interleaves single floats, then pairs, then halves.
func (s *isa) transpose8(rows [8]VecVirtual) (columns [8]VecVirtual) {
	var pairs, quads [8]VecVirtual
	for i := 0; i < 8; i += 2 {
		pairs[i], pairs[i+1] = s.do(VUNPCKLPS, rows[i+1], rows[i]), s.do(VUNPCKHPS, rows[i+1], rows[i])
	}
	for i := 0; i < 8; i += 2 {
		first := i/4*4 + i%4/2
		quads[i], quads[i+1] = s.do(VUNPCKLPD, pairs[first+2], pairs[first]), s.do(VUNPCKHPD, pairs[first+2], pairs[first])
	}
	for i := range 4 {
		columns[i], columns[i+4] = YMM(), YMM()
		VPERM2F128(U8(0x20), quads[i+4], quads[i], columns[i])
		VPERM2F128(U8(0x31), quads[i+4], quads[i], columns[i+4])
	}
	return columns
}
