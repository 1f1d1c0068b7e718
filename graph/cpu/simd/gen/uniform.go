package main

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/harmonium/harmonium/graph"
)

// uniform emits Philox for as many vectors of blocks as the registers hold, as one alone would wait for its multiplications.
// Each word sits in the low half of a 64-bit lane, where those want it; the high halves are ignored.
func (s *isa) uniform() {
	s.routine("Uniform", func() {
		row, block := s.do(VPBROADCASTD, s.counter(1)), s.vector()
		s.eachRow([]string{"Out"}, func(rows []GPVirtual) {
			out, n := rows[0], s.groups()
			VMOVUPS(s.lanesOf(func(lane int) int { return lane / 2 }), block)
			Label("groups")
			if s.lanes == 16 { // the end of a row may need only one of the four
				CMPQ(n, U8(2))
				JG(LabelRef("many"))
				s.philox(1, row, block, out, n)
				Label("many")
			}
			s.philox(s.lanes/4, row, block, out, n)
			JMP(LabelRef("groups"))
			Label("done")
			VPADDD(s.word(1), row, row)
		})
	})
}

func (s *isa) counter(i int) Mem { return address(s.call.Field("Counter").Index(i)) }

// philox stores the numbers of so many vectors of blocks, and jumps to "done" after n groups.
func (s *isa) philox(vectors int, row, block VecVirtual, out, n Register) {
	states, c2, c3 := make([][4]VecVirtual, vectors), s.do(VPBROADCASTD, s.counter(2)), s.do(VPBROADCASTD, s.counter(3))
	for i := range states {
		states[i] = [4]VecVirtual{s.load(block), row, c2, c3}
		VPADDD(s.word(uint32(s.lanes/2)), block, block)
	}
	for round := range graph.PhiloxRounds {
		s.philoxRound(states, round)
	}
	for eight := range slices.Chunk(states, s.vectors()) {
		for word := 0; word < 4; word += 2 {
			for i, c := range eight {
				pairs := s.interleave(c[word], c[word+1])
				VMOVUPS(s.do(VMULPS, s.float(1.0/(1<<24)), s.do(VCVTDQ2PS, s.do(VPSRLD, U8(8), pairs))), s.part(out, i))
			}
			ADDQ(U8(groupBytes), out)
			DECQ(n)
			JZ(LabelRef("done"))
		}
	}
}

// interleave takes the even lanes of a and b in turn, and may overwrite a.
func (s *isa) interleave(a, b VecVirtual) VecVirtual {
	if s.lanes < 16 {
		return s.do(VPSHUFD, U8(0xd8), s.do(VSHUFPS, U8(0x88), b, a))
	}
	VPERMT2D(b, s.load(s.lanesOf(func(lane int) int { return lane&^1 + lane%2*s.lanes })), a)
	return a
}

// philoxRound does only once what the states have in common, which is much in the first two rounds.
func (s *isa) philoxRound(states [][4]VecVirtual, round int) {
	before := slices.Clone(states)
	for half, factor := range []uint32{graph.PhiloxMul1, graph.PhiloxMul0} {
		key := s.do(VPBROADCASTD, address(s.call.Field("Keys").Index(2*round+half)))
		products, mixed := map[VecVirtual]VecVirtual{}, map[[2]VecVirtual]VecVirtual{}
		for i, c := range before {
			x, word := c[2-2*half], c[1+2*half]
			if products[x] == nil {
				products[x] = s.do(VPMULUDQ, s.word(factor), x)
			}
			if mixed[[2]VecVirtual{x, word}] == nil {
				mixed[[2]VecVirtual{x, word}] = s.xor(s.do(VPSRLQ, U8(32), products[x]), word, key)
			}
			states[i][2*half], states[i][2*half+1] = mixed[[2]VecVirtual{x, word}], products[x]
		}
	}
}

// xor overwrites a.
func (s *isa) xor(a, b, c VecVirtual) VecVirtual {
	if s.lanes == 16 {
		VPTERNLOGD(U8(0x96), c, b, a)
	} else {
		VPXOR(s.do(VXORPS, b, c), a, a)
	}
	return a
}
