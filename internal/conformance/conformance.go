// Package conformance is the test suite that every back end must pass: it runs a table of programs
// at awkward sizes there and on the reference back end, and compares every state. Only tests use it.
package conformance

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/reference"
)

// Case builds a program for one size. It gives its states their values.
type Case struct {
	Name  string
	Build func(r *rand.Rand, s Size) *graph.Program
}

// Size is the dimensions of a case: a batch of Rows rows with Cols columns, and a layer of Units units.
type Size struct{ Rows, Cols, Units int }

// Sizes lie around the widths of vectors, words, panels and tasks.
func Sizes() []Size {
	sizes := []Size{{1, 1, 1}, {3, 1, 2}, {1, 17, 1}, {2, 7, 33}, {7, 16, 15}, {13, 65, 31}, {33, 63, 129}, {67, 130, 49}, {5, 257, 113}}
	if testing.Short() {
		return []Size{sizes[0], sizes[5]}
	}
	return sizes
}

const (
	steps = 2
	// tolerance is relative to the largest element of a state, or to 1 if that is more.
	tolerance = 2e-5
)

// Cases lists the single ops, and then the product's own programs.
func Cases() []Case { return append(ops(), programs()...) }

// Run compares the back ends with the reference.
func Run(t *testing.T, backends ...graph.Backend) {
	for _, c := range Cases() {
		for _, size := range Sizes() {
			t.Run(fmt.Sprint(c.Name, size), func(t *testing.T) { c.Compare(t, size, backends...) })
		}
	}
}

// Compare checks one case at one size.
func (c Case) Compare(t *testing.T, size Size, backends ...graph.Backend) {
	want := c.States(t, reference.Backend{}, size)
	for _, b := range backends {
		for name, got := range c.States(t, b, size) {
			Near(t, b.Name()+": "+name, got, want[name], tolerance)
		}
	}
}

// States runs the case for a few steps on random inputs, and returns the states that it updates.
func (c Case) States(t testing.TB, b graph.Backend, size Size) map[string]graph.Matrix {
	r := rand.New(rand.NewPCG(1, 2))
	p := c.Build(r, size)
	return Execute(t, b, p, steps, Feed(r, p, steps))
}

// Feed returns random inputs: bits of every density, and floats whose columns sum to less than 1.
func Feed(r *rand.Rand, p *graph.Program, steps int) graph.Feed {
	feed := p.NewFeed(steps)
	for _, l := range p.Leaves() {
		if m := feed[l.Name]; l.Input && l.Type == graph.Binary {
			m.CopyFrom(Bits(r, m.Shape))
		} else if l.Input {
			for i := range m.Floats {
				m.Floats[i] = r.Float32() / float32(l.Rows)
			}
		}
	}
	return feed
}

// Execute runs a program, and returns the states that it updates.
func Execute(t testing.TB, b graph.Backend, p *graph.Program, steps int, feed graph.Feed) map[string]graph.Matrix {
	t.Helper()
	m, err := b.Compile(p)
	Must(t, err)
	defer m.Close()
	Must(t, m.Run(graph.Clock{Seed: 0x0123456789abcdef, Step: 1<<32 - 1}, steps, feed))
	states := map[string]graph.Matrix{}
	for _, l := range p.Leaves() {
		if l.Next != nil {
			states[l.Name] = graph.NewMatrix(l.Shape, l.Type)
			Must(t, m.Get(l.Name, states[l.Name]))
		}
	}
	return states
}

// Near fails unless the matrices agree to within tolerance times their scale. NaN agrees with nothing.
func Near(t testing.TB, what string, got, want graph.Matrix, tolerance float64) {
	t.Helper()
	if got.Shape != want.Shape {
		t.Fatalf("%s is %v, want %v", what, got.Shape, want.Shape)
	}
	scale := 1.0
	for _, v := range want.Floats {
		scale = max(scale, math.Abs(float64(v)))
	}
	for r := range want.Rows {
		for c := range want.Cols {
			if g, w := got.At(r, c), want.At(r, c); !(math.Abs(float64(g-w)) <= tolerance*scale) {
				t.Fatalf("%s[%d, %d] = %g, want %g", what, r, c, g, w)
			}
		}
	}
}

// Must fails on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Normal returns normal numbers with that deviation.
func Normal(r *rand.Rand, s graph.Shape, deviation float64) graph.Matrix {
	m := graph.NewMatrix(s, graph.Real)
	for i := range m.Floats {
		m.Floats[i] = float32(deviation * r.NormFloat64())
	}
	return m
}

// Bits returns rows that range from nearly empty to nearly full.
func Bits(r *rand.Rand, s graph.Shape) graph.Matrix {
	m := graph.NewMatrix(s, graph.Binary)
	for row := range s.Rows {
		density := r.Float64()
		for c := range s.Cols {
			if r.Float64() < density {
				m.Set(row, c, 1)
			}
		}
	}
	return m
}
