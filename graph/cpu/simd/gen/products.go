package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/harmonium/harmonium/graph/cpu/simd"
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

func (s *isa) sparse() {
	s.addRows("Sparse", VADDPS, VSUBPS)
	s.addRows("SparseShorts", VPADDW, VPSUBW)
}

// addRows keeps a row of the result in registers while it adds rows of B. It finds them from the bits, and not
// from a list: on Zen 5, one load of an integer among eight of vectors takes a third off their rate.
func (s *isa) addRows(field string, add, subtract func(...Op)) {
	s.routine(field, func() {
		first, stride, origin := s.start("B"), s.stride("B"), s.start("C")
		route, changes, rows := Load(s.call.Field("Routes").Base(), GP64()), Load(s.call.Field("Changes").Base(), GP64()), s.field("Rows")
		depth, pitch := s.field("Depth"), s.field("Pitch")
		SHLQ(U8(4), pitch)
		variants(s.groups(), s.panel, func(groups int, label string) {
			repeat(label+"_row", rows, func() {
				s.fetch(label, groups, first, stride)
				totals, b, change, words := make([]VecVirtual, groups*s.vectors()), GP64(), GP64(), GP64()
				p := GP64()
				MOVQ(depth, words)
				MOVQ(Mem{Base: route}, p)
				LEAQ(Mem{Base: origin, Index: p, Scale: 4}, p)
				for i := range totals {
					totals[i] = s.load(s.part(p, i))
				}
				MOVQ(first, b)
				MOVQ(changes, change)
				repeat(label+"_word", words, func() {
					for gone, do := range []func(...Op){add, subtract} {
						eachBit(fmt.Sprint(label, "_term", gone), Mem{Base: change, Disp: 8 * gone}, func(bit Register) {
							IMULQ(stride, bit)
							ADDQ(b, bit)
							for i, total := range totals {
								do(s.part(bit, i), total, total)
							}
						})
					}
					IMUL3Q(U8(64), stride, p)
					ADDQ(p, b)
					ADDQ(U8(16), change)
				})
				MOVQ(Mem{Base: route, Disp: 8}, p)
				LEAQ(Mem{Base: origin, Index: p, Scale: 4}, p)
				for i, total := range totals {
					VMOVUPS(total, s.part(p, i))
				}
				ADDQ(U8(16), route)
				ADDQ(pitch, changes)
			})
		})
	})
}

// eachBit emits a loop over the places of the ones in a word.
func eachBit(label string, word Mem, body func(bit Register)) {
	left, bit := GP64(), GP64()
	MOVQ(word, left)
	TESTQ(left, left)
	JZ(LabelRef(label + "_none"))
	Label(label)
	TZCNTQ(left, bit)
	body(bit)
	BLSRQ(left, left)
	JNZ(LabelRef(label))
	Label(label + "_none")
}

// fetch asks for the next few rows of the part of B that will be wanted after this one.
func (s *isa) fetch(label string, groups int, first, stride Register) {
	ahead, n, p := address(s.call.Field("Ahead")), s.field("Fetch"), GP64()
	TESTQ(n, n)
	JZ(LabelRef(label + "_fetched"))
	MOVQ(ahead, p)
	LEAQ(Mem{Base: first, Index: p, Scale: 4}, p)
	repeat(label+"_fetch", n, func() {
		for i := range groups {
			PREFETCHT1(Mem{Base: p, Disp: i * groupBytes})
		}
		ADDQ(stride, p)
	})
	SUBQ(first, p)
	SARQ(U8(2), p)
	MOVQ(p, ahead)
	Label(label + "_fetched")
}

// denseRows rows of denseGroups groups fill the registers, and need fewer loads than multiplications.
const denseRows = simd.DenseRows

func (s *isa) denseGroups() int { return map[int]int{8: 1, 16: 4}[s.lanes] }

// dense keeps a tile of the result in registers.
func (s *isa) dense() {
	s.routine("Dense", func() {
		shape := s.groups()
		DECQ(shape)
		IMUL3Q(U8(denseRows), shape, shape)
		ADDQ(s.field("Rows"), shape)
		variants(shape, denseRows*s.denseGroups(), func(shape int, label string) {
			rows, vectors := (shape-1)%denseRows+1, ((shape-1)/denseRows+1)*s.vectors()
			totals := make([]VecVirtual, rows*vectors)
			tile := func(operand string, visit func(i int, at Mem)) {
				p, stride := s.start(operand), s.stride(operand)
				for i := range totals {
					visit(i, s.part(p, i%vectors))
					if (i+1)%vectors == 0 {
						ADDQ(stride, p)
					}
				}
			}
			tile("C", func(i int, at Mem) { totals[i] = s.load(at) })
			s.denseSums(totals, rows, label)
			tile("Out", func(i int, at Mem) { VMOVUPS(totals[i], at) })
		})
	})
}

func (s *isa) denseSums(totals []VecVirtual, rows int, label string) {
	// Each pointer into A serves three rows.
	a, aStride := []GPVirtual{s.start("A")}, s.stride("A")
	for len(a)*3 < rows {
		p := GP64()
		LEAQ(Mem{Base: a[len(a)-1], Index: aStride, Scale: 2}, p)
		ADDQ(aStride, p)
		a = append(a, p)
	}
	b, bStride, ahead := s.start("B"), s.stride("B"), s.field("Ahead")
	repeat(label+"_depth", s.field("Depth"), func() {
		PREFETCHT1(Mem{Base: b, Index: ahead, Scale: 4})
		right := make([]VecVirtual, len(totals)/rows)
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
