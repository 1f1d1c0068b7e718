package metaheur

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
)

const (
	cmaDeviation = 0.2 // of each coordinate at the first start
	cmaSmallest  = 4   // population that can adapt
	cmaRestart   = 10  // populations
	cmaHalvings  = 10
)

// cmaes is gonum's covariance matrix adaptation: Krause, Arbonès and Igel, "CMA-ES with Optimal
// Covariance Update and Storage Complexity" (2016). It starts at the best point of the first generation.
//
// Departures: points are reflected into the cube; with fewer than four agents, a population takes
// several generations. gonum's version hardly shortens its steps, so every ten populations it starts
// again from the best point with half the deviation, and after ten such starts with the first again.
type cmaes struct {
	*population
	start  []float64
	starts int
	seed   uint64
	scores []float64   // heard since the start
	queue  [][]float64 // what remains of the current population
}

func newCMAES(p *population, _ bool) rule { return &cmaes{population: p} }

func (c *cmaes) propose() [][]float64 {
	size := (cmaSmallest + c.size - 1) / c.size * c.size
	if c.start == nil || len(c.scores) == cmaRestart*size {
		c.start, c.starts, c.seed, c.scores = c.best.x, c.starts+1, uint64(c.rng.IntN(math.MaxInt32)), nil
	}
	if len(c.queue) == 0 {
		c.queue = c.replay(size)
	}
	points := c.generation(func(i int) []float64 {
		return c.point(func(d int) float64 { return math.Abs(math.Remainder(c.queue[i][d], 2)) })
	})
	c.queue = c.queue[c.size:]
	return points
}

func (c *cmaes) accept(tried []agent) {
	for _, a := range tried {
		c.scores = append(c.scores, a.score)
	}
}

// replay returns the population that follows the scores so far. gonum's method owns its loop, and a
// goroutine left waiting in it would outlive the search. So it runs from the start each time, on
// channels that already hold all of its answers.
func (c *cmaes) replay(size int) [][]float64 {
	var covariance mat.Cholesky
	deviation := math.Ldexp(cmaDeviation, -((c.starts - 1) % cmaHalvings))
	covariance.Factorize(mat.NewDiagDense(c.dims, slices.Repeat([]float64{deviation * deviation}, c.dims)))
	method := optimize.CmaEsChol{InitStepSize: 1, InitCholesky: &covariance, Population: size, StopLogDet: math.NaN(), ForgetBest: true, Src: rand.NewPCG(c.seed, 0)}
	tasks, points := make([]optimize.Task, method.Init(c.dims, size)), make([][]float64, size)
	for i := range tasks {
		points[i] = slices.Clone(c.start)
		tasks[i].Location = &optimize.Location{X: points[i]}
	}
	room := 2 * (len(c.scores) + size)
	results := make(chan optimize.Task, room)
	for i, score := range c.scores {
		results <- optimize.Task{ID: i % size, Op: optimize.FuncEvaluation, Location: &optimize.Location{X: make([]float64, c.dims), F: score}}
		if (i+1)%size == 0 {
			results <- optimize.Task{Op: optimize.MajorIteration}
		}
	}
	results <- optimize.Task{Op: optimize.PostIteration}
	close(results)
	method.Run(make(chan optimize.Task, room), results, tasks)
	return points
}
