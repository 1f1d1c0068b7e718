// Package metaheur minimises an expensive function of a few bounded numbers.
//
// A [Method] (particle swarm, bat, cuckoo, firefly, CMA-ES or random search) only
// proposes points on the unit cube and hears their scores. A [Space] turns those
// points into named parameters, and a [Search] owns evaluation and stopping.
//
// A search is a function of its seed and of the scores it hears. Giving it the
// recorded scores again therefore repeats it, which is all that resuming takes.
//
// "Table I" in this package is that of Passos and Papa, "Fine-Tuning Infinity
// Restricted Boltzmann Machines".
package metaheur

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// A Method proposes points to evaluate. Calls to Ask and Tell alternate,
// starting with Ask, and are never concurrent.
type Method interface {
	// Ask returns a whole generation of points on the unit cube, or none to end the search.
	Ask() [][]float64
	// Tell gives one score for each point of the last Ask, in the same order.
	// Lower is better, and a failed trial is +Inf.
	Tell(scores []float64)
}

// Options configure a method.
type Options struct {
	Dimensions int // coordinates in a point
	Agents     int // points in a generation
	Seed       uint64
	Paper      bool // use Table I's settings, also where others measure better
}

func rules() map[string]func(p *population, paper bool) rule {
	return map[string]func(*population, bool) rule{
		"bat":     newBat,
		"cmaes":   newCMAES,
		"cuckoo":  newCuckoo,
		"firefly": newFirefly,
		"pso":     newPSO,
		"random":  newRandom,
	}
}

// Names lists the methods that [New] knows, in alphabetical order.
func Names() []string { return slices.Sorted(maps.Keys(rules())) }

// New returns the named method. Under one seed all methods start from the same
// generation, so they can be compared in pairs.
func New(name string, o Options) (Method, error) {
	newRule, ok := rules()[name]
	switch {
	case !ok:
		return nil, fmt.Errorf("unknown search method %q: choose one of %s", name, strings.Join(Names(), ", "))
	case o.Dimensions < 1:
		return nil, fmt.Errorf("%s search needs at least 1 dimension, not %d", name, o.Dimensions)
	case o.Agents < 1:
		return nil, fmt.Errorf("%s search needs at least 1 agent, not %d", name, o.Agents)
	}
	p := &population{rng: rand.New(rand.NewPCG(o.Seed, 0)), dims: o.Dimensions, size: o.Agents}
	p.rule = newRule(p, o.Paper)
	return p, nil
}
