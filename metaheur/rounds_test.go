package metaheur

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"
)

// oneGeneration proposes the points 0.1, 0.2, … 0.6 once, and keeps what it hears.
type oneGeneration struct{ heard []float64 }

func (s *oneGeneration) Ask() [][]float64 {
	if s.heard != nil {
		return nil
	}
	return [][]float64{{0.1}, {0.2}, {0.3}, {0.4}, {0.5}, {0.6}}
}

func (s *oneGeneration) Tell(scores []float64) { s.heard = scores }

func byID(scores ...float64) Objective {
	return func(_ context.Context, id int, _ Params) (float64, error) {
		if scores[id-1] == 0 {
			return 0, errors.New("not to be asked")
		}
		return scores[id-1], nil
	}
}

func TestScreenAndFinalWorkedOutByHand(t *testing.T) {
	method := &oneGeneration{}
	r, err := Search{
		Space: Space{{Name: "x", High: 1}}, Method: method, Trials: 100, Parallel: 3,
		Screen: byID(5, 1, math.NaN(), 4, 2, 3), Final: byID(0, 30, 0, 0, 25, 0), Finalists: 3,
	}.Run(t.Context(), byID(0, 10, 0, 0, 20, 0))
	if err != nil {
		t.Fatal(err)
	}
	var statuses []string
	for _, trial := range r.Trials {
		statuses = append(statuses, trial.Status)
	}
	if want := []string{StatusPruned, StatusOK, StatusFailed, StatusPruned, StatusOK, StatusPruned}; !slices.Equal(statuses, want) {
		t.Errorf("statuses %v, want %v", statuses, want)
	}
	if want := []float64{23, 10, math.Inf(1), 22, 20, 21}; !slices.Equal(method.heard, want) {
		t.Errorf("the method heard %v, want %v", method.heard, want)
	}
	// Trial 2 led by a score that it could not repeat.
	if r.Best.ID != 5 || *r.Best.Score != 25 || len(r.Finalists) != 2 || *r.Trials[4].Score != 20 {
		t.Errorf("%+v", r)
	}
}

func TestASearchFailsIfNoFinalistHolds(t *testing.T) {
	s := Search{Space: Space{{Name: "x", High: 1}}, Method: &oneGeneration{}, Trials: 1, Final: byID(0), Finalists: 1}
	_, err := s.Run(t.Context(), byID(1))
	wantError(t, err, "every finalist failed")
}
