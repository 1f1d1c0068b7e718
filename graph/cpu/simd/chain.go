package simd

import "math"

// Step is one operation of a chain on t, a tile of a row that stays in registers from step to step.
type Step struct {
	Verb Verb
	X, Y Operand
}

// Verb says what a step does.
type Verb int

// The most common come first.
const (
	Load       Verb = iota // t = X
	Store                  // X = t
	Mul                    // t·X
	MulAdd                 // t·X + Y
	Sub                    // t − X
	Add                    // t + X
	AddMul                 // t + X·Y
	SubMul                 // t − X·Y
	Fetch                  // brings X, two rows further down, into the cache
	Sum                    // X, a single column, becomes the sum of the row
	LoadShorts             // t = X, which is shorts
	Abs
	StoreShorts // X = t, rounded to shorts
	SubFrom     // X − t
	AtLeast     // max(t, X)
	AtMost      // min(t, X)
	LoadBits    // t = X, which is bits
	MulSub      // Y − t·X
	Div         // t / X
	DivInto     // X / t
	Sqrt
	Binade // t, rounded down to a power of two
	Verbs  // their number
)

// ExponentBits is the part of a float32 that Binade keeps.
const ExponentBits = 0x7f800000

func chain(c *Call) {
	var tile [16 * Group]float32
	for r := range c.Rows {
		for first := 0; first < c.Cols; first += len(tile) {
			for i := range c.Steps {
				c.step(&c.Steps[i], tile[:min(len(tile), c.Cols-first)], r, first)
			}
		}
	}
}

// step works on the tile t, which begins at column first of row r.
func (c *Call) step(s *Step, t []float32, r, first int) {
	switch s.Verb {
	case Fetch:
	case Store:
		copy(c.Mem[s.X.Down(r).At+first:], t)
	case Sum:
		out, total := &c.Mem[s.X.Down(r).At], 0.0
		if first > 0 {
			total = float64(*out)
		}
		for _, v := range t {
			total += float64(v)
		}
		*out = float32(total)
	case StoreShorts:
		for j, v := range t {
			*c.short(s.X, r, first+j) = toShort(v)
		}
	case LoadShorts:
		for j := range t {
			t[j] = float32(*c.short(s.X, r, first+j))
		}
	case LoadBits:
		words := s.X.Words(c.Mem, r, c.Cols)
		for j := range t {
			t[j] = float32(words[(first+j)/64] >> ((first + j) % 64) & 1)
		}
	default:
		x, y := c.Mem[s.X.Down(r).Right(first).At:], c.Mem[s.Y.Down(r).Right(first).At:]
		for j, v := range t {
			t[j] = s.Verb.apply(v, x[j*s.X.Step], y[j*s.Y.Step])
		}
	}
}

func (v Verb) apply(t, x, y float32) float32 {
	switch v {
	case Add:
		return t + x
	case Sub:
		return t - x
	case SubFrom:
		return x - t
	case Mul:
		return t * x
	case Div:
		return t / x
	case DivInto:
		return x / t
	case AtLeast:
		return max(t, x)
	case AtMost:
		return min(t, x)
	case MulAdd:
		return t*x + y
	case MulSub:
		return y - t*x
	case AddMul:
		return t + x*y
	case SubMul:
		return t - x*y
	case Abs:
		return float32(math.Abs(float64(t)))
	case Binade:
		return math.Float32frombits(math.Float32bits(t) & ExponentBits)
	case Sqrt:
		return float32(math.Sqrt(float64(t)))
	}
	return x
}
