package metaheur

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
)

// An Objective scores one trial; lower is better. An error, NaN or an infinity
// fails that trial only. It is called concurrently, so any randomness in it should
// be seeded from id. It may compute the score, look it up or fetch it from elsewhere.
type Objective func(ctx context.Context, id int, p Params) (float64, error)

// The values of [Trial.Status].
const (
	StatusOK     = "ok"
	StatusFailed = "failed"
)

// A Trial is one finished evaluation. IDs count from 1.
type Trial struct {
	ID     int      `json:"id"`
	Params Params   `json:"params"`
	Score  *float64 `json:"score"` // nil if it failed
	Status string   `json:"status"`
	Error  string   `json:"error,omitempty"`
}

// value is the score that a [Method] hears.
func (t Trial) value() float64 {
	if t.Score == nil {
		return math.Inf(1)
	}
	return *t.Score
}

// A Result is what a search has found.
type Result struct {
	Best   Trial   // the earliest with the lowest score; zero if none succeeded
	Trials []Trial // in id order, without gaps
}

// A Search spends a budget of evaluations on the points that a method proposes.
type Search struct {
	Space    Space
	Method   Method // a fresh one: Run uses it up
	Trials   int    // the exact number of evaluations; the last generation is cut short
	Parallel int    // evaluations at once, 1 if unset; it never changes the result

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
		if len(points) == 0 || slices.ContainsFunc(points, func(x []float64) bool { return len(x) != len(s.Space) }) {
			return r, fmt.Errorf("the search method must propose points with the space's %d dimensions", len(s.Space))
		}
		var scores []float64
		err := s.evaluate(ctx, f, done+1, points[:min(len(points), s.Trials-done)], func(t Trial) error {
			r.Trials, scores = append(r.Trials, t), append(scores, t.value())
			if t.value() < r.Best.value() {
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
		return r, fmt.Errorf("every trial failed (%d of them); the first: %s", len(r.Trials), r.Trials[0].Error)
	}
	return r, nil
}

func (s Search) validate() error {
	switch {
	case s.Method == nil:
		return errors.New("the search has no method")
	case s.Trials < 1:
		return fmt.Errorf("a search needs at least 1 trial, not %d", s.Trials)
	}
	return s.Space.Validate()
}

// evaluate scores the points side by side and records them in order, numbered from firstID.
func (s Search) evaluate(ctx context.Context, f Objective, firstID int, points [][]float64, record func(Trial) error) error {
	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	// Each slot is closed in the end: empty if its trial was interrupted or never began.
	slots := make([]chan Trial, len(points))
	for i := range slots {
		slots[i] = make(chan Trial, 1)
	}
	var taken atomic.Int64
	next := func() int { return int(taken.Add(1)) - 1 }
	for range min(max(s.Parallel, 1), len(points)) {
		workers.Go(func() {
			for i := next(); i < len(points); i = next() {
				if t, finished := attempt(ctx, f, firstID+i, s.Space.Decode(points[i])); finished {
					slots[i] <- t
				}
				close(slots[i])
			}
		})
	}
	for _, slot := range slots {
		t, finished := <-slot
		if !finished {
			return ctx.Err()
		}
		if err := record(t); err != nil {
			return err
		}
	}
	return nil
}

// attempt runs one trial. What f returns after a cancellation is neither a score
// nor a failure: it may come from work that was cut short.
func attempt(ctx context.Context, f Objective, id int, p Params) (t Trial, finished bool) {
	if ctx.Err() != nil {
		return t, false
	}
	score, err := f(ctx, id, maps.Clone(p))
	t = Trial{ID: id, Params: p, Status: StatusFailed}
	switch {
	case err != nil:
		t.Error = err.Error()
	case !finite(score):
		t.Error = fmt.Sprintf("the score is %v", score)
	default:
		t.Score, t.Status = &score, StatusOK
	}
	return t, ctx.Err() == nil
}
