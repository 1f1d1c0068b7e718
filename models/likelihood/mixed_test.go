package likelihood_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/harmonium/harmonium/graph/cpu"
	"github.com/harmonium/harmonium/internal/conformance"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/likelihood"
)

func TestMixedLikelihoodsEqualEnumerationAndIntegration(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, kind := range conformance.Kinds() {
		for _, letters := range []string{"3b2", "r", "b3r"} {
			m := conformance.MixedModel(r, kind, conformance.Columns(letters), 3, 0.7)
			rows, logZ := conformance.MixedRows(r, m, 30)
			rows, want := conformance.Hidden(r, rows, 0.2), logZ
			for i := range rows.Rows() {
				weight, _ := conformance.Marginal(conformance.Points(m, rows, i))
				want -= weight / 30
			}
			for _, method := range []string{likelihood.Auto, likelihood.AIS} {
				got, err := likelihood.Evaluate(t.Context(), cpu.New(1), m, rows, likelihood.Options{Method: method, Steps: 1000})
				conformance.Must(t, err)
				tolerance := map[string]float64{likelihood.Exact: 1e-4, likelihood.AIS: 0.04}[got.Method]
				if math.Abs(got.LogZ-logZ) > tolerance || math.Abs(got.NLL-want) > 0.05 || !got.Reliable {
					t.Errorf("%s %s: %+v, want ln Z %g and NLL %g", kind, letters, got, logZ, want)
				}
			}
		}
	}
}

func TestAModelWithoutWeightsIsAtItsBaseline(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	m := models.NewFor(models.RBM, conformance.Columns("rb4"), 2, 0)
	m.Means = []float64{0, 0.3, 0.1, 0.2, 0.3, 0.4}
	m.A = m.Base()
	rows, _ := conformance.MixedRows(r, m, 50)
	got, err := likelihood.Evaluate(t.Context(), cpu.New(1), m, conformance.Hidden(r, rows, 0.3), likelihood.Options{})
	if err != nil || math.Abs(got.NLL-got.Baseline) > 1e-5 {
		t.Errorf("%+v, %v", got, err)
	}
}
