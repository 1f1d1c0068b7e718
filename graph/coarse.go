package graph

import "math"

const (
	// CoarseDepth is the most rows that the right factor of a coarse product can have.
	CoarseDepth = 2048
	// CoarseRange is the most that the sizes of a column's elements may add up to, in its steps. The rest
	// of 16 bits is room for rounding each of CoarseDepth elements.
	CoarseRange = 31000
)

// Coarsened returns a copy of m, rounded so that coarse products (see [Program]) with it or its transpose
// are exact. What an element loses goes to the next in its column, so that many tiny ones do not vanish.
func (m Matrix) Coarsened() Matrix {
	rows, cols, largest := make([]float64, m.Rows), make([]float64, m.Cols), 0.0
	for i, v := range m.Floats {
		r, c, size := i/m.Cols, i%m.Cols, math.Abs(float64(v))
		rows[r], cols[c] = rows[r]+size, cols[c]+size
		largest = max(largest, rows[r], cols[c])
	}
	_, exponent := math.Frexp(largest / (CoarseRange - CoarseDepth))
	rounded, step := NewMatrix(m.Shape, Real), math.Ldexp(1, exponent)
	lost := make([]float64, m.Cols)
	for i, v := range m.Floats {
		wanted := float64(v) + lost[i%m.Cols]
		kept := step * math.Round(wanted/step)
		rounded.Floats[i], lost[i%m.Cols] = float32(kept), wanted-kept
	}
	return rounded
}
