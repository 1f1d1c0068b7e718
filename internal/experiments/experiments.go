// Package experiments reproduces the tables and figures of the two papers that the project implements.
package experiments

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/harmonium/harmonium/internal/journal"
	"github.com/harmonium/harmonium/internal/report"
)

// The experiments, and the sizes at which they come.
const (
	AdaptiveStep = "adaptive-step"
	InfiniteRBM  = "infinite-rbm"

	Quick = "quick"
	Paper = "paper"
)

// Experiment is a paper's protocol at some size. Its outcome is a function of its journal, a file with a
// line for each finished job, so it can be stopped, resumed and reported on at any time.
type Experiment interface {
	// Settings points to its budgets, under the names of their flags.
	Settings() map[string]any
	Validate() error
	// Cost estimates the whole of it.
	Cost() string
	// Run does the jobs that the journal lacks.
	Run(ctx context.Context, l Lab) error
	// Outcome sums up the runs for which every job is in the journal.
	Outcome(j *journal.Journal) (Outcome, error)
}

// Outcome is an experiment's figures: for people, and as one record for each row of a CSV file.
type Outcome struct {
	Page    report.Page
	Columns []string
	Records [][]any
}

// New returns an experiment at a scale.
func New(name, scale string) (Experiment, error) {
	switch {
	case scale != Quick && scale != Paper:
		return nil, fmt.Errorf("unknown scale %q: choose %s or %s", scale, Quick, Paper)
	case name == AdaptiveStep:
		return newAdaptive(scale), nil
	case name == InfiniteRBM:
		return newInfinite(scale), nil
	}
	return nil, fmt.Errorf("unknown experiment %q: choose %s or %s", name, InfiniteRBM, AdaptiveStep)
}

// maxBudget is far above the papers' own.
const maxBudget = 1 << 20

func checkBudgets(settings map[string]any, mayBeZero ...string) error {
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		low := 1
		if slices.Contains(mayBeZero, name) {
			low = 0
		}
		if n, ok := settings[name].(*int); ok && (*n < low || *n > maxBudget) {
			return fmt.Errorf("%s is %d: give %d to %d", name, *n, low, maxBudget)
		}
	}
	return nil
}

// coreTime spells seconds of one core's work.
func coreTime(seconds float64) string {
	for _, unit := range []struct {
		name    string
		seconds float64
	}{{"years", 365 * 86400}, {"days", 86400}, {"hours", 3600}} {
		if seconds > 2*unit.seconds {
			return fmt.Sprintf("very roughly %.0f %s of one CPU core", seconds/unit.seconds, unit.name)
		}
	}
	return fmt.Sprintf("very roughly %.0f minutes of one CPU core", max(seconds/60, 2))
}
