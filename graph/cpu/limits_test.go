package cpu_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/cpu"
	"github.com/harmonium/harmonium/graph/cpu/simd"
	"github.com/harmonium/harmonium/internal/conformance"
)

// limit is the multiply-adds a second of a routine in one long loop over operands in the first-level cache.
func limit(set *simd.Set, sparse bool) float64 {
	const terms = 4096
	c := &simd.Call{Mem: make([]float32, 1<<16), Rows: simd.DenseRows, Cols: set.DensePanel, Depth: terms, A: simd.Operand{Step: 1}, B: simd.Operand{Step: 1}}
	routine, work := set.Dense, terms*simd.DenseRows*set.DensePanel
	if sparse {
		c.Rows, c.Cols, c.Routes, routine, work = 1, set.Panel, []simd.Route{{}}, set.SparseShorts, terms*2*set.Panel
		c.Depth, c.Changes = terms/64, slices.Repeat([]simd.Change{{Come: math.MaxUint64}}, terms/64)
	}
	best := time.Hour
	for range 2000 {
		start := time.Now()
		routine(c)
		best = min(best, time.Since(start))
	}
	return float64(work) / best.Seconds()
}

// BenchmarkProducts multiplies 64 rows by 784×500 weights on one thread, and reports the share of the limit
// that this reaches: that of loads for bits, and of arithmetic for floats.
func BenchmarkProducts(b *testing.B) {
	for i, backend := range cpu.All(1)[:len(simd.Sets())-1] {
		for _, kind := range []struct {
			name string
			ones float64
		}{{"13% ones", 0.13}, {"40% ones", 0.4}, {"floats", 1}} {
			b.Run(backend.Name()+"/"+kind.name, func(b *testing.B) {
				r, p := rand.New(rand.NewPCG(1, 1)), graph.New("product")
				const steps = 200 // of different rows, so that no branch is learnt
				v := p.Input("v", graph.Shape{Rows: 64, Cols: 784}, kind.ones < 1)
				p.Coarse = true
				p.Output("sums", v.MatMul(p.Variable("W", conformance.Normal(r, graph.Shape{Rows: 784, Cols: 500}, 1))).RowSum())
				feed := p.NewFeed(steps)
				for cell := range steps * 64 * 784 {
					if r.Float64() < kind.ones {
						feed["v"].Set(cell/784, cell%784, 1)
					}
				}
				m, err := backend.Compile(p)
				for b.Loop() {
					conformance.Must(b, errors.Join(err, m.Run(graph.Clock{}, steps, feed)))
				}
				rate, most := kind.ones*steps*64*784*500*float64(b.N)/b.Elapsed().Seconds(), limit(simd.Sets()[i], kind.ones < 1)
				b.ReportMetric(most/1e9, "limit-G/s")
				b.ReportMetric(100*rate/most, "%-of-limit")
			})
		}
	}
}
