package conformance

import (
	"math"
	"math/rand/v2"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/models"
)

// MissedMode returns an RBM with a mode that forward AIS does not find, and rows of which half lie in it.
// The mode has all but e⁻¹⁷⁰ of the weight, but is many different rows, so the known ones show little of it.
// Only the first unit has weights: when on, it makes the first 200 columns 1.
func MissedMode() (*models.Model, *data.Table) {
	const fixed, free, weight, excess = 200, 100, 30, 170
	m, rows := models.New(models.RBM, fixed+free, 30, 0), data.NewTable(80, fixed+free)
	m.B.Floats[0] = excess + fixed*math.Ln2 - fixed*weight
	r := rand.New(rand.NewPCG(1, 1))
	for c := range fixed + free {
		if m.Means = append(m.Means, 0.5); c < fixed {
			m.W.Set(c, 0, weight)
		}
		for i := range rows.Rows() {
			rows.Set(i, c, c < fixed && i%2 == 0 || r.IntN(2) == 0)
		}
	}
	return m, rows
}
