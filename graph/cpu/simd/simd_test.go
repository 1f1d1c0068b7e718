package simd

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

const (
	testRows   = 5
	testStride = 288
	testBlock  = 300 * testStride
)

// newCall returns random operands with NaN in all padding, so that any use of it shows.
func newCall(cols int) *Call {
	r := rand.New(rand.NewPCG(1, uint64(cols)))
	c := &Call{Mem: slices.Repeat([]float32{float32(math.NaN())}, 4*testBlock), Rows: testRows, Cols: cols, Depth: cols, Counter: [4]uint32{0, 7, 8, 9}}
	c.Seed(r.Uint64())
	for i, o := range []*Operand{&c.Out, &c.A, &c.B, &c.C} {
		*o = Operand{At: i * testBlock, Stride: testStride, Step: 1}
		for row := range max(cols, 24) {
			for j := range max(cols, 1) {
				o.Floats(c.Mem, row, cols)[j] = 0.1 + r.Float32()
			}
		}
	}
	return c
}

func TestRoutinesAgreeWithTheirTwins(t *testing.T) {
	twin := reflect.ValueOf(*portable())
	for _, set := range native() {
		for field, value := range reflect.ValueOf(*set).Fields() {
			routine, ok := value.Interface().(Routine)
			if !ok || slices.Contains([]string{"Sparse", "SparseShorts", "Chain", "NarrowT"}, field.Name) {
				continue
			}
			for _, cols := range []int{1, 7, 8, 15, 16, 17, 31, 32, 33, 63, 64, 65, 112, 129, 257} {
				got, want := newCall(cols), newCall(cols)
				switch field.Name {
				case "Dense":
					got.Rows, got.Cols = cols%DenseRows+1, (cols-1)%set.DensePanel+1
				case "Transpose":
					got.Rows = min(cols, 21)
				}
				want.Rows, want.Cols = got.Rows, got.Cols
				routine(got)
				twin.FieldByName(field.Name).Interface().(Routine)(want)
				width := map[string]int{"RowMax": 1}[field.Name]
				if width == 0 {
					width = got.Cols
				}
				if field.Name == "ColSum" {
					got.Rows = 1
				}
				for r := range got.Rows {
					if field.Name == "Less" || field.Name == "Draw" {
						if g, w := got.Out.Words(got.Mem, r, cols), want.Out.Words(want.Mem, r, cols); !slices.Equal(g, w) {
							t.Fatalf("%s %s of %d columns: %x, want %x", set.Name, field.Name, cols, g, w)
						}
						continue
					}
					near(t, set.Name+" "+field.Name, got.Out.Floats(got.Mem, r, width), want.Out.Floats(want.Mem, r, width))
				}
			}
		}
	}
}

func TestSparseProductsAgreeWithTheirTwin(t *testing.T) {
	for _, set := range native() {
		for cols := 3; cols <= set.Panel; cols += Group {
			var results [2]*Call
			for i, s := range []*Set{set, portable()} {
				c, r := newCall(130), rand.New(rand.NewPCG(2, 3))
				for row := range testRows {
					// The first row has no terms.
					c.Changes = append(c.Changes, Change{r.Uint64() * uint64(row), r.Uint64() * uint64(row/2)}, Change{Gone: r.Uint64() * uint64(row)})
					c.Routes = append(c.Routes, Route{From: c.C.Down(row).At, To: c.Out.Down(row).At})
				}
				c.Cols, c.Depth, c.Pitch, c.Fetch, c.C.At = cols, 2, 2, 3, 0
				s.Sparse(c)
				results[i] = c
			}
			for r := range testRows {
				near(t, set.Name, results[0].Out.Floats(results[0].Mem, r, cols), results[1].Out.Floats(results[1].Mem, r, cols))
			}
		}
	}
}

// Each verb comes between a load and a store, with each of its operands repeated or not.
func TestChainsAgreeWithTheirTwin(t *testing.T) {
	for _, set := range native() {
		for _, cols := range []int{2, 16, 17, 48, 49, 129, 240, 257} {
			for variant := range 4 * int(Verbs) {
				verb := Verb(variant / 4)
				var results [2]*Call
				for i, s := range []*Set{set, portable()} {
					c := newCall(cols)
					x, y := c.B, c.C
					if variant&1 > 0 && !slices.Contains([]Verb{Store, LoadBits, LoadShorts, StoreShorts}, verb) {
						x = c.repeated(x)
					}
					if variant&2 > 0 {
						y = c.repeated(y)
					}
					c.Steps = []Step{{Verb: Load, X: c.A}, {verb, x, y}, {Verb: Store, X: c.Out}}
					if verb == Sum {
						c.Steps = append(c.Steps[:2], Step{Verb: Store, X: c.C})
						c.Steps[1].X = c.Out
					}
					s.Chain(c)
					results[i] = c
				}
				width := cmp.Or(map[Verb]int{Sum: 1}[verb], cols)
				for r := range testRows {
					near(t, fmt.Sprint(set.Name, " verb ", verb), results[0].Out.Floats(results[0].Mem, r, width), results[1].Out.Floats(results[1].Mem, r, width))
				}
			}
		}
	}
}

