package main

import (
	"fmt"
	"unsafe"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/harmonium/harmonium/graph/cpu/simd"
)

// tile is a part of a row, in half of the registers.
type tile struct {
	*isa
	t      []VecVirtual
	label  string
	offset Register // of its first column, in floats
	left   Register // the groups from there to the end of the row
}

// tiles emits body for the widest tile, and for each half of that down to one group, and covers a row with them.
func (s *isa) tiles(body func(tile)) {
	registers, left, offset := make([]VecVirtual, s.lanes), s.groups(), GP64()
	for i := range registers {
		registers[i] = s.vector()
	}
	XORQ(offset, offset)
	for n := len(registers); n >= s.vectors(); n /= 2 {
		label, groups := fmt.Sprint("tile", n), n/s.vectors()
		Label(label)
		CMPQ(left, U8(groups))
		JL(LabelRef(label + "_past"))
		body(tile{s, registers[:n], label, offset, left})
		ADDQ(U32(groups*group), offset)
		SUBQ(U8(groups), left)
		JMP(LabelRef(label))
		Label(label + "_past")
	}
}

func (s *isa) colSum() {
	s.routine("ColSum", func() {
		stride := s.stride("A")
		s.tiles(func(t tile) {
			each := func(p Register, f func(at Mem, v VecVirtual)) {
				for i, v := range t.t {
					f(s.part(p, i), v)
				}
			}
			start := func(operand string) Register {
				p := s.start(operand)
				LEAQ(Mem{Base: p, Index: t.offset, Scale: 4}, p)
				return p
			}
			each(start("C"), func(at Mem, v VecVirtual) { VMOVUPS(at, v) })
			row := start("A")
			repeat(t.label+"_row", s.field("Rows"), func() {
				each(row, func(at Mem, v VecVirtual) { VADDPS(at, v, v) })
				ADDQ(stride, row)
			})
			each(start("Out"), func(at Mem, v VecVirtual) { VMOVUPS(v, at) })
		})
	})
}

// Where things are in a simd.Step, and in its operands.
const (
	stepSize = int(unsafe.Sizeof(simd.Step{}))
	stepX    = int(unsafe.Offsetof(simd.Step{}.X))
	stepY    = int(unsafe.Offsetof(simd.Step{}.Y))
	ofStride = int(unsafe.Offsetof(simd.Operand{}.Stride))
	ofStep   = int(unsafe.Offsetof(simd.Operand{}.Step))
)

// chain interprets the steps once for each tile. Choosing the code of a step takes less time than the step.
func (s *isa) chain() {
	s.routine("Chain", func() {
		steps := s.call.Field("Steps")
		repeat("row", s.field("Rows"), func() {
			s.tiles(func(t tile) {
				step, left := Load(steps.Base(), GP64()), Load(steps.Len(), GP64())
				JMP(LabelRef(t.label + "_step"))
				Label(t.label + "_next")
				ADDQ(U8(stepSize), step)
				DECQ(left)
				JZ(LabelRef(t.label + "_done"))
				Label(t.label + "_step")
				t.choose(Mem{Base: step})
				Label(t.label + "_done")
			})
			step := Mem{Base: Load(steps.Base(), GP64())}
			repeat("down", Load(steps.Len(), GP64()), func() {
				for _, operand := range []Mem{step.Offset(stepX), step.Offset(stepY)} {
					stride := GP64()
					MOVQ(operand.Offset(ofStride), stride)
					ADDQ(stride, operand)
				}
				ADDQ(U8(stepSize), step.Base)
			})
		})
	})
}

// choose tries the verbs in turn. A branch that is not taken costs far less than one that is.
func (t tile) choose(step Mem) {
	verb := GP64()
	MOVQ(step, verb)
	name := func(v simd.Verb) string { return fmt.Sprint(t.label, "_verb", v) }
	for v := range simd.Verbs {
		CMPQ(verb, U8(v))
		JE(LabelRef(name(v)))
	}
	for v := range simd.Verbs {
		Label(name(v))
		t.verb(v, link{t, name(v), step.Offset(stepX), step.Offset(stepY)})
	}
}

// link is the code of one verb for one size of tile.
type link struct {
	tile
	name string
	x, y Mem
}

