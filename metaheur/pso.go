package metaheur

import "slices"

// pso is particle swarm optimisation with an inertia weight: Shi and Eberhart,
// "A Modified Particle Swarm Optimizer" (1998). With fresh uniform r₁ and r₂ for
// each dimension,
//
//	v ← w·v + c₁·r₁·(own best − x) + c₂·r₂·(swarm's best − x)
//	x ← x + v
//
// Departures: the faces of the cube limit the velocity, in place of a v_max; and
// the first velocity goes half way to a uniform point, so the best particle moves too.
type pso struct {
	*population
	inertia, cognitive, social float64 // w, c₁, c₂

	velocity [][]float64
	own      []agent // each particle's best
}

func newPSO(p *population, paper bool) rule {
	s := &pso{population: p, inertia: 0.7, cognitive: 1.7, social: 1.7}
	if !paper {
		s.inertia, s.cognitive, s.social = 0.6, 1.3, 1.3
	}
	return s
}

func (s *pso) propose() [][]float64 {
	if s.iteration == 1 {
		s.own = slices.Clone(s.agents)
		s.velocity = s.generation(s.uniform)
		for i, v := range s.velocity {
			for d, x := range s.agents[i].x {
				v[d] = (v[d] - x) / 2
			}
		}
	}
	return s.generation(func(i int) []float64 {
		v := s.velocity[i]
		for d, x := range s.agents[i].x {
			r1, r2 := s.rng.Float64(), s.rng.Float64()
			v[d] = s.inertia*v[d] + s.cognitive*r1*(s.own[i].x[d]-x) + s.social*r2*(s.best.x[d]-x)
		}
		return s.fly(s.agents[i].x, v)
	})
}

func (s *pso) accept(tried []agent) {
	s.agents = tried
	for i, a := range tried {
		if a.score < s.own[i].score {
			s.own[i] = a
		}
	}
}
