package metaheur

// random draws every point uniformly. It is the baseline of Bergstra and Bengio,
// "Random Search for Hyper-Parameter Optimization" (2012).
type random struct{ *population }

func newRandom(p *population, _ bool) rule { return random{p} }

func (r random) propose() [][]float64 { return r.generation(r.uniform) }

func (r random) accept(tried []agent) { r.agents = tried }