func (t tile) verb(verb simd.Verb, l link) {
	// An instruction's middle operand must be a register, and a minimum or maximum with NaN is its first.
	forwards := func(do func(...Op)) { l.withX(func(v VecVirtual, x Op) { do(x, v, v) }) }
	backwards := func(do func(...Op)) { l.withX(func(v VecVirtual, x Op) { do(v, t.operand(x), v) }) }
	mask := func(bits uint32) { l.each(func(_ int, v VecVirtual) { VANDPS(t.word(bits), v, v) }) }
	switch verb {
	case simd.Load:
		l.withX(func(v VecVirtual, x Op) { VMOVUPS(x, v) })
	case simd.LoadBits:
		l.loadBits()
	case simd.LoadShorts:
		l.loadShorts()
	case simd.Store:
		p := l.pointer(l.x, 0)
		l.each(func(i int, v VecVirtual) { VMOVUPS(v, t.part(p, i)) })
	case simd.StoreShorts:
		t.streamOrStore(l.name, l.storeShorts)
	case simd.Fetch:
		l.fetch()
	case simd.Sum:
		l.sum()
	case simd.Add:
		forwards(VADDPS)
	case simd.Sub:
		forwards(VSUBPS)
	case simd.SubFrom:
		backwards(VSUBPS)
	case simd.Mul:
		forwards(VMULPS)
	case simd.Div:
		forwards(VDIVPS)
	case simd.DivInto:
		backwards(VDIVPS)
	case simd.AtLeast:
		backwards(VMAXPS)
	case simd.AtMost:
		backwards(VMINPS)
	case simd.MulAdd:
		l.withXY(VFMADD213PS)
	case simd.MulSub:
		l.withXY(VFNMADD213PS)
	case simd.AddMul:
		l.withXY(VFMADD231PS)
	case simd.SubMul:
		l.withXY(VFNMADD231PS)
	case simd.Abs:
		mask(1<<31 - 1)
	case simd.Binade:
		mask(simd.ExponentBits)
	case simd.Sqrt:
		l.each(func(_ int, v VecVirtual) { VSQRTPS(v, v) })
	}
}

// each emits f for the vectors of the tile, and goes on to the next step.
func (l link) each(f func(i int, v VecVirtual)) {
	for i, v := range l.t {
		f(i, v)
	}
	l.next()
}

func (l link) next() { JMP(LabelRef(l.label + "_next")) }

// pointer locates the tile in an operand with 2^denser numbers to a float.
func (l link) pointer(operand Mem, denser int) Register {
	p, offset := GP64(), GP64()
	MOVQ(operand, p)
	LEAQ(Mem{Base: l.mem, Index: p, Scale: 4}, p)
	if denser == 0 {
		LEAQ(Mem{Base: p, Index: l.offset, Scale: 4}, p)
		return p
	}
	IMUL3Q(U8(4), l.offset, offset)
	SHRQ(U8(denser), offset)
	ADDQ(offset, p)
	return p
}

// either emits body twice: for an operand that goes along the row, and for one that repeats a column.
func (l link) either(operand Mem, label string, body func(label string, vector func(i int) Op)) {
	CMPQ(operand.Offset(ofStep), U8(0))
	JE(LabelRef(label + "_repeated"))
	p := l.pointer(operand, 0)
	body(label+"_along", func(i int) Op { return l.part(p, i) })
	Label(label + "_repeated")
	at := GP64()
	MOVQ(operand, at)
	v := l.load(Mem{Base: l.mem, Index: at, Scale: 4})
	body(label+"_same", func(int) Op { return v })
}

func (l link) withX(f func(v VecVirtual, x Op)) {
	l.either(l.x, l.name, func(_ string, x func(int) Op) { l.each(func(i int, v VecVirtual) { f(v, x(i)) }) })
}

func (l link) withXY(fused func(...Op)) {
	l.either(l.x, l.name, func(label string, x func(int) Op) {
		l.either(l.y, label, func(_ string, y func(int) Op) {
			l.each(func(i int, v VecVirtual) { fused(y(i), l.operand(x(i)), v) })
		})
	})
}

