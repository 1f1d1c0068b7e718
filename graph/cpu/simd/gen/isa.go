package main

import (
	"fmt"
	"math"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/harmonium/harmonium/graph/cpu/simd"
)

const (
	group      = simd.Group
	groupBytes = 4 * group
)

// isa emits code for one instruction set. As in Go's assembler, an instruction's result comes last.
type isa struct {
	name  string
	lanes int // floats in a vector
	panel int // groups that the sparse product keeps in registers

	routines []string
	tables   map[string]Mem
	held     []func() // load the constants that the routine keeps in registers
	inVector map[uint32]VecVirtual
	call     gotypes.Component // the routine's *Call
	mem      Register          // the address of Call.Mem[0]
}

func (s *isa) symbol(field string) string { return strings.ToLower(field[:1]) + field[1:] + s.name }

// routine emits the function for one field of simd.Set.
func (s *isa) routine(field string, body func()) {
	s.routines = append(s.routines, field)
	s.function(s.symbol(field), body)
}

func (s *isa) function(name string, body func()) {
	TEXT(name, NOSPLIT, "func(c *Call)")
	Pragma("noescape")
	s.call = Dereference(Param("c"))
	s.mem = Load(s.call.Field("Mem").Base(), GP64())
	s.held, s.inVector = nil, map[uint32]VecVirtual{}
	// Which constants the body needs is known only after it, so that is where they are loaded.
	JMP(LabelRef("constants"))
	Label("body")
	body()
	VZEROUPPER()
	RET()
	Label("constants")
	for _, load := range s.held {
		load()
	}
	JMP(LabelRef("body"))
}

// vectors is how many make a group.
func (s *isa) vectors() int { return group / s.lanes }

func (s *isa) vector() VecVirtual {
	if s.lanes == 16 {
		return ZMM()
	}
	return YMM()
}

// do emits an instruction into a new vector.
func (s *isa) do(instruction func(...Op), operands ...Op) VecVirtual {
	v := s.vector()
	instruction(append(operands, v)...)
	return v
}

func (s *isa) load(from Op) VecVirtual { return s.do(VMOVUPS, from) }

func (s *isa) zero() VecVirtual {
	v := s.vector()
	VXORPS(v, v, v)
	return v
}

// operand is load for a value that is only read.
func (s *isa) operand(from Op) Op {
	if IsMem(from) {
		return s.load(from)
	}
	return from
}

// part addresses the i-th vector from p.
func (s *isa) part(p Register, i int) Mem { return Mem{Base: p, Disp: 4 * s.lanes * i} }

// table returns a constant of n words.
func (s *isa) table(n int, word func(i int) uint32) Mem {
	words := make([]uint32, n)
	for i := range words {
		words[i] = word(i)
	}
	key := fmt.Sprint(words)
	if _, ok := s.tables[key]; !ok {
		if s.tables == nil {
			s.tables = map[string]Mem{}
		}
		s.tables[key] = GLOBL(fmt.Sprintf("table%s_%d", s.name, len(s.tables)), RODATA|NOPTR)
		for i := 0; i < n; i += 2 {
			DATA(4*i, U64(uint64(words[i])|uint64(words[i+1])<<32))
		}
	}
	return s.tables[key]
}

func (s *isa) lanesOf(word func(lane int) int) Mem {
	return s.table(s.lanes, func(i int) uint32 { return uint32(word(i)) })
}

// word returns a constant, which must not be written to. Only AVX-512 has the registers to hold them all.
func (s *isa) word(w uint32) Op {
	table := s.lanesOf(func(int) int { return int(w) })
	if s.lanes < 16 {
		return table
	}
	if s.inVector[w] == nil {
		v := s.vector()
		s.inVector[w], s.held = v, append(s.held, func() { VMOVUPS(table, v) })
	}
	return s.inVector[w]
}

func (s *isa) float(f float64) Op { return s.word(math.Float32bits(float32(f))) }

// field loads an integer of the Call, such as "A", "Stride".
func (s *isa) field(path ...string) GPVirtual {
	c, r := s.call, GP64()
	for _, name := range path {
		c = c.Field(name)
	}
	Load(c, r)
	return r
}

// address locates a part of the Call.
func address(c gotypes.Component) Mem {
	basic, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

// start returns a pointer to an operand's first element.
func (s *isa) start(operand string) GPVirtual {
	p := s.field(operand, "At")
	LEAQ(Mem{Base: s.mem, Index: p, Scale: 4}, p)
	return p
}

// stride returns an operand's stride in bytes.
func (s *isa) stride(operand string) GPVirtual {
	r := s.field(operand, "Stride")
	SHLQ(U8(2), r)
	return r
}

// groups returns the number of groups in a row.
func (s *isa) groups() GPVirtual {
	n := s.field("Cols")
	ADDQ(U8(group-1), n)
	SHRQ(U8(4), n)
	return n
}

// repeat emits a loop that counts n, which is at least 1, down to zero.
func repeat(label string, n Register, body func()) {
	Label(label)
	body()
	DECQ(n)
	JNZ(LabelRef(label))
}

// eachRow runs body with a pointer to the row of each operand, which it may move.
func (s *isa) eachRow(operands []string, body func(rows []GPVirtual)) {
	starts := make([]Mem, len(operands))
	for i, name := range operands {
		starts[i] = AllocLocal(8)
		MOVQ(s.start(name), starts[i])
	}
	repeat("row", s.field("Rows"), func() {
		rows := make([]GPVirtual, len(operands))
		for i, name := range operands {
			rows[i] = GP64()
			MOVQ(starts[i], rows[i])
			ADDQ(s.stride(name), starts[i])
		}
		body(rows)
	})
}
