package metaheur

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// firefly is the firefly algorithm: Yang, "Firefly Algorithm, Stochastic Test
// Functions and Design Optimisation" (2010). For each brighter firefly y, at
// distance r, a firefly moves by
//
//	x ← x + β₀·exp(−γ·r²)·(y − x) + α·(u − ½),  u ~ U[0, 1]
//
// and one that sees none brighter moves by the last term alone.
//
// Departures: the paper scores a firefly after every move. Here it makes all its
// moves against the last generation's positions and scores, and is scored once.
// It visits the brightest last, because each move mostly undoes those before it.
// Outside Table I, α shrinks every generation.
type firefly struct {
	*population
	absorption, attractiveness float64 // γ, β₀
	noise, cooling             float64 // α, and its factor per generation
}

func newFirefly(p *population, paper bool) rule {
	f := &firefly{population: p, absorption: 1, attractiveness: 1, noise: 0.2, cooling: 1}
	if !paper {
		f.noise, f.cooling = 0.4, 0.9
	}
	return f
}

func (f *firefly) propose() [][]float64 {
	f.rank()
	return f.generation(func(i int) []float64 {
		self := f.agents[i]
		brighter, _ := slices.BinarySearchFunc(f.agents, self, byScore)
		if brighter == 0 {
			return f.move(self.x, self.x)
		}
		x := self.x
		for _, other := range slices.Backward(f.agents[:brighter]) {
			x = f.move(x, other.x)
		}
		return x
	})
}

func (f *firefly) move(x, y []float64) []float64 {
	r := floats.Distance(x, y, 2)
	pull := f.attractiveness * math.Exp(-f.absorption*r*r)
	return f.point(func(d int) float64 { return x[d] + pull*(y[d]-x[d]) + f.noise*(f.rng.Float64()-0.5) })
}

func (f *firefly) accept(tried []agent) {
	f.agents = tried
	f.noise *= f.cooling
}
