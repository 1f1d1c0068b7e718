package metaheur

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// script is a source that deals each list over and over.
type script struct{ uniform, normal, whole []float64 }

func deal(list *[]float64) float64 {
	x := (*list)[0]
	*list = append((*list)[1:], x)
	return x
}

func (s *script) Float64() float64     { return deal(&s.uniform) }
func (s *script) NormFloat64() float64 { return deal(&s.normal) }
func (s *script) IntN(int) int         { return int(deal(&s.whole)) }

// Four agents in two dimensions run for three iterations, so that velocities,
// memories and pulse rates show too. The positions come from a separate Python
// calculation of the equations. The first number under Table I, for example:
//
//	pso      0.2 + 0.7·(0.004 − 0.2)/2 + 1.7·0.002·0 + 1.7·0.35·(0.6 − 0.2) = 0.3694
//	bat      0.2 + 100·0.004·(0.2 − 0.6) = 0.04
//	cuckoo   0.6 + 0.8·0.696575·0.3/1.2^(2/3) = 0.748044
//	firefly  0.6 + 0.2·(0.004 − 0.5) = 0.5008
func TestWorkedIterations(t *testing.T) {
	start := []float64{0.2, 0.7, 0.6, 0.4, 0.9, 0.1, 0.4, 0.8}
	scores := [][]float64{{3, 1, 4, 2}, {2.5, 1.5, 0.5, 6}, {0.2, 0.9, 3, 1.2}}
	for _, c := range []struct {
		name  string
		paper bool
		want  [3][8]float64
	}{
		{"pso", true, [3][8]float64{
			{0.3694, 0.55796, 0.6875, 0.2642, 0.666, 0.27602, 0.5505, 0.6485},
			{0.494031, 0.170953, 0.691715, 0.176635, 0.5022, 0.399234, 0.741137, 0.601998},
			{0.581272, 0, 0.593846, 0.115223, 0.504514, 0.085391, 0.727555, 0.566515},
		}},
		{"pso", false, [3][8]float64{
			{0.3232, 0.57844, 0.675, 0.2836, 0.7065, 0.25078, 0.507, 0.689},
			{0.403099, 0.249929, 0.744278, 0.19913, 0.5904, 0.341248, 0.686238, 0.623527},
			{0.451039, 0.052823, 0.652785, 0.14924, 0.442564, 0.265109, 0.664953, 0.582301},
		}},
		{"bat", true, [3][8]float64{
			{0.04, 0.82, 0.45, 0.7, 0, 0, 0, 1},
			{0.285, 0, 1, 1, 0, 0, 1, 1},
			{0, 0.5265, 1, 0, 0, 1, 0.8115, 0},
		}},
		{"bat", false, [3][8]float64{
			{0.5984, 0.4012, 0.585, 0.43, 0.4506, 0.355, 0.46, 0.68},
			{0.4791, 0.25525, 0.59253, 0.39775, 0.30924, 0.298, 0.46759, 0.61325},
			{0.731474, 0, 0.348528, 0.2026, 0.199875, 0.595037, 0.386962, 0.373713},
		}},
		{"cuckoo", true, [3][8]float64{
			{0.748044, 0.076679, 1, 0.675651, 0, 1, 0.004, 0.3},
			{1, 1, 0.276679, 1, 0.623695, 0, 0.85, 0.012},
			{1, 1, 0.148044, 0.676679, 1, 0.875651, 0.45, 0.6},
		}},
		{"cuckoo", false, [3][8]float64{
			{0.618506, 0.359585, 0.546878, 0.784456, 0.067311, 0.742527, 0.004, 0.3},
			{0.261304, 0.761032, 0.559585, 0.546878, 0.602962, 0.226896, 0.85, 0.012},
			{0.30383, 0.955025, 0.085816, 0.702112, 0.706463, 0.531335, 0.45, 0.6},
		}},
		{"firefly", true, [3][8]float64{
			{0.5008, 0.36, 0.633746, 0.374908, 0.486494, 0.572185, 0.551913, 0.481754},
			{0.388894, 0.562185, 0.515152, 0.490585, 0.487888, 0.572471, 0.501529, 0.555749},
			{0.318894, 0.652185, 0.291926, 0.530692, 0.358054, 0.622787, 0.48466, 0.45697},
		}},
		{"firefly", false, [3][8]float64{
			{0.4016, 0.32, 0.703746, 0.277308, 0.410594, 0.673568, 0.517373, 0.54195},
			{0.234914, 0.655568, 0.509826, 0.462096, 0.52778, 0.517043, 0.506967, 0.506459},
			{0.121514, 0.801368, 0.102938, 0.586294, 0.242806, 0.693198, 0.432045, 0.442367},
		}},
	} {
		t.Run(fmt.Sprintf("%s/paper=%t", c.name, c.paper), func(t *testing.T) {
			p := newMethod(t, c.name, Options{Dimensions: 2, Agents: 4, Paper: c.paper}).(*population)
			p.rng = &script{uniform: slices.Clone(start)}
			p.Ask()
			p.rng = &script{
				uniform: []float64{0.004, 0.3, 0.85, 0.012, 0.45, 0.6, 0.15, 0.95, 0.002, 0.35, 0.7},
				normal:  []float64{0.3, -1.2, -0.5, 0.8, 1.5, 0.6, -0.1},
				whole:   []float64{2, 0, 1, 1, 2},
			}
			for i, want := range c.want {
				p.Tell(scores[i])
				if got := slices.Concat(p.Ask()...); !floats.EqualApprox(got, want[:], 1e-6) {
					t.Fatalf("iteration %d:\n got %.6f\nwant %.6f", i+1, got, want)
				}
			}
		})
	}
}

func TestMantegnaSigma(t *testing.T) {
	// At β = 1 the step is a ratio of two standard normals: a Cauchy draw.
	for beta, want := range map[float64]float64{1.5: 0.696575, 1: 1} {
		if got := mantegnaSigma(beta); math.Abs(got-want) > 1e-6 {
			t.Errorf("σ(%g) = %.7f, want %g", beta, got, want)
		}
	}
}
