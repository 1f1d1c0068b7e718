package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// variants emits body once for each value from 1 to most that n may have, and runs the right one.
func variants(n Register, most int, body func(n int, label string)) {
	for v := most; v >= 1; v-- {
		label := fmt.Sprint("of", v)
		CMPQ(n, U8(v))
		JNE(LabelRef(label + "_not"))
		body(v, label)
		JMP(LabelRef("done"))
		Label(label + "_not")
	}
	Label("done")
}

// sparse keeps a row of the result in registers while it adds the chosen rows of B.
func (s *isa) sparse() {
	s.routine("Sparse", func() {
		out, stride, b, origin, rows := s.start("Out"), s.stride("Out"), s.start("B"), s.start("C"), s.field("Rows")
		sum, term := Load(s.call.Field("Sums").Base(), GP64()), Load(s.call.Field("Terms").Base(), GP64())
		variants(s.groups(), s.panel, func(groups int, label string) {
			repeat(label+"_row", rows, func() {
				totals, p, n := make([]VecVirtual, groups*s.vectors()), GP64(), GP64()
				MOVQ(Mem{Base: sum}, p)
				MOVQ(Mem{Base: sum, Disp: 8}, n)
				LEAQ(Mem{Base: origin, Index: p, Scale: 4}, p)
				for i := range totals {
					totals[i] = s.load(s.part(p, i))
				}
				TESTQ(n, n)
				JZ(LabelRef(label + "_store"))
				repeat(label+"_term", n, func() {
					IMUL3L(U32(groups*groupBytes), Mem{Base: term}, p.As32())
					ADDQ(b, p)
					factor := s.do(VBROADCASTSS, Mem{Base: term, Disp: 4})
					for i, total := range totals {
						VFMADD231PS(s.part(p, i), factor, total)
					}
					ADDQ(U8(8), term)
				})
				Label(label + "_store")
				for i, total := range totals {
					VMOVUPS(total, s.part(out, i))
				}
				ADDQ(stride, out)
				ADDQ(U8(16), sum)
			})
		})
	})
}

// denseRows gives twelve sums in flight, enough to hide the latency of a multiply-add.
func (s *isa) denseRows() int { return 12 / s.vectors() }

// dense keeps a few rows of one group of the result in registers.
func (s *isa) dense() {
	s.routine("Dense", func() {
		variants(s.field("Rows"), s.denseRows(), func(rows int, label string) {
			column, left := GP64(), AllocLocal(8)
			XORQ(column, column)
			MOVQ(s.groups(), left)
			totals := make([]VecVirtual, rows*s.vectors())
			tile := func(operand string, visit func(i int, at Mem)) {
				p, stride := s.start(operand), s.stride(operand)
				ADDQ(column, p)
				for i := range totals {
					visit(i, s.part(p, i%s.vectors()))
					if (i+1)%s.vectors() == 0 {
						ADDQ(stride, p)
					}
				}
			}
			Label(label + "_group")
			tile("C", func(i int, at Mem) { totals[i] = s.load(at) })
			s.denseSums(totals, rows, column, label)
			tile("Out", func(i int, at Mem) { VMOVUPS(totals[i], at) })
			ADDQ(U8(groupBytes), column)
			DECQ(left)
			JNZ(LabelRef(label + "_group"))
		})
	})
}

func (s *isa) denseSums(totals []VecVirtual, rows int, column Register, label string) {
	// Each pointer into A serves three rows.
	a, aStride := []GPVirtual{s.start("A")}, s.stride("A")
	for len(a)*3 < rows {
		p := GP64()
		LEAQ(Mem{Base: a[len(a)-1], Index: aStride, Scale: 2}, p)
		ADDQ(aStride, p)
		a = append(a, p)
	}
	b, bStride := s.start("B"), s.stride("B")
	ADDQ(column, b)
	repeat(label+"_depth", s.field("Depth"), func() {
		right := make([]VecVirtual, s.vectors())
		for i := range right {
			right[i] = s.load(s.part(b, i))
		}
		for r := range rows {
			at := Mem{Base: a[r/3]}
			if r%3 > 0 {
				at.Index, at.Scale = aStride, uint8(r%3)
			}
			factor := s.do(VBROADCASTSS, at)
			for i, v := range right {
				VFMADD231PS(v, factor, totals[r*len(right)+i])
			}
		}
		for _, p := range a {
			ADDQ(U8(4), p)
		}
		ADDQ(bStride, b)
	})
}
