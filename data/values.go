package data

import (
	"math"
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

// Dense tells whether bits alone cannot hold the rows.
func (t *Table) Dense() bool { return t.Grey() || t.reals != nil }

// mostDeviations keeps the squares of a wild real cell within float32.
const mostDeviations = 1e9

// Values writes the units of row r into a slice as long as the table is wide.
func (t *Table) Values(r int, into []float32) {
	if t.Grey() {
		for c, l := range t.levelRow(r) {
			into[c] = float32(l) / fullLevel
		}
		return
	}
	row := t.Row(r)
	if len(t.reals) < len(into) {
		for c := range into {
			into[c] = float32(row[c/64] >> (c % 64) & 1)
		}
	}
	numbers, complete := t.numbers[r*len(t.reals):], t.Gaps(r) == nil
	for i := range t.reals {
		span := &t.reals[i]
		u := (numbers[i] - span.Mean) / span.Scale
		if math.Abs(u) > mostDeviations {
			u = math.Copysign(mostDeviations, u)
		}
		if into[span.First] = float32(u); !complete && t.Missing(r, span.First) {
			into[span.First] = 0
		}
	}
}

// SetValues stores the units of a row. Unless t is grey, those that are not real are rounded.
func (t *Table) SetValues(r int, values []float32) {
	for c, p := range values {
		t.setLevel(r, c, level(float64(p)))
	}
	for _, span := range t.reals {
		t.Set(r, span.First, false)
		*t.number(r, span) = span.number32(values[span.First])
	}
}

// number32 returns the cell that a real unit stands for, without the digits that a float32 cannot know.
func (c *Column) number32(unit float32) float64 {
	power := math.Pow10(min(6-int(math.Floor(math.Log10(c.Scale))), 200))
	return math.Round((c.Mean+c.Scale*float64(unit))*power) / power
}

func (t *Table) setLevel(r, c int, l uint16) {
	if t.Set(r, c, l > fullLevel/2); t.Grey() {
		t.levels[r*t.columns+c] = l
	}
}

// Sums returns the sum of each unit.
func (t *Table) Sums() []float64 {
	sums := make([]float64, t.columns)
	if !t.Dense() {
		for c, ones := range t.Ones() {
			sums[c] = float64(ones)
		}
		return sums
	}
	values := make([]float32, t.columns)
	for r := range t.rows {
		t.Values(r, values)
		for c, v := range values {
			sums[c] += float64(v)
		}
	}
	return sums
}

// makeGrey lets a binary table hold probabilities.
func (t *Table) makeGrey() {
	if t.Grey() {
		return
	}
	t.levels = make([]uint16, t.rows*t.columns)
	for i := range t.levels {
		t.levels[i] = fullLevel * uint16(bit(t.At(i/t.columns, i%t.columns)))
	}
}

// Cells returns row r as the user knows it: a float64 for each number, and a string for each word.
func (t *Table) Cells(r int) []any {
	var cells []any
	for _, span := range t.schema.Spans() {
		place := int(bit(t.At(r, span.First)))
		if span.Type == Categorical {
			for place = 0; span.First+place < span.End-1 && !t.At(r, span.First+place); {
				place++
			}
		}
		switch {
		case span.Type == Real:
			cells = append(cells, *t.number(r, span))
		case span.Categories == nil:
			cells = append(cells, float64(place))
		default:
			cells = append(cells, span.Categories[place])
		}
	}
	return cells
}
