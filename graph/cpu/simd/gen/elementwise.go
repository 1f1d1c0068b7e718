package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
	"gonum.org/v1/gonum/mat"
)

func (s *isa) elementwise() {
	each := func(field string, f func(x Op) VecVirtual) {
		s.routine(field, func() {
			s.eachGroup(1, groupBytes, func(out Register, i int, x []Op) { VMOVUPS(f(x[0]), s.part(out, i)) }, nil)
		})
	}
	each("Exp", func(x Op) VecVirtual { return s.do(VMULPS, s.exp(s.clamp(x, s.float(expLow), s.float(expHigh)))...) })
	each("Sigmoid", func(x Op) VecVirtual { return s.do(VDIVPS, s.overSigmoid(x), s.operand(s.float(1))) })
	each("Log", func(x Op) VecVirtual { return s.log(s.load(x)) })
	each("Softplus", s.softplus)
}

// eachGroup calls body for each vector of the first arity operands, and moves along Out by advance
// bytes a group. At the end of a row it calls finish, unless that is nil.
func (s *isa) eachGroup(arity, advance int, body func(out Register, i int, x []Op), finish func(out Register)) {
	names := []string{"Out", "A", "B"}[:arity+1]
	steps := make([]GPVirtual, arity)
	for i := range steps {
		steps[i] = s.field(names[i+1], "Step")
		SHLQ(U8(6), steps[i])
	}
	s.eachRow(names, func(rows []GPVirtual) {
		repeat("group", s.groups(), func() {
			for i := range s.vectors() {
				x := make([]Op, arity)
				for j := range x {
					x[j] = s.part(rows[j+1], i)
				}
				body(rows[0], i, x)
			}
			ADDQ(U8(advance), rows[0])
			for j, step := range steps {
				ADDQ(step, rows[j+1])
			}
		})
		if finish != nil {
			finish(rows[0])
		}
	})
}

// clamp lets NaN through: minimum and maximum then return their first operand.
func (s *isa) clamp(x, low, high Op) VecVirtual {
	return s.do(VMINPS, s.do(VMAXPS, x, s.operand(low)), s.operand(high))
}

// At these arguments exp's power of two is 0 and infinity. Beyond them it would wrap around.
const expLow, expHigh = -88, 88.7

// exp returns two factors of eˣ for x from expLow to expHigh: 2ⁿ and eʳ, where x = n·ln 2 + r.
func (s *isa) exp(x VecVirtual) []Op {
	// Adding 1.5·2²³ rounds to an integer and leaves it in the low bits, here with the exponent's bias.
	magic := s.float(3<<22 + 127)
	biased := s.load(magic)
	VFMADD231PS(s.float(math.Log2E), x, biased)
	n := s.do(VSUBPS, magic, biased)
	high := float64(float32(math.Ln2))
	VFNMADD231PS(s.float(high), n, x)
	VFNMADD231PS(s.float(math.Ln2-high), n, x)
	p := s.polynomial(x, 5, -math.Ln2/2, math.Ln2/2, func(r float64) float64 { return math.Expm1(r) / r })
	VFMADD213PS(s.float(1), x, p)
	return []Op{s.do(VPSLLD, U8(23), biased), p}
}

// overSigmoid returns 1 + e⁻ˣ.
func (s *isa) overSigmoid(x Op) VecVirtual {
	e := s.exp(s.clamp(s.do(VXORPS, x, s.operand(s.word(1<<31))), s.float(expLow), s.float(expHigh)))
	VFMADD213PS(s.float(1), e[0], e[1])
	return e[1].(VecVirtual)
}

// softplus is max(x, 0) + ln(1 + e), where e = exp(−|x|).
func (s *isa) softplus(x Op) VecVirtual {
	e := s.do(VMULPS, s.exp(s.do(VMAXPS, s.do(VORPS, x, s.operand(s.word(1<<31))), s.operand(s.float(expLow))))...)
	p := s.polynomial(e, 9, 0, 1, func(e float64) float64 { return math.Log1p(e) / e })
	VFMADD213PS(s.do(VMAXPS, x, s.zero()), e, p)
	return p
}

// log is n·ln 2 + ln m, where x = 2ⁿ·m and m is within a factor √2 of 1. Anything from 0 up to the least
// normal number gives about −88.
func (s *isa) log(x VecVirtual) VecVirtual {
	n := s.do(VPSRAD, U8(23), s.do(VPSUBD, s.float(math.Sqrt2/2), x))
	r := s.do(VSUBPS, s.float(1), s.do(VPSUBD, s.do(VPSLLD, U8(23), n), x))
	p := s.polynomial(r, 9, math.Sqrt2/2-1, math.Sqrt2-1, func(r float64) float64 { return math.Log1p(r) / r })
	VMULPS(r, p, p)
	VFMADD231PS(s.float(math.Ln2), s.do(VCVTDQ2PS, n), p)
	// x − x is NaN unless x is finite, and then so is the result.
	return s.do(VADDPS, s.do(VSUBPS, x, x), p)
}

// polynomial evaluates at x the polynomial of n terms that meets f at the Chebyshev points of
// [low, high], which is close to the best there is.
func (s *isa) polynomial(x VecVirtual, n int, low, high float64, f func(float64) float64) VecVirtual {
	powers, values := mat.NewDense(n, n, nil), mat.NewVecDense(n, nil)
	for i := range n {
		at := (low+high)/2 + (high-low)/2*math.Cos(math.Pi*(float64(i)+0.5)/float64(n))
		values.SetVec(i, f(at))
		for j := range n {
			powers.Set(i, j, math.Pow(at, float64(j)))
		}
	}
	var coefficients mat.VecDense
	if err := coefficients.SolveVec(powers, values); err != nil {
		panic(err)
	}
	p := s.load(s.float(coefficients.AtVec(n - 1)))
	for j := n - 2; j >= 0; j-- {
		VFMADD213PS(s.float(coefficients.AtVec(j)), x, p)
	}
	return p
}
