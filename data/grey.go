package data

import (
	"math"
)

// The types of column.
const (
	Binary      = "binary"
	Probability = "probability" // from 0 to 1, such as a grey level
)

// fullLevel stands for 1. As a multiple of 255, it keeps 8-bit levels exact.
const fullLevel = math.MaxUint16

func level(p float64) uint16 { return uint16(min(max(p, 0), 1)*fullLevel + 0.5) }

// NewGreyTable returns a table of zeros that can hold probabilities, to 16 bits.
func NewGreyTable(rows, columns int) *Table {
	t := NewTable(rows, columns)
	t.levels = make([]uint16, rows*columns)
	return t
}

// Grey tells whether t holds probabilities. Such rows have no likelihood.
func (t *Table) Grey() bool { return t.levels != nil }

func (t *Table) levelRow(r int) []uint16 { return t.levels[r*t.columns:][:t.columns] }

// Values writes row r into a slice as long as the table is wide.
func (t *Table) Values(r int, into []float32) {
	if !t.Grey() {
		for c := range into {
			into[c] = float32(bit(t.At(r, c)))
		}
		return
	}
	for c, l := range t.levelRow(r) {
		into[c] = float32(l) / fullLevel
	}
}

// SetValues stores a row of probabilities. Unless t is grey, they are rounded.
func (t *Table) SetValues(r int, values []float32) {
	for c, p := range values {
		t.setLevel(r, c, level(float64(p)))
	}
}

func (t *Table) setLevel(r, c int, l uint16) {
	if t.Set(r, c, l > fullLevel/2); t.Grey() {
		t.levels[r*t.columns+c] = l
	}
}

// Sums returns the sum of each column.
func (t *Table) Sums() []float64 {
	sums := make([]float64, t.columns)
	if !t.Grey() {
		for c, ones := range t.Ones() {
			sums[c] = float64(ones)
		}
		return sums
	}
	for r := range t.rows {
		for c, l := range t.levelRow(r) {
			sums[c] += float64(l) / fullLevel
		}
	}
	return sums
}

// asGrey returns t, or a grey copy if it is binary.
func (t *Table) asGrey() *Table {
	if t.Grey() {
		return t
	}
	out, values := NewGreyTable(t.rows, t.columns), make([]float32, t.columns)
	for r := range t.rows {
		t.Values(r, values)
		out.SetValues(r, values)
	}
	out.labels = t.labels
	return out
}
