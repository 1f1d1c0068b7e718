package tune

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/metaheur"
	"github.com/harmonium/harmonium/models/train"
)

const (
	// Pilots have pilotShare of the real training's length, and together pilotWork of [train.Config.Work].
	pilotShare, pilotWork    = 0.2, 75
	fewestPilots, mostPilots = 5, 16
	// A setting moves by factors of pilotFactor, at most pilotReach times either way.
	pilotFactor, pilotReach = 2.2, 4
)

// Pilot adjusts some of c's positive settings, such as "lr" and "l1", to the validation rows, by a few
// short trainings that walk downhill from c. It leaves c as it is if there are none that have a likelihood, or if the
// model is too large to try five. onTrial may be nil.
func Pilot(ctx context.Context, e Evaluator, set *data.Set, c train.Config, names []string, onTrial func(metaheur.Trial) error) (Result, error) {
	if err := c.Check(set); err != nil {
		return Result{}, err
	}
	t := &tuner{evaluator: e, set: set, Config: Config{
		Train: c, Ranges: map[string]Range{}, Objective: ValidNLL,
		SearchEpochs: c.Epochs, SearchK: min(c.K, 3), AISChains: 32, AISSteps: 10000,
	}}
	reach := math.Pow(pilotFactor, pilotReach)
	for _, name := range names {
		if v, ok := c.Settings()[name].(*float64); ok && *v > 0 {
			t.Ranges[name] = Range{Low: *v / reach, High: *v * reach}
		}
	}
	work := pilotShare * t.candidate(nil).Work(set.Train.Columns(), c.Epochs*c.Batches(set.Train.Rows()))
	pilots := int(min(pilotWork/work, mostPilots))
	if set.Valid == nil || set.Valid.Grey() || len(t.Ranges) == 0 || pilots < fewestPilots {
		return Result{Winner: c}, nil
	}
	// Pilots share a seed, so that luck favours none of them.
	search := metaheur.Search{Method: newWalk(len(t.Ranges)), Trials: pilots, OnTrial: onTrial}
	return t.run(ctx, search, t.objective(pilotShare, 1, t.shared("pilot")))
}

// walk is a [metaheur.Method] on a lattice. It tries the centre and the points next to it on each axis, and
// then the best point's neighbours, two at a time, until none is left.
type walk struct {
	tried, asked []site
}

// site is a point of the lattice, in steps from its centre.
type site struct {
	at    []float64
	score float64
}

func newWalk(dimensions int) *walk {
	centre := make([]float64, dimensions)
	w := &walk{}
	w.asked = slices.DeleteFunc(w.untriedAround(centre), func(s site) bool { return floats.Norm(s.at, 1) > 1 })
	return w
}

func (w *walk) Ask() (points [][]float64) {
	for _, s := range w.asked {
		point := slices.Clone(s.at)
		floats.AddConst(pilotReach, point)
		floats.Scale(0.5/pilotReach, point)
		points = append(points, point)
	}
	return points
}

func (w *walk) Tell(scores []float64) {
	for i, s := range w.asked {
		w.tried = append(w.tried, site{s.at, scores[i]})
	}
	slices.SortStableFunc(w.tried, func(a, b site) int { return cmp.Compare(a.score, b.score) })
	// The most promising lie towards the second best, and away from the worst.
	cost := func(s site) float64 {
		return floats.Distance(s.at, w.tried[1].at, 2)/2 - floats.Distance(s.at, w.tried[len(w.tried)-1].at, 2) + floats.Distance(s.at, w.tried[0].at, 2)
	}
	next := w.untriedAround(w.tried[0].at)
	slices.SortStableFunc(next, func(a, b site) int { return cmp.Compare(cost(a), cost(b)) })
	w.asked = next[:min(len(next), 2)]
}

// untriedAround lists the new sites that are at most one step from centre on every axis, itself first.
func (w *walk) untriedAround(centre []float64) []site {
	sites := []site{{at: centre}}
	for d := range centre {
		for _, s := range sites {
			for _, step := range []float64{-1, 1} {
				at := slices.Clone(s.at)
				if at[d] += step; math.Abs(at[d]) <= pilotReach {
					sites = append(sites, site{at: at})
				}
			}
		}
	}
	return slices.DeleteFunc(sites, func(s site) bool {
		return slices.ContainsFunc(w.tried, func(t site) bool { return slices.Equal(t.at, s.at) })
	})
}
