package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func (s *isa) rowwise() {
	s.rowMax()
	s.scan("CumSum", false)
	s.scan("TailSum", true)
}

// lastGroup returns a pointer to a group with all bits set in the columns that a row's last group uses.
func (s *isa) lastGroup() Register {
	spare, p := s.field("Cols"), GP64()
	NEGQ(spare)
	ANDQ(U8(group-1), spare)
	LEAQ(s.table(2*group, func(i int) uint32 { return uint32(i/group) - 1 }), p)
	LEAQ(Mem{Base: p, Index: spare, Scale: 4}, p)
	return p
}

func (s *isa) rowMax() {
	s.routine("RowMax", func() {
		used, least := s.lastGroup(), s.float(math.Inf(-1))
		s.eachRow([]string{"Out", "A"}, func(rows []GPVirtual) {
			top, n := s.load(least), s.groups()
			DECQ(n)
			JZ(LabelRef("last"))
			repeat("group", n, func() {
				for i := range s.vectors() {
					VMAXPS(s.part(rows[1], i), top, top)
				}
				ADDQ(U8(groupBytes), rows[1])
			})
			Label("last")
			for i := range s.vectors() {
				mask := s.load(s.part(used, i))
				VMAXPS(s.do(VORPS, s.do(VANDPS, s.part(rows[1], i), mask), s.do(VANDNPS, least, mask)), top, top)
			}
			s.spread(VMAXPS, top, rows[0])
		})
	})
}

// spread combines the lanes of total by a butterfly, and fills the group at p with the result.
func (s *isa) spread(combine func(...Op), total VecVirtual, p Register) {
	for d := s.lanes / 2; d > 0; d /= 2 {
		combine(s.permute(total, func(lane int) int { return lane ^ d }), total, total)
	}
	for i := range s.vectors() {
		VMOVUPS(total, s.part(p, i))
	}
}

func (s *isa) permute(x VecVirtual, from func(lane int) int) VecVirtual {
	return s.do(VPERMPS, x, s.load(s.lanesOf(from)))
}

// scan emits running sums along a row, from the right if backwards.
func (s *isa) scan(field string, backwards bool) {
	s.routine(field, func() {
		advance, used := groupBytes, s.lastGroup()
		s.eachRow([]string{"Out", "A"}, func(rows []GPVirtual) {
			carry, n := s.zero(), s.groups()
			step := func(masked bool) {
				for i := range s.vectors() {
					if backwards {
						i = s.vectors() - 1 - i
					}
					x := s.load(s.part(rows[1], i))
					if masked {
						VANDPS(s.part(used, i), x, x)
					}
					total := s.scanVector(x, backwards)
					VMOVUPS(s.do(VADDPS, carry, x), s.part(rows[0], i))
					VADDPS(total, carry, carry)
				}
				ADDQ(I8(advance), rows[0])
				ADDQ(I8(advance), rows[1])
			}
			if backwards {
				advance = -groupBytes
				last := s.groups()
				SHLQ(U8(6), last)
				for _, p := range rows {
					LEAQ(Mem{Base: p, Index: last, Scale: 1, Disp: -groupBytes}, p)
				}
				step(true)
				DECQ(n)
				JZ(LabelRef("done"))
			}
			repeat("group", n, func() { step(false) })
			if backwards {
				Label("done")
			}
		})
	})
}

// scanVector turns x into its running sums, and returns its total in every lane.
func (s *isa) scanVector(x VecVirtual, backwards bool) VecVirtual {
	shift, place := VPSLLDQ, func(lane int) int { return lane }
	if backwards {
		shift, place = VPSRLDQ, func(lane int) int { return s.lanes - 1 - lane }
	}
	// Byte shifts stay within four lanes. Past that, each block of d lanes in an odd place adds the
	// last sum of the block before it.
	for _, bytes := range []U8{4, 8} {
		shifted := s.vector()
		shift(bytes, x, shifted)
		VADDPS(shifted, x, x)
	}
	for d := 4; d < s.lanes; d *= 2 {
		before := s.permute(x, func(lane int) int { return place(max(place(lane)/d*d-1, 0)) })
		VADDPS(s.do(VANDPS, s.lanesOf(func(lane int) int { return -(place(lane) / d % 2) }), before), x, x)
	}
	return s.permute(x, func(int) int { return place(s.lanes - 1) })
}