// repeated makes an operand of one column from o.
func (c *Call) repeated(o Operand) Operand {
	for r := range c.Rows {
		row := o.Floats(c.Mem, r, Group)
		copy(row, slices.Repeat(row[:1], Group))
	}
	o.Step = 0
	return o
}

func TestShortsAreTheRoundedProducts(t *testing.T) {
	for _, set := range Sets() {
		for i, cols := range []int{1, 15, 16, 17, 32, 33, 48, 49, 129} {
			c, rows := newCall(cols), 3+8*i
			x, shorts, turned := c.A, c.Out, c.C
			scale := Operand{At: c.B.At, Stride: Group}
			for r := range rows {
				copy(scale.Floats(c.Mem, r, Group), slices.Repeat([]float32{float32(900*r - 29000)}, Group))
				for j := range cols {
					x.Floats(c.Mem, r, cols)[j] = float32(math.Sin(float64(r*cols + j)))
				}
			}
			c.Rows, c.Stream, c.Out, c.B = rows, i%2 == 0, turned, scale
			set.NarrowT(c)
			c.Steps = []Step{{Verb: Load, X: x}, {Verb: Mul, X: scale}, {Verb: StoreShorts, X: shorts}}
			set.Chain(c)
			for r := range rows {
				for j, v := range x.Floats(c.Mem, r, cols) {
					want := toShort(v * c.at(scale, r, 0))
					if got, other := *c.short(shorts, r, j), *c.short(turned, j, r); got != want || other != want {
						t.Fatalf("%s, %d×%d: element %d, %d is %d, and %d transposed, want %d", set.Name, rows, cols, r, j, got, other, want)
					}
				}
			}
		}
	}
}

func near(t *testing.T, what string, got, want []float32) {
	t.Helper()
	for j, w := range want {
		if !(math.Abs(float64(got[j]-w)) <= 2e-6*max(1, math.Abs(float64(w)))) {
			t.Fatalf("%s of %d columns: element %d is %g, want %g", what, len(want), j, got[j], w)
		}
	}
}

func TestLogIsAccurateEverywhere(t *testing.T) {
	for _, s := range native() {
		for x := float32(1e-37); x < 1e38; x *= 1.0137 {
			c := &Call{Mem: slices.Repeat([]float32{x}, Group), Rows: 1, Cols: 1}
			s.Log(c)
			if got, want := float64(c.Mem[0]), math.Log(float64(x)); !(math.Abs(got-want) <= 5e-7*math.Abs(want)) {
				t.Fatalf("%s log(%g) = %g, want %g", s.Name, x, got, want)
			}
		}
	}
}

func TestFunctionsAreAccurateEverywhere(t *testing.T) {
	inf := float32(math.Inf(1))
	x := []float32{-inf, -1e30, -200, -88, 0, 89, 200, 1e30, inf, float32(math.NaN())}
	for v := float32(-80); v < 80; v += 0.0371 {
		x = append(x, v)
	}
	n := Pad(len(x))
	apply := func(f Routine) []float32 {
		c := &Call{Mem: make([]float32, 2*n), Rows: 1, Cols: len(x), Out: Operand{At: n, Step: 1}, A: Operand{Step: 1}}
		copy(c.Mem, x)
		f(c)
		return c.Mem[n:]
	}
	exact := portable()
	for _, s := range native() {
		for name, f := range map[string][2]Routine{"exp": {s.Exp, exact.Exp}, "sigmoid": {s.Sigmoid, exact.Sigmoid}, "softplus": {s.Softplus, exact.Softplus}} {
			got, want := apply(f[0]), apply(f[1])
			for i, v := range x {
				g, w := float64(got[i]), float64(want[i])
				if same := g == w || math.IsNaN(g) && math.IsNaN(w) || math.Abs(g-w) <= 5e-7*w+1e-37; !same {
					t.Errorf("%s %s(%g) = %g, want %g", s.Name, name, v, g, w)
				}
			}
		}
	}
}
