package metaheur

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// A rule is what sets one population method apart from the others. It is first
// called once the agents have scores, and never changes a point in place.
type rule interface {
	// propose returns the next generation.
	propose() [][]float64
	// accept moves the agents, given that generation with its scores.
	accept(tried []agent)
}

// source is the part of rand.Rand that rules use; tests script it.
type source interface {
	Float64() float64
	NormFloat64() float64
	IntN(n int) int
}

// An agent is a point with its score.
type agent struct {
	x     []float64
	score float64
}

// population makes a [Method] of a rule. It draws uniform generations until one
// holds a success: before that, there is no best point to move towards.
type population struct {
	rule       rule
	rng        source
	dims, size int

	asked     [][]float64
	agents    []agent // nil until a trial has succeeded
	best      agent   // over all generations
	iteration int     // generations that the rule has proposed
}

func (p *population) Ask() [][]float64 {
	if p.agents == nil {
		p.asked = p.generation(p.uniform)
	} else {
		p.iteration++
		p.asked = p.rule.propose()
	}
	return p.generation(func(i int) []float64 { return slices.Clone(p.asked[i]) })
}

func (p *population) Tell(scores []float64) {
	if len(scores) != len(p.asked) {
		panic(fmt.Sprintf("metaheur: told %d scores for %d points", len(scores), len(p.asked)))
	}
	tried := make([]agent, len(scores))
	for i, score := range scores {
		if !finite(score) {
			score = math.Inf(1)
		}
		tried[i] = agent{p.asked[i], score}
	}
	p.asked = nil
	switch best := slices.MinFunc(tried, byScore); {
	case p.agents != nil:
		if best.score < p.best.score {
			p.best = best
		}
		p.rule.accept(tried)
	case finite(best.score):
		p.agents, p.best = tried, best
	}
}

// generation collects one point for each agent.
func (p *population) generation(point func(i int) []float64) [][]float64 {
	points := make([][]float64, p.size)
	for i := range points {
		points[i] = point(i)
	}
	return points
}

// point collects one coordinate for each dimension, clamped to the cube.
func (p *population) point(coordinate func(d int) float64) []float64 {
	x := make([]float64, p.dims)
	for d := range x {
		x[d] = min(max(coordinate(d), 0), 1)
	}
	return x
}

// uniform draws a point anywhere in the cube, whichever agent it is for.
func (p *population) uniform(int) []float64 {
	return p.point(func(int) float64 { return p.rng.Float64() })
}

// fly returns x + v. Where that crosses a face it stops there and zeroes that
// component of v, which would otherwise hold the agent against the face.
func (p *population) fly(x, v []float64) []float64 {
	return p.point(func(d int) float64 {
		to := x[d] + v[d]
		if to < 0 || to > 1 {
			v[d] = 0
		}
		return to
	})
}

// rank puts the agents in order, best first.
func (p *population) rank() { slices.SortStableFunc(p.agents, byScore) }

func byScore(a, b agent) int { return cmp.Compare(a.score, b.score) }

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
