package metaheur

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// bat is the bat algorithm: Yang, "A New Metaheuristic Bat-Inspired Algorithm"
// (2010). Each bat draws a frequency f and tries
//
//	v ← v + f·(x − best),  x + v       with probability r, its pulse rate
//	best + σ·ε·mean(A),  ε ~ U[−1, 1]  otherwise
//
// If the point is better, the bat moves there with probability A, its loudness,
// and then A ← α·A and r ← r₀·(1 − exp(−γ·t)).
//
// Departures: all bats fly before any is scored, so best changes once a
// generation; a point must beat the bat's own score, as in Yang's program, where
// his pseudo-code has the swarm's best; and a bat whose flight goes nowhere walks
// instead of scoring its own position again. The paper has no σ, which is σ = 1.
type bat struct {
	*population
	minFrequency, maxFrequency float64
	walk                       float64 // σ
	maxPulse                   float64 // r₀
	decay, growth              float64 // α, γ

	velocity        [][]float64
	loudness, pulse []float64
}

func newBat(p *population, paper bool) rule {
	b := &bat{population: p, maxFrequency: 100, walk: 1, maxPulse: 0.5, decay: 0.9, growth: 0.9}
	if !paper {
		// A positive f sends a bat away from the best point; a negative one, towards it.
		b.minFrequency, b.maxFrequency, b.walk = -1, 0, 0.1
	}
	b.velocity = p.generation(func(int) []float64 { return make([]float64, p.dims) })
	b.loudness = slices.Repeat([]float64{1.5}, p.size)
	b.pulse = slices.Repeat([]float64{b.maxPulse}, p.size)
	return b
}

func (b *bat) propose() [][]float64 {
	reach := b.walk * stat.Mean(b.loudness, nil)
	return b.generation(func(i int) []float64 {
		x, v := b.agents[i].x, b.velocity[i]
		f := b.minFrequency + (b.maxFrequency-b.minFrequency)*b.rng.Float64()
		for d := range v {
			v[d] += f * (x[d] - b.best.x[d])
		}
		if to := b.fly(x, v); b.rng.Float64() < b.pulse[i] && !slices.Equal(to, x) {
			return to
		}
		return b.point(func(d int) float64 { return b.best.x[d] + reach*(2*b.rng.Float64()-1) })
	})
}

func (b *bat) accept(tried []agent) {
	for i, a := range tried {
		if a.score < b.agents[i].score && b.rng.Float64() < b.loudness[i] {
			b.agents[i] = a
			b.loudness[i] *= b.decay
			b.pulse[i] = b.maxPulse * (1 - math.Exp(-b.growth*float64(b.iteration)))
		}
	}
}
