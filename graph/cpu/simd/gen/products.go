package main

import (
	"fmt"
	"math"
	"math/bits"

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

// lists returns pointers to the parts of Call.Lists.
func (s *isa) lists() (ends, picks, factors Register) {
	part := func(name string) Register { return Load(s.call.Field("Lists").Field(name).Base(), GP64()) }
	return part("Ends"), part("Picks"), part("Factors")
}

// list stores a whole vector of terms for each few bits, and keeps as many as differ. No branch depends on the data.
func (s *isa) list() {
	s.routine("List", func() {
		ends, picks, factors := s.lists()
		changes, n, terms := Load(s.call.Field("Changes").Base(), GP64()), GP64(), s.terms()
		XORQ(n, n)
		repeat("row", s.field("Rows"), func() {
			first, change := s.zero(), GP64()
			MOVQ(changes, change)
			repeat("word", s.field("Cols"), func() {
				for i := 0; i < 8; i += s.lanes / 8 {
					differ := GP64()
					places, signs := terms(Mem{Base: change, Disp: i}, differ)
					VMOVUPS(s.do(VPADDD, first, places), Mem{Base: picks, Index: n, Scale: 4})
					VMOVUPS(signs, Mem{Base: factors, Index: n, Scale: 4})
					VPADDD(s.word(uint32(s.lanes)), first, first)
					POPCNTQ(differ, differ)
					ADDQ(differ, n)
				}
				ADDQ(U8(16), change)
			})
			ADDQ(U8(4), ends)
			MOVL(n.As32(), Mem{Base: ends})
			skip := s.field("Depth")
			SHLQ(U8(4), skip)
			ADDQ(skip, changes)
		})
	})
}

// terms returns the emitter that loads the bits which differ in a part of a Change, and moves their places and
// factors to the front of two vectors. AVX2 has no instruction for that, and looks the places up.
func (s *isa) terms() func(part Mem, differ GPVirtual) (places, factors VecVirtual) {
	if s.lanes == 16 {
		lanes := s.load(s.lanesOf(func(lane int) int { return lane }))
		return func(part Mem, differ GPVirtual) (places, factors VecVirtual) {
			MOVWQZX(part.Offset(8), differ)
			KMOVW(part.Offset(8), K1)
			KMOVW(part, K2)
			places, factors = s.vector(), s.vector()
			VPCOMPRESSD_Z(lanes, K1, places)
			VPCOMPRESSD_Z(s.do(VPBLENDMD, s.word(simd.Plus), s.word(math.MaxUint32), K2), K1, factors)
			return places, factors
		}
	}
	table, zero := GP64(), s.zero()
	LEAQ(s.table(2*256, func(i int) (packed uint32) {
		rest := uint8(i / 2)
		for range 4 + i%2*4 {
			packed = packed>>8 | uint32(bits.TrailingZeros8(rest))<<24
			rest &= rest - 1
		}
		return packed
	}), table)
	return func(part Mem, differ GPVirtual) (places, factors VecVirtual) {
		MOVBQZX(part.Offset(8), differ)
		places = s.do(VPMOVZXBD, Mem{Base: table, Index: differ, Scale: 8})
		come := s.do(VPSLLD, U8(31), s.do(VPSRLVD, places, s.do(VPBROADCASTB, part)))
		return places, s.do(VORPS, s.word(simd.Plus), s.do(VPCMPEQD, zero, come))
	}
}

func (s *isa) sparse() {
	s.addLists("Sparse", func(factor Mem, term Register, totals []VecVirtual) {
		f := s.do(VCVTDQ2PS, s.do(VPSRAD, U8(16), s.do(VBROADCASTSS, factor)))
		for i, total := range totals {
			VFMADD231PS(s.part(term, i), f, total)
		}
	})
	s.addLists("SparseShorts", func(factor Mem, term Register, totals []VecVirtual) {
		sign := s.do(VBROADCASTSS, factor)
		for i, total := range totals {
			VPADDW(s.do(VPMULLW, s.part(term, i), sign), total, total)
		}
	})
}

// addLists keeps a row of the result in registers while it adds the listed rows of B.
func (s *isa) addLists(field string, add func(factor Mem, term Register, totals []VecVirtual)) {
	s.routine(field, func() {
		b, stride, origin, rows := s.start("B"), s.stride("B"), s.start("C"), s.field("Rows")
		ends, picks, factors := s.lists()
		route, term := Load(s.call.Field("Routes").Base(), GP64()), GP64()
		XORQ(term, term)
		variants(s.groups(), s.panel, func(groups int, label string) {
			repeat(label+"_row", rows, func() {
				totals, p, end := make([]VecVirtual, groups*s.vectors()), GP64(), GP64()
				s.fetch(label, groups, stride)
				// A row with no terms that stays where it is needs no work.
				MOVQ(Mem{Base: route}, p)
				MOVL(Mem{Base: ends, Disp: 4}, end.As32())
				CMPQ(term, end)
				JNE(LabelRef(label + "_load"))
				CMPQ(p, Mem{Base: route, Disp: 8})
				JE(LabelRef(label + "_next"))
				Label(label + "_load")
				LEAQ(Mem{Base: origin, Index: p, Scale: 4}, p)
				for i := range totals {
					totals[i] = s.load(s.part(p, i))
				}
				CMPQ(term, end)
				JE(LabelRef(label + "_store"))
				Label(label + "_term")
				MOVL(Mem{Base: picks, Index: term, Scale: 4}, p.As32())
				IMULQ(stride, p)
				ADDQ(b, p)
				add(Mem{Base: factors, Index: term, Scale: 4}, p, totals)
				INCQ(term)
				CMPQ(term, end)
				JNE(LabelRef(label + "_term"))
				Label(label + "_store")
				MOVQ(Mem{Base: route, Disp: 8}, p)
				LEAQ(Mem{Base: origin, Index: p, Scale: 4}, p)
				for i, total := range totals {
					VMOVUPS(total, s.part(p, i))
				}
				Label(label + "_next")
				ADDQ(U8(4), ends)
				ADDQ(U8(16), route)
			})
		})
	})
}

// fetch asks for the next few rows of the part of B that will be wanted after this one.
func (s *isa) fetch(label string, groups int, stride Register) {
	ahead, n, p := address(s.call.Field("Ahead")), s.field("Fetch"), GP64()
	TESTQ(n, n)
	JZ(LabelRef(label + "_fetched"))
	MOVQ(ahead, p)
	LEAQ(Mem{Base: s.mem, Index: p, Scale: 4}, p)
	repeat(label+"_fetch", n, func() {
		for i := range groups {
			PREFETCHT1(Mem{Base: p, Disp: i * groupBytes})
		}
		ADDQ(stride, p)
	})
	SUBQ(s.mem, p)
	SHRQ(U8(2), p)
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
	b, bStride := s.start("B"), s.stride("B")
	repeat(label+"_depth", s.field("Depth"), func() {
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
