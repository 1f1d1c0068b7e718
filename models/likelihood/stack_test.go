package likelihood_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph/cpu"
	"github.com/harmonium/harmonium/internal/conformance"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/likelihood"
)

// enumeratedBound sums over every state of every layer above v.
func enumeratedBound(layers []*models.Model, v int) (bound float64) {
	t := conformance.NewTruth(layers[0])
	if len(layers) == 1 {
		p, _ := t.Distribution()
		return math.Log(p[v])
	}
	means := t.HiddenMeans(v)
	for h := range 1 << len(means) {
		q := 1.0
		for j, m := range means {
			q *= []float64{1 - m, m}[h>>j&1]
		}
		bound += q * (math.Log(t.Conditional(v, h)/q) + enumeratedBound(layers[1:], h))
	}
	return bound
}

func TestTheBoundOfADBNEqualsEnumeration(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, kind := range conformance.Kinds() {
		for _, units := range [][]int{{4, 3, 2}, {3, 3, 2, 3}} {
			s := conformance.Stack(r, kind, 1, units...)
			rows, p := conformance.NewTruth(s.Bottom()).Sample(r, 150), conformance.StackDistribution(s)
			bounds, bound, truth := map[int]float64{}, 0.0, 0.0
			for v := range p {
				bounds[v] = enumeratedBound(s.Layers, v)
			}
			for i := range rows.Rows() {
				v := int(rows.Row(i)[0])
				bound, truth = bound-bounds[v]/150, truth-math.Log(p[v])/150
			}
			for _, method := range []string{likelihood.Exact, likelihood.AIS} {
				got, err := likelihood.EvaluateStack(context.Background(), cpu.New(2), s, rows, likelihood.Options{Method: method, Steps: 300})
				conformance.Must(t, err)
				if math.Abs(got.NLL-bound) > 0.04 || bound < truth || !got.Bound || got.Rows != 150 {
					t.Errorf("%s %v: %+v; the bound is %g and the NLL %g", kind, units, got, bound, truth)
				}
			}
		}
	}
}

func TestProbabilitiesHaveNoLikelihood(t *testing.T) {
	s := conformance.Stack(rand.New(rand.NewPCG(1, 1)), models.RBM, 1, 3, 2, 2)
	for _, s := range []*models.Stack{s, models.Alone(s.Bottom())} {
		if _, err := likelihood.EvaluateStack(context.Background(), cpu.New(1), s, data.NewGreyTable(2, 3), likelihood.Options{}); !errors.Is(err, likelihood.ErrGrey) {
			t.Error(err)
		}
	}
}
