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
	states := make([][4]VecVirtual, vectors)
	for i := range states {
		states[i] = [4]VecVirtual{s.load(block), s.load(row), s.do(VPBROADCASTD, s.counter(2)), s.do(VPBROADCASTD, s.counter(3))}
		VPADDD(s.word(uint32(s.lanes/2)), block, block)
	}
	for round := range graph.PhiloxRounds {
		s.philoxRound(states, round)
	}
	for eight := range slices.Chunk(states, s.vectors()) {
		for word := 0; word < 4; word += 2 {
			for i, c := range eight {
				pairs := s.do(VPSHUFD, U8(0xd8), s.do(VSHUFPS, U8(0x88), c[word+1], c[word]))
				VMOVUPS(s.do(VMULPS, s.float(1.0/(1<<24)), s.do(VCVTDQ2PS, s.do(VPSRLD, U8(8), pairs))), s.part(out, i))
			}
			ADDQ(U8(groupBytes), out)
			DECQ(n)
			JZ(LabelRef("done"))
		}
	}
}

func (s *isa) philoxRound(states [][4]VecVirtual, round int) {
	key := func(i int) VecVirtual { return s.do(VPBROADCASTD, address(s.call.Field("Keys").Index(2*round+i))) }
	// mix returns the high half of product, xor word, xor key.
	mix := func(product, word, key VecVirtual) VecVirtual {
		high := s.do(VPSRLQ, U8(32), product)
		if s.lanes == 16 {
			VPTERNLOGD(U8(0x96), key, word, high)
		} else {
			VPXOR(key, word, word)
			VPXOR(word, high, high)
		}
		return high
	}
	k0, k1 := key(0), key(1)
	for i, c := range states {
		p0, p1 := s.do(VPMULUDQ, s.word(graph.PhiloxMul0), c[0]), s.do(VPMULUDQ, s.word(graph.PhiloxMul1), c[2])
		states[i] = [4]VecVirtual{mix(p1, c[1], k0), p1, mix(p0, c[3], k1), p0}
	}
}
