package metaheur

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
)

// evaluate scores the trials that have no status yet side by side, and records all in order.
func (s Search) evaluate(ctx context.Context, f Objective, trials []Trial, record func(Trial) error) error {
	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	// Each slot is closed in the end: empty if its trial was interrupted or never began.
	slots := make([]chan Trial, len(trials))
	for i := range slots {
		slots[i] = make(chan Trial, 1)
	}
	var taken atomic.Int64
	next := func() int { return int(taken.Add(1)) - 1 }
	for range min(max(s.Parallel, 1), len(trials)) {
		workers.Go(func() {
			for i := next(); i < len(trials); i = next() {
				if t, finished := attempt(ctx, f, trials[i]); finished {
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
func attempt(ctx context.Context, f Objective, t Trial) (_ Trial, finished bool) {
	if t.Status != "" || ctx.Err() != nil {
		return t, t.Status != ""
	}
	score, err := f(ctx, t.ID, maps.Clone(t.Params))
	t.Status = StatusFailed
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
