package metaheur

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
)

// An Objective scores one trial; lower is better. An error, NaN or an infinity
// fails that trial only. It is called concurrently, so any randomness in it should
// be seeded from id. It may compute the score, look it up or fetch it from elsewhere.
type Objective func(ctx context.Context, id int, p Params) (float64, error)

// The values of [Trial.Status].
const (
	StatusOK     = "ok"
	StatusFailed = "failed"
	StatusPruned = "pruned" // it did not get past Search.Screen, whose score it has
)

// A Trial is one finished evaluation. IDs count from 1.
type Trial struct {
	ID     int      `json:"id"`
	Params Params   `json:"params"`
	Score  *float64 `json:"score"` // nil if it failed
	Status string   `json:"status"`
	Error  string   `json:"error,omitempty"`
}

// value is the score, or +Inf for a failure.
func (t Trial) value() float64 {
	if t.Score == nil {
		return math.Inf(1)
	}
	return *t.Score
}

// A Result is what a search has found.
type Result struct {
	// Best is the earliest finalist with the lowest score, or without finalists the earliest such trial
	// that is not pruned. It is zero if none succeeded.
	Best      Trial
	Trials    []Trial // in id order, without gaps
	Finalists []Trial // with the scores that Search.Final gave them
}

// A Search spends a budget of evaluations on the points that a method proposes.
type Search struct {
	Space    Space
	Method   Method // a fresh one: Run uses it up
	Trials   int    // the number of points, unless the method runs out; the last generation is cut short
	Parallel int    // evaluations at once, 1 if unset; it never changes the result

	// Screen, if set, is a cheap objective that every trial meets first. Only the best third of each
	// generation go on to the real one.
	Screen Objective
	// Final scores so many of the best trials again, in the end, and alone decides between them.
	Final     Objective
	Finalists int

	// OnTrial, if set, gets each trial as soon as it and all before it have
	// finished, on the goroutine that called Run. An error stops the search.
	OnTrial func(Trial) error
}

// Run searches for the minimum of f. It fails if no trial succeeds. When ctx or
// OnTrial stops it, it returns that error with the trials so far, leaving out
// those it interrupted. No call of f outlives it.
func (s Search) Run(ctx context.Context, f Objective) (Result, error) {
	var r Result
	if err := s.validate(); err != nil {
		return r, err
	}
	for len(r.Trials) < s.Trials {
		points, done := s.Method.Ask(), len(r.Trials)
		if len(points) == 0 && done > 0 {
			break
		}
		if len(points) == 0 || slices.ContainsFunc(points, func(x []float64) bool { return len(x) != len(s.Space) }) {
			return r, fmt.Errorf("the search method must propose points with the space's %d dimensions", len(s.Space))
		}
		trials := make([]Trial, min(len(points), s.Trials-done))
		for i := range trials {
			trials[i] = Trial{ID: done + i + 1, Params: s.Space.Decode(points[i])}
		}
		scores, err := s.generation(ctx, f, trials, func(t Trial) error {
			if r.Trials = append(r.Trials, t); t.Status == StatusOK && t.value() < r.Best.value() {
				r.Best = t
			}
			if s.OnTrial == nil {
				return nil
			}
			return s.OnTrial(t)
		})
		if err != nil {
			return r, err
		}
		if len(scores) == len(points) {
			s.Method.Tell(scores)
		}
	}
	if r.Best.Score == nil {
		return r, fmt.Errorf("every trial failed (%d of them); the first: %s", len(r.Trials), r.Trials[slices.IndexFunc(r.Trials, failed)].Error)
	}
	err := s.final(ctx, &r)
	return r, err
}

func (s Search) validate() error {
	switch {
	case s.Method == nil:
		return errors.New("the search has no method")
	case s.Trials < 1:
		return fmt.Errorf("a search needs at least 1 trial, not %d", s.Trials)
	case s.Finalists > 0 && s.Final == nil:
		return errors.New("the search has finalists, and no objective for them")
	}
	return s.Space.Validate()
}
