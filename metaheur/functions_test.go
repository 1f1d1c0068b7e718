package metaheur

import (
	"math"
	"math/rand/v2"
)

// A testFunction has its minimum, 0, at z = 0. The unit cube spans width in z.
type testFunction struct {
	name  string
	width float64
	f     func(z []float64) float64
}

func sum(z []float64, term func(d int, z float64) float64) (total float64) {
	for d := range z {
		total += term(d, z[d])
	}
	return total
}

func sphere(z []float64) float64 { return sum(z, func(_ int, z float64) float64 { return z * z }) }

func cosines(z []float64) float64 {
	return sum(z, func(_ int, z float64) float64 { return math.Cos(2 * math.Pi * z) })
}

func testFunctions() []testFunction {
	return []testFunction{
		{"sphere", 10.24, sphere},
		// Like most tuning problems, it hangs on one parameter far more than on the others.
		{"ellipsoid", 10.24, func(z []float64) float64 {
			return sum(z, func(d int, z float64) float64 { return math.Pow10(d) * z * z })
		}},
		{"Rosenbrock", 4.096, func(z []float64) float64 {
			return sum(z[1:], func(d int, next float64) float64 {
				valley := next + 1 - (z[d]+1)*(z[d]+1)
				return 100*valley*valley + z[d]*z[d]
			})
		}},
		{"Rastrigin", 10.24, func(z []float64) float64 { return sphere(z) + 10*(float64(len(z))-cosines(z)) }},
		{"Ackley", 65.536, func(z []float64) float64 {
			n := float64(len(z))
			return 20 + math.E - 20*math.Exp(-0.2*math.Sqrt(sphere(z)/n)) - math.Exp(cosines(z)/n)
		}},
	}
}

// shifted puts the function on the unit cube, with each coordinate of its minimum
// in [0.15, 0.35] or [0.65, 0.85]: a bias towards the centre or a face earns nothing.
func (tf testFunction) shifted(dims int, seed uint64) func(x []float64) float64 {
	rng := rand.New(rand.NewPCG(seed, 99))
	minimum, z := make([]float64, dims), make([]float64, dims)
	for d := range minimum {
		minimum[d] = 0.15 + 0.2*rng.Float64() + 0.5*float64(rng.IntN(2))
	}
	return func(x []float64) float64 {
		for d := range z {
			z[d] = tf.width * (x[d] - minimum[d])
		}
		return tf.f(z)
	}
}
