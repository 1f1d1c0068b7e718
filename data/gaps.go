package data

import (
	"math"
	"slices"
)

// Complete tells whether no cell is missing.
func (t *Table) Complete() bool { return !anySet(t.gaps) }

func anySet(words []uint64) bool {
	return slices.ContainsFunc(words, func(w uint64) bool { return w != 0 })
}

// Gaps returns a view of the bits that mark the units of a row's missing cells, or nil if it has none.
func (t *Table) Gaps(r int) []uint64 {
	if t.gaps == nil || !anySet(t.gaps[r*t.stride:][:t.stride]) {
		return nil
	}
	return t.gaps[r*t.stride:][:t.stride]
}

// Missing tells whether a unit belongs to a missing cell.
func (t *Table) Missing(r, unit int) bool {
	return t.gaps != nil && t.gaps[r*t.stride+unit/64]>>(unit%64)&1 == 1
}

// Hide makes a cell missing.
func (t *Table) Hide(r int, column Span) {
	if t.gaps == nil {
		t.gaps = make([]uint64, len(t.words))
	}
	for unit := column.First; unit < column.End; unit++ {
		t.gaps[r*t.stride+unit/64] |= 1 << (unit % 64)
		t.setLevel(r, unit, 0)
	}
}

// Observed returns, for each unit, the number of rows in which it is not missing.
func (t *Table) Observed() []int {
	counts := t.count(t.gaps)
	for unit, gaps := range counts {
		counts[unit] = t.rows - gaps
	}
	return counts
}

// Surprise returns −ln of the probability of a row's cells that hold categories which s lacks. Each is
// taken to be as rare as anything that none of the training rows had.
func (s Schema) Surprise(t *Table, r int) float64 {
	if t.unseen == nil {
		return 0
	}
	return float64(len(t.unseen[r])) * math.Log(float64(s.Rows+2))
}
