package metaheur

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// newSearch has five agents search [10, 20] in each dimension.
func newSearch(t *testing.T, name string, dims, trials int) Search {
	s := Search{Method: newMethod(t, name, Options{Dimensions: dims, Agents: 5, Seed: 1}), Trials: trials}
	for d := range dims {
		s.Space = append(s.Space, Dimension{Name: fmt.Sprint("x", d), Low: 10, High: 20})
	}
	return s
}

func values(p Params) []float64 {
	x := make([]float64, len(p))
	for d := range x {
		x[d] = p[fmt.Sprint("x", d)]
	}
	return x
}

func sphereObjective(_ context.Context, _ int, p Params) (float64, error) {
	return sphere(values(p)), nil
}

func mustRun(t *testing.T, s Search, f Objective) Result {
	t.Helper()
	r, err := s.Run(t.Context(), f)
	if err != nil || len(r.Trials) != s.Trials {
		t.Fatalf("got %d of %d trials and error %v", len(r.Trials), s.Trials, err)
	}
	return r
}

// The minimum lies outside the bounds, so every method presses against them.
func TestBoundedSphere(t *testing.T) {
	for _, name := range Names() {
		r := mustRun(t, newSearch(t, name, 10, 503), sphereObjective)
		lowest := math.Inf(1)
		for i, trial := range r.Trials {
			if x := values(trial.Params); slices.Min(x) < 10 || slices.Max(x) > 20 || trial.ID != i+1 {
				t.Fatalf("%s: trial %d is %+v", name, i+1, trial)
			}
			lowest = min(lowest, *trial.Score)
		}
		if best := *r.Best.Score; best < 1000 || best != lowest || best != sphere(values(r.Best.Params)) {
			t.Errorf("%s: the best is %v at %v, and the lowest score is %v", name, best, r.Best.Params, lowest)
		}
	}
}

func TestFailedTrialIsRecordedAndNeverBest(t *testing.T) {
	for text, c := range map[string]struct {
		score float64
		err   error
	}{
		"the score is NaN":  {math.NaN(), nil},
		"the score is +Inf": {math.Inf(1), nil},
		"the score is -Inf": {math.Inf(-1), nil},
		"diverged":          {-1, errors.New("diverged")},
		// A trial's own deadline does not stop the search.
		"context deadline exceeded": {0, context.DeadlineExceeded},
	} {
		for _, name := range Names() {
			var want Trial
			r := mustRun(t, newSearch(t, name, 2, 12), func(ctx context.Context, id int, p Params) (float64, error) {
				if id != 2 {
					return sphereObjective(ctx, id, p)
				}
				want = Trial{ID: 2, Params: p, Status: StatusFailed, Error: text}
				return c.score, c.err
			})
			if !reflect.DeepEqual(r.Trials[1], want) || r.Best.Status != StatusOK {
				t.Errorf("%s: trial 2 is %+v, want %+v; the best is %+v", name, r.Trials[1], want, r.Best)
			}
		}
	}
}

func TestEveryTrialFails(t *testing.T) {
	r, err := newSearch(t, "pso", 2, 7).Run(t.Context(), func(_ context.Context, id int, _ Params) (float64, error) {
		return 0, fmt.Errorf("fault %d", id)
	})
	wantError(t, err, "the first: fault 1")
	if len(r.Trials) != 7 || r.Best.ID != 0 {
		t.Errorf("got %d trials and best %+v, want 7 and none", len(r.Trials), r.Best)
	}
}

func TestParallelChangesOnlyTheTime(t *testing.T) {
	for _, name := range Names() {
		want := mustRun(t, newSearch(t, name, 3, 23), sphereObjective)
		for _, parallel := range []int{1, 2, 5, 64} {
			synctest.Test(t, func(t *testing.T) {
				var heard []Trial
				var running atomic.Int64
				var full atomic.Bool
				s, limit := newSearch(t, name, 3, 23), int64(min(parallel, 5))
				s.Parallel = parallel
				s.OnTrial = func(trial Trial) error { heard = append(heard, trial); return nil }
				got := mustRun(t, s, func(ctx context.Context, id int, p Params) (float64, error) {
					defer clear(p) // the record must not share the objective's map
					defer running.Add(-1)
					if n := running.Add(1); n == limit {
						full.Store(true)
					} else if n > limit {
						t.Errorf("%d trials ran at once, want at most %d", n, limit)
					}
					time.Sleep(time.Duration(100-id) * time.Second) // later trials finish first
					return sphereObjective(ctx, id, p)
				})
				if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(heard, want.Trials) || !full.Load() {
					t.Errorf("%s, %d at once (reached: %t): got %+v, heard %+v, want %+v", name, parallel, full.Load(), got, heard, want)
				}
			})
		}
	}
}

// Trials from 8 on last until they are stopped, so the search only ends if
// OnTrial hears of trial 7 while its generation is still running.
func TestStopKeepsFinishedTrials(t *testing.T) {
	want := mustRun(t, newSearch(t, "bat", 2, 7), sphereObjective)
	for _, cause := range []error{context.Canceled, errors.New("disk full")} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			s := newSearch(t, "bat", 2, 20)
			s.Parallel = 2
			s.OnTrial = func(trial Trial) error {
				if trial.ID != 7 {
					return nil
				}
				synctest.Wait()
				if errors.Is(cause, context.Canceled) {
					cancel()
					return nil
				}
				return cause
			}
			var interrupted atomic.Int64
			got, err := s.Run(ctx, func(ctx context.Context, id int, p Params) (float64, error) {
				if id < 8 {
					return sphereObjective(ctx, id, p)
				}
				<-ctx.Done()
				time.Sleep(time.Second)
				interrupted.Add(1)
				return 0, ctx.Err()
			})
			if !errors.Is(err, cause) || !reflect.DeepEqual(got, want) || interrupted.Load() != 2 {
				t.Errorf("got %+v and %v after waiting for %d trials; want %+v, %v and 2", got, err, interrupted.Load(), want, cause)
			}
		})
	}
}

func TestRunRefuses(t *testing.T) {
	s := newSearch(t, "pso", 2, 5)
	for want, bad := range map[string]Search{
		"no method":            {Space: s.Space, Trials: 5},
		"at least 1 trial":     {Space: s.Space, Method: s.Method},
		"nothing to search":    {Method: s.Method, Trials: 5},
		"space's 1 dimensions": {Space: s.Space[:1], Method: s.Method, Trials: 5},
	} {
		_, err := bad.Run(t.Context(), sphereObjective)
		wantError(t, err, want)
	}
}

func TestTrialJSON(t *testing.T) {
	got, err := json.Marshal([]Trial{
		{ID: 1, Params: Params{"lr": 0.1}, Score: new(0.0), Status: StatusOK},
		{ID: 2, Params: Params{"lr": 9}, Status: StatusFailed, Error: "diverged"},
	})
	const want = `[{"id":1,"params":{"lr":0.1},"score":0,"status":"ok"},` +
		`{"id":2,"params":{"lr":9},"score":null,"status":"failed","error":"diverged"}]`
	if err != nil || string(got) != want {
		t.Errorf("got %s and error %v, want %s", got, err, want)
	}
}
