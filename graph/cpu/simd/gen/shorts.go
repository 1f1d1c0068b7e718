package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func (s *isa) shorts() {
	s.routine("Narrow", func() {
		s.eachHalf([]string{"Out", "A", "B"}, 0, func(high bool, x []Mem) {
			n := s.do(VCVTPS2DQ, s.do(VMULPS, x[2], s.load(x[1])))
			if high {
				VMOVUPS(s.do(VORPS, x[0], s.do(VPSLLD, U8(16), n)), x[0])
			} else {
				VMOVUPS(s.do(VANDPS, s.word(0xffff), n), x[0])
			}
		})
	})
	s.routine("Widen", func() {
		s.eachHalf([]string{"Out", "A", "B", "C"}, 1, func(high bool, x []Mem) {
			n, sum := s.load(x[1]), s.load(x[3])
			if !high {
				n = s.do(VPSLLD, U8(16), n)
			}
			VFMADD231PS(x[2], s.do(VCVTDQ2PS, s.do(VPSRAD, U8(16), n)), sum)
			VMOVUPS(sum, x[0])
		})
	})
}

// eachHalf calls body for each vector of the operands, none of which repeats a column. The one at index
// packed holds shorts, so each of its groups comes twice: for its low halves, and for its high ones.
func (s *isa) eachHalf(operands []string, packed int, body func(high bool, x []Mem)) {
	s.eachRow(operands, func(rows []GPVirtual) {
		n := s.groups()
		half := func(high bool) {
			for i := range s.vectors() {
				x := make([]Mem, len(rows))
				for j, row := range rows {
					x[j] = s.part(row, i)
				}
				body(high, x)
			}
			for j, row := range rows {
				if high || j != packed {
					ADDQ(U8(groupBytes), row)
				}
			}
		}
		repeat("groups", n, func() {
			half(false)
			DECQ(n)
			JZ(LabelRef("done"))
			half(true)
		})
		Label("done")
	})
}
