package metaheur

import "math"

// cuckoo is cuckoo search: Yang and Deb, "Engineering Optimisation by Cuckoo
// Search" (2010). A cuckoo flies from its nest to
//
//	x + α·u/|v|^(1/β),  u ~ N(0, σ²),  v ~ N(0, 1)
//
// in each dimension (Mantegna's Lévy step), and its egg takes over a random nest
// if it scores better. The worst share of the nests is abandoned and built anew.
//
// Departures: a cuckoo flies from every kept nest at once, where the paper sends
// one at a time; and the new nests, drawn uniformly, are scored in the same
// generation, so an iteration costs one evaluation per agent like the other methods.
// Eggs go to kept nests only.
type cuckoo struct {
	*population
	exponent, step float64 // β, α
	kept           int     // nests that are not abandoned
}

func newCuckoo(p *population, paper bool) rule {
	const abandoned = 0.25
	c := &cuckoo{population: p, exponent: 1.5, step: 0.8}
	if !paper {
		c.step = 0.1
	}
	c.kept = p.size - int(math.Round(abandoned*float64(p.size)))
	return c
}

// mantegnaSigma is the σ that gives u/|v|^(1/β) the tail of a Lévy law of exponent β.
func mantegnaSigma(beta float64) float64 {
	above := math.Gamma(1+beta) * math.Sin(math.Pi*beta/2)
	below := math.Gamma((1+beta)/2) * beta * math.Exp2((beta-1)/2)
	return math.Pow(above/below, 1/beta)
}

func (c *cuckoo) propose() [][]float64 {
	c.rank()
	sigma := mantegnaSigma(c.exponent)
	return c.generation(func(i int) []float64 {
		if i >= c.kept {
			return c.uniform(i)
		}
		return c.point(func(d int) float64 {
			u, v := sigma*c.rng.NormFloat64(), c.rng.NormFloat64()
			return c.agents[i].x[d] + c.step*u/math.Pow(math.Abs(v), 1/c.exponent)
		})
	})
}

func (c *cuckoo) accept(tried []agent) {
	copy(c.agents[c.kept:], tried[c.kept:])
	for _, egg := range tried[:c.kept] {
		// An egg in a nest that is about to be abandoned would be lost.
		if nest := &c.agents[c.rng.IntN(c.kept)]; egg.score < nest.score {
			*nest = egg
		}
	}
}
