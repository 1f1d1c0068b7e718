package metaheur

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
)

// medianBest is the median over seeds of the best score that five agents find
// within a budget, in 3 and 4 dimensions by turns.
func medianBest(t *testing.T, name string, paper bool, tf testFunction, budget int) float64 {
	const seeds, agents = 101, 5
	bests := make([]float64, seeds)
	for seed := range uint64(seeds) {
		dims := 3 + int(seed%2)
		f := tf.shifted(dims, seed)
		m := newMethod(t, name, Options{Dimensions: dims, Agents: agents, Seed: seed, Paper: paper})
		scores := make([]float64, 0, budget)
		for len(scores) < budget {
			for _, x := range m.Ask() {
				scores = append(scores, f(x))
			}
			m.Tell(scores[len(scores)-agents:])
		}
		bests[seed] = slices.Min(scores)
	}
	slices.Sort(bests)
	return bests[seeds/2]
}

// With -v this prints the tables of docs/search-methods.md. The defaults were
// chosen on other seeds than these.
func TestAgainstRandomSearch(t *testing.T) {
	const paperBudget = 105 // five agents, 20 iterations after the first generation
	for _, budget := range []int{40, paperBudget, 500} {
		var baseline []float64
		table := fmt.Sprintf("\n| %d trials |", budget)
		for _, tf := range testFunctions() {
			baseline = append(baseline, medianBest(t, "random", false, tf, budget))
			table += " " + tf.name + " |"
		}
		table += " Geometric mean |"
		// row adds a line of scores relative to random search, and returns their worst and mean.
		row := func(label, name string, paper bool) (worst, mean float64) {
			var ratios []float64
			for i, tf := range testFunctions() {
				ratios = append(ratios, medianBest(t, name, paper, tf, budget)/baseline[i])
			}
			mean = stat.GeometricMean(ratios, nil)
			table += "\n| " + label + " |"
			for _, r := range append(ratios, mean) {
				table += fmt.Sprintf(" %#.2g |", r)
			}
			return slices.Max(ratios), mean
		}
		for _, name := range slices.DeleteFunc(Names(), func(name string) bool { return name == "random" }) {
			worst, mean := row(name, name, false)
			paperMean := 1.0
			if name != "cmaes" { // which the paper does not have
				_, paperMean = row(name+", Table I", name, true)
			}
			if budget >= paperBudget && (worst >= 1 || mean > 0.5) {
				t.Errorf("%s, %d trials: %.2g of random search's score on average and %.2g at worst; want 0.5 and 1", name, budget, mean, worst)
			}
			if budget <= paperBudget && mean >= math.Min(paperMean, 1) {
				t.Errorf("%s, %d trials: the defaults (%.2g) must beat Table I (%.2g) and random search (1)", name, budget, mean, paperMean)
			}
		}
		t.Log(table)
	}
}