func (l link) fetch() {
	p, stride := l.pointer(l.x, 0), GP64()
	MOVQ(l.x.Offset(ofStride), stride)
	LEAQ(Mem{Base: p, Index: stride, Scale: 8}, p)
	for i := range len(l.t) / l.vectors() {
		PREFETCHT0(Mem{Base: p, Disp: i * groupBytes})
	}
	l.next()
}

// sum keeps a vector of sums in X until the last tile, whose padding it leaves out.
func (l link) sum() {
	p, total := GP64(), l.zero()
	MOVQ(l.x, p)
	LEAQ(Mem{Base: l.mem, Index: p, Scale: 4}, p)
	TESTQ(l.offset, l.offset)
	JZ(LabelRef(l.name + "_first"))
	VMOVUPS(Mem{Base: p}, total)
	Label(l.name + "_first")
	var addUp func(vectors []VecVirtual) VecVirtual
	addUp = func(vectors []VecVirtual) VecVirtual {
		if half := len(vectors) / 2; half > 0 {
			return l.do(VADDPS, addUp(vectors[:half]), addUp(vectors[half:]))
		}
		return vectors[0]
	}
	last := len(l.t) - l.vectors()
	total = addUp(append(l.t[:last:last], total))
	CMPQ(l.left, U8(len(l.t)/l.vectors()))
	JE(LabelRef(l.name + "_last"))
	VMOVUPS(l.do(VADDPS, addUp(l.t[last:]), total), Mem{Base: p})
	l.next()
	Label(l.name + "_last")
	used := l.lastGroup()
	for i, v := range l.t[last:] {
		VADDPS(l.do(VANDPS, l.part(used, i), v), total, total)
	}
	l.spread(VADDPS, total, p)
	l.next()
}

func (l link) loadBits() {
	p, step, places := l.pointer(l.x, 5), l.do(VPBROADCASTD, l.x.Offset(ofStep)), make([]VecVirtual, l.vectors())
	for i := range places {
		places[i] = l.do(VPMULLD, l.lanesOf(func(lane int) int { return i*l.lanes + lane }), step)
	}
	l.each(func(i int, v VecVirtual) {
		own := l.do(VPSRLVD, places[i%l.vectors()], l.do(VPBROADCASTW, Mem{Base: p, Disp: i / l.vectors() * group / 8}))
		VCVTDQ2PS(l.do(VANDPS, l.word(1), own), v)
	})
}

// packed tells where the i-th vector of a tile is in shorts. Only the last tile of a row can have an odd
// number of groups, so each begins with low halves.
func (l link) packed(p Register, i int) (at Mem, high bool) {
	n := l.vectors()
	return l.part(p, i/(2*n)*n+i%n), i/n%2 == 1
}

func (l link) loadShorts() {
	p := l.pointer(l.x, 1)
	l.each(func(i int, v VecVirtual) {
		at, high := l.packed(p, i)
		n := l.load(at)
		if !high {
			VPSLLD(U8(16), n, n)
		}
		VCVTDQ2PS(l.do(VPSRAD, U8(16), n), v)
	})
}

func (l link) storeShorts(store func(v VecVirtual, to Mem)) {
	p := l.pointer(l.x, 1)
	l.each(func(i int, v VecVirtual) {
		if at, high := l.packed(p, i); !high {
			store(l.shorts(v, l.t[(i+l.vectors())%len(l.t)]), at)
		}
	})
}

// shorts rounds two vectors, and packs them into one.
func (s *isa) shorts(low, high VecVirtual) VecVirtual {
	return s.do(VORPS, s.do(VANDPS, s.word(0xffff), s.do(VCVTPS2DQ, low)), s.do(VPSLLD, U8(16), s.do(VCVTPS2DQ, high)))
}

// streamOrStore emits body for each value of Call.Stream. The body must end with a jump.
func (s *isa) streamOrStore(label string, body func(store func(v VecVirtual, to Mem))) {
	CMPB(address(s.call.Field("Stream")), U8(0))
	JE(LabelRef(label + "_cached"))
	body(func(v VecVirtual, to Mem) { VMOVNTPS(v, to) })
	Label(label + "_cached")
	body(func(v VecVirtual, to Mem) { VMOVUPS(v, to) })
}
