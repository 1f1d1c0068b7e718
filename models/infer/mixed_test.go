package infer_test

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/cpu"
	"github.com/harmonium/harmonium/internal/conformance"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/infer"
)

func expect(t *testing.T, m *models.Model, rows *data.Table) (means [][]float64, weights []float64) {
	weights, err := m.LogWeights(t.Context(), cpu.New(2), rows)
	conformance.Must(t, err)
	conformance.Must(t, m.Expect(t.Context(), cpu.New(2), rows, 1, func(batch graph.Matrix) {
		means = slices.AppendSeq(means, slices.Chunk(batch.Float64s(), batch.Cols))
	}))
	return means, weights
}

func TestConditionalsEqualEnumerationAndIntegration(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	// The completions of the first are listed. The others need chains, for their number or for a real column.
	for _, c := range []struct {
		letters           string
		hidden, tolerance float64
	}{{"b3b2", 0.5, 1e-5}, {"bbbbbbbbbbbb", 0.95, 0.06}, {"3rb", 0.6, 0.08}} {
		for _, kind := range conformance.Kinds() {
			m := conformance.MixedModel(r, kind, conformance.Columns(c.letters), 2, 0.7)
			rows, _ := conformance.MixedRows(r, m, 4)
			rows = conformance.Hidden(r, rows, c.hidden)
			means, weights := expect(t, m, rows)
			for i := range rows.Rows() {
				weight, want := conformance.Marginal(conformance.Points(m, rows, i))
				drawn, err := infer.Sample(t.Context(), cpu.New(1), m, infer.SampleOptions{Count: 3000, Steps: 30, Given: rows.Slice(i, i+1)})
				conformance.Must(t, err)
				sampled := floats.ScaleTo(make([]float64, len(want)), 1.0/3000, drawn.Sums())
				if math.Abs(weights[i]-weight) > 2*c.tolerance || floats.Distance(means[i], want, math.Inf(1)) > c.tolerance || floats.Distance(sampled, want, math.Inf(1)) > 0.07 {
					t.Errorf("%s %s: weight %g, means %.3f, drawn %.3f; want %g and %.3f", kind, c.letters, weights[i], means[i], sampled, weight, want)
				}
			}
		}
	}
}

func TestARowWithGapsIsTheSameAloneAndAmongOthers(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, letters := range []string{"9999b9", "rb3"} {
		m := conformance.MixedModel(r, models.ORBM, conformance.Columns(letters), 70, 0.1)
		rows, err := infer.Sample(t.Context(), cpu.New(2), m, infer.SampleOptions{Count: 1030, Steps: 5})
		conformance.Must(t, err)
		rows = conformance.Hidden(r, rows, 0.05)
		for _, span := range m.Schema.Spans()[:len(letters)-1] {
			rows.Hide(1029, span)
		}
		means, weights := expect(t, m, rows)
		for _, i := range []int{0, 500, 1029} {
			if alone, weight := expect(t, m, rows.Slice(i, i+1)); !slices.Equal(alone[0], means[i]) || weight[0] != weights[i] {
				t.Errorf("%s, row %d: %g alone and %g among the others", letters, i, weight[0], weights[i])
			}
		}
	}
}

func TestASampleOfARealColumnIsNotItsMean(t *testing.T) {
	m := models.NewFor(models.RBM, data.Schema{Columns: 1, Types: []data.Column{{Type: data.Real, Mean: 7, Scale: 2}}}, 3, 0)
	rows, err := infer.Sample(t.Context(), cpu.New(1), m, infer.SampleOptions{Count: 40000, Steps: 2})
	conformance.Must(t, err)
	var cells []float64
	for r := range rows.Rows() {
		cells = append(cells, rows.Cells(r)[0].(float64))
	}
	if mean, variance := stat.MeanVariance(cells, nil); math.Abs(mean-7) > 0.04 || math.Abs(variance-4) > 0.1 || math.Abs(stat.ExKurtosis(cells, nil)) > 0.1 {
		t.Errorf("mean %g, variance %g, excess kurtosis %g", mean, variance, stat.ExKurtosis(cells, nil))
	}
}

func TestANarrowModeGetsItsShareOfSamples(t *testing.T) {
	// With h = 0 the columns are fair coins, and with h = 1 nearly all are 1. Both have the same weight.
	const columns, weight = 22, 4
	m := models.New(models.RBM, columns, 1, 0)
	m.W.Floats, m.B.Floats[0] = slices.Repeat([]float32{weight}, columns), float32(columns*(math.Ln2-math.Log1p(math.Exp(weight))))
	rows, err := infer.Sample(t.Context(), cpu.New(1), m, infer.SampleOptions{Count: 4000, Steps: 1000})
	conformance.Must(t, err)
	narrow := 0.0
	for r := range rows.Rows() {
		if bits.OnesCount64(rows.Row(r)[0]) > 18 {
			narrow += 1.0 / 4000
		}
	}
	if math.Abs(narrow-0.5) > 0.04 {
		t.Errorf("the narrow mode has %.3f of the samples", narrow)
	}
}
