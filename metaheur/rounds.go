package metaheur

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// promoted: one in so many trials gets past the screen.
const promoted = 3

// generation screens and scores trials, and returns what the method is to hear. Scores of the two
// objectives cannot be compared, so a pruned trial is put as far behind the worst that went on as it
// was behind the last to get through.
func (s Search) generation(ctx context.Context, f Objective, trials []Trial, record func(Trial) error) ([]float64, error) {
	cut, err := s.screen(ctx, trials)
	if err != nil {
		return nil, err
	}
	var done []Trial
	if err := s.evaluate(ctx, f, trials, func(t Trial) error { done = append(done, t); return record(t) }); err != nil {
		return nil, err
	}
	worst := cut
	if ranked := ranking(done); len(ranked) > 0 {
		worst = ranked[len(ranked)-1].value()
	}
	scores := make([]float64, len(done))
	for i, t := range done {
		if scores[i] = t.value(); t.Status == StatusPruned {
			scores[i] += worst - cut
		}
	}
	return scores, nil
}

// screen settles the trials that fail or are pruned, and returns the score of the last to get through.
func (s Search) screen(ctx context.Context, trials []Trial) (cut float64, err error) {
	keep := (len(trials) + promoted - 1) / promoted
	if s.Screen == nil || keep == len(trials) {
		return 0, nil
	}
	screened, err := s.scoreAll(ctx, s.Screen, trials)
	if err != nil {
		return 0, err
	}
	copy(trials, screened)
	for rank, t := range ranking(screened) {
		if at := &trials[t.ID-screened[0].ID]; rank < keep {
			*at, cut = t.unscored(), t.value()
		} else {
			at.Status = StatusPruned
		}
	}
	return cut, nil
}

// final chooses r.Best among the finalists, if the search has any.
func (s Search) final(ctx context.Context, r *Result) (err error) {
	var finalists []Trial
	for _, t := range ranking(r.Trials) {
		if len(finalists) < s.Finalists {
			finalists = append(finalists, t.unscored())
		}
	}
	if finalists == nil {
		return nil
	}
	if r.Finalists, err = s.scoreAll(ctx, s.Final, finalists); err != nil {
		return err
	}
	ranked := ranking(r.Finalists)
	if len(ranked) == 0 {
		return fmt.Errorf("every finalist failed when it was scored again; the first: %s", r.Finalists[0].Error)
	}
	r.Best = ranked[0]
	return nil
}

func (s Search) scoreAll(ctx context.Context, f Objective, trials []Trial) (scored []Trial, err error) {
	err = s.evaluate(ctx, f, trials, func(t Trial) error { scored = append(scored, t); return nil })
	return scored, err
}

// ranking returns the trials that have a score and are not pruned, the best first.
func ranking(trials []Trial) []Trial {
	ranked := slices.DeleteFunc(slices.Clone(trials), func(t Trial) bool { return t.Status != StatusOK })
	slices.SortStableFunc(ranked, func(a, b Trial) int { return cmp.Compare(a.value(), b.value()) })
	return ranked
}

func (t Trial) unscored() Trial { return Trial{ID: t.ID, Params: t.Params} }

func failed(t Trial) bool { return t.Status == StatusFailed }
