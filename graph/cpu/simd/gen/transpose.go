package main

import (
	"fmt"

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
					rows := make([]VecVirtual, 8)
					for i := range rows {
						rows[i] = s.load(Mem{Base: p})
						PREFETCHT0(Mem{Base: p, Index: skip, Scale: 1}) // the same place in the next group
						ADDQ(inStride, p)
					}
					MOVQ(to, q)
					for _, column := range s.square(rows) {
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

// narrowT packs each row with the one a group below it, which leaves half as many to transpose.
func (s *isa) narrowT() {
	s.routine("NarrowT", func() {
		in, factors, out, left := s.start("A"), s.start("B"), s.start("Out"), s.field("Rows")
		inStride, outStride, below := s.stride("A"), s.stride("Out"), GP64()
		IMUL3Q(U8(group), inStride, below)
		Label("rows")
		from, to, squares := GP64(), GP64(), s.groups()
		MOVQ(in, from)
		MOVQ(out, to)
		IMUL3Q(U8(s.vectors()), squares, squares)
		repeat("square", squares, func() {
			p, q := GP64(), GP64()
			MOVQ(from, p)
			for part := range s.vectors() {
				rows, label := make([]VecVirtual, s.lanes), fmt.Sprint("part", part)
				for i := range rows {
					factor := Mem{Base: factors, Disp: (part*s.lanes + i) * groupBytes}
					low, high := s.load(Mem{Base: p}), s.load(Mem{Base: p, Index: below, Scale: 1})
					rows[i] = s.shorts(s.do(VMULPS, factor, low), s.do(VMULPS, factor.Offset(group*groupBytes), high))
					ADDQ(inStride, p)
				}
				columns := s.square(rows)
				MOVQ(to, q)
				s.streamOrStore(label, func(store func(VecVirtual, Mem)) {
					for _, column := range columns {
						store(column, s.part(q, part))
						ADDQ(outStride, q)
					}
					JMP(LabelRef(label))
				})
				Label(label)
			}
			MOVQ(q, to)
			ADDQ(U8(4*s.lanes), from)
		})
		LEAQ(Mem{Base: in, Index: below, Scale: 2}, in)
		ADDQ(U32(2*group*groupBytes), factors)
		ADDQ(U8(groupBytes), out)
		SUBQ(U8(2*group), left)
		JG(LabelRef("rows"))
	})
}

// square transposes as many vectors as each has lanes. It interleaves single floats, then pairs, then fours.
func (s *isa) square(rows []VecVirtual) []VecVirtual {
	pairs, out := make([]VecVirtual, s.lanes), make([]VecVirtual, s.lanes)
	for i := 0; i < s.lanes; i += 2 {
		pairs[i], pairs[i+1] = s.do(VUNPCKLPS, rows[i+1], rows[i]), s.do(VUNPCKHPS, rows[i+1], rows[i])
	}
	for i := 0; i < s.lanes; i += 2 {
		first := i/4*4 + i%4/2
		out[i], out[i+1] = s.do(VUNPCKLPD, pairs[first+2], pairs[first]), s.do(VUNPCKHPD, pairs[first+2], pairs[first])
	}
	fours := func(odd int, a, b VecVirtual) VecVirtual {
		if s.lanes == 16 {
			return s.do(VSHUFF32X4, U8(0x88+0x55*odd), b, a)
		}
		v := s.vector()
		VPERM2F128(U8(0x20+0x11*odd), b, a, v)
		return v
	}
	for d := 4; d < s.lanes; d *= 2 {
		for i := range out {
			if i&d == 0 {
				out[i], out[i+d] = fours(0, out[i], out[i+d]), fours(1, out[i], out[i+d])
			}
		}
	}
	return out
}
