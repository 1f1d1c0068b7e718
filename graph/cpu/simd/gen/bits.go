package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func (s *isa) bits() {
	s.compare("Less", func(x []Op) (VecVirtual, Op) { return s.load(x[0]), x[1] })
	// u < σ(x) is u·(1 + e⁻ˣ) < 1, which needs no division.
	s.compare("Draw", func(x []Op) (VecVirtual, Op) {
		if s.lanes < 16 {
			return s.do(VMULPS, x[0], s.overSigmoid(x[1])), s.float(1)
		}
		// AVX-512 can split a power of two. The odds are then right to 10⁻⁶ wherever 24 random bits could tell.
		const roundDown = U8(9)
		u, power := s.load(x[0]), s.do(VMULPS, x[1], s.float(-math.Log2E))
		odds := s.do(VSCALEFPS, power, s.polynomial(s.do(VREDUCEPS, roundDown, power), 6, 0, 1, math.Exp2))
		VFMADD213PS(u, u, odds)
		return odds, s.float(1)
	})
}

// compare emits a routine that stores a bit for whether one side is less than the other.
func (s *isa) compare(field string, sides func(x []Op) (VecVirtual, Op)) {
	const less = U8(0x11)
	s.routine(field, func() {
		// The last word of a row keeps its low 64 − (−Cols mod 64) bits.
		keep, ones := AllocLocal(8), GP64()
		MOVQ(s.field("Cols"), RCX)
		NEGQ(RCX)
		MOVQ(I32(-1), ones)
		SHRQ(CL, ones)
		MOVQ(ones, keep)
		s.eachGroup(2, group/8, func(out Register, i int, x []Op) {
			left, right := sides(x)
			if s.lanes == 16 {
				mask := K()
				VCMPPS(less, right, left, mask)
				KMOVW(mask, Mem{Base: out})
				return
			}
			mask := GP32()
			VMOVMSKPS(s.do(VCMPPS, less, right, left), mask)
			MOVB(mask.As8(), Mem{Base: out, Disp: i})
		}, func(out Register) {
			word := GP64()
			DECQ(out)
			ANDQ(I8(-8), out)
			MOVQ(keep, word)
			ANDQ(word, Mem{Base: out})
		})
	})
}
