package graph

import "slices"

// Matrix is a value on the host, row by row. It has Floats if it is Real. If it is Binary it has
// Bits, where each row starts a new word, column c is bit c%64 of word c/64, and spare bits are zero.
type Matrix struct {
	Shape
	Floats []float32
	Bits   []uint64
}

// NewMatrix returns a matrix of zeros.
func NewMatrix(s Shape, t Type) Matrix {
	if t == Binary {
		return Matrix{Shape: s, Bits: make([]uint64, s.Rows*s.Words())}
	}
	return Matrix{Shape: s, Floats: make([]float32, s.Rows*s.Cols)}
}

// RowVector wraps values as a 1×n matrix.
func RowVector(values ...float32) Matrix { return Matrix{Shape: Shape{1, len(values)}, Floats: values} }

// Words returns the length of a row of bits.
func (s Shape) Words() int { return (s.Cols + 63) / 64 }

// Type tells how m is stored.
func (m Matrix) Type() Type { return m.Bits != nil }

// BitRow returns a view of one row of a Binary matrix.
func (m Matrix) BitRow(r int) []uint64 { return m.Bits[r*m.Words():][:m.Words()] }

// Slice returns a view of n rows.
func (m Matrix) Slice(first, n int) Matrix {
	if m.Type() == Binary {
		return Matrix{Shape: Shape{n, m.Cols}, Bits: m.Bits[first*m.Words():][:n*m.Words()]}
	}
	return Matrix{Shape: Shape{n, m.Cols}, Floats: m.Floats[first*m.Cols:][:n*m.Cols]}
}

// At returns an element.
func (m Matrix) At(r, c int) float32 {
	if m.Type() == Binary {
		return float32(m.BitRow(r)[c/64] >> (c % 64) & 1)
	}
	return m.Floats[r*m.Cols+c]
}

// Set stores an element. In a Binary matrix anything but 0 is 1.
func (m Matrix) Set(r, c int, v float32) {
	switch {
	case m.Type() == Real:
		m.Floats[r*m.Cols+c] = v
	case v == 0:
		m.BitRow(r)[c/64] &^= 1 << (c % 64)
	default:
		m.BitRow(r)[c/64] |= 1 << (c % 64)
	}
}

// CopyFrom copies the top left corner that m and from have in common.
func (m Matrix) CopyFrom(from Matrix) {
	for r := range min(m.Rows, from.Rows) {
		if m.Type() == Real && from.Type() == Real {
			copy(m.Slice(r, 1).Floats, from.Slice(r, 1).Floats)
			continue
		}
		for c := range min(m.Cols, from.Cols) {
			m.Set(r, c, from.At(r, c))
		}
	}
}

// Resized returns a copy that is cropped, or padded with zeros, to shape s.
func (m Matrix) Resized(s Shape) Matrix {
	out := NewMatrix(s, m.Type())
	out.CopyFrom(m)
	return out
}

// Transposed returns a transposed copy.
func (m Matrix) Transposed() Matrix {
	out := NewMatrix(Shape{m.Cols, m.Rows}, m.Type())
	for r := range m.Rows {
		for c := range m.Cols {
			out.Set(c, r, m.At(r, c))
		}
	}
	return out
}

// Float64s returns a copy of the elements of a Real matrix.
func (m Matrix) Float64s() []float64 {
	out := make([]float64, len(m.Floats))
	for i, v := range m.Floats {
		out[i] = float64(v)
	}
	return out
}

// Finite tells whether no element is NaN or infinite.
func (m Matrix) Finite() bool {
	return !slices.ContainsFunc(m.Floats, func(v float32) bool { return v-v != 0 })
}
