package data

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
)

const defaultValidFraction = 0.1

// parseValid reads Source.Valid as a fraction or a path; "none" is neither.
func parseValid(valid string) (fraction float64, path string, err error) {
	switch fraction, err := strconv.ParseFloat(valid, 64); {
	case valid == "":
		return defaultValidFraction, "", nil
	case valid == "none":
		return 0, "", nil
	case err != nil:
		return 0, valid, nil //nolint:nilerr // not a number, so a path
	case fraction > 0 && fraction < 1:
		return fraction, "", nil
	}
	return 0, "", fmt.Errorf("--valid %s: give a fraction between 0 and 1 such as 0.2, a path, or none", valid)
}

// pool puts the validation rows after the training rows.
func (s *Set) pool() {
	if s.Valid == nil {
		return
	}
	if s.Train.Grey() || s.Valid.Grey() {
		s.Train, s.Valid = s.Train.asGrey(), s.Valid.asGrey()
		s.Train.levels = slices.Concat(s.Train.levels, s.Valid.levels)
	}
	if s.Train.labels = slices.Concat(s.Train.labels, s.Valid.labels); len(s.Train.labels) != s.Train.rows+s.Valid.rows {
		s.Train.labels = nil
	}
	s.Train.words = slices.Concat(s.Train.words, s.Valid.words)
	s.Train.rows += s.Valid.rows
	s.Valid = nil
}

// carve moves a random fraction of the training rows to Valid. Both keep their order and at least one row.
func (s *Set) carve(fraction float64, seed uint64) {
	rows := s.Train.rows
	if rows < 2 {
		return
	}
	n := min(max(int(math.Round(fraction*float64(rows))), 1), rows-1)
	order := rand.New(rand.NewPCG(seed, 0)).Perm(rows)
	slices.Sort(order[:n])
	slices.Sort(order[n:])
	s.Valid, s.Train = s.Train.Select(order[:n]), s.Train.Select(order[n:])
}

// slice returns rows from up to to, sharing their memory.
func (t *Table) slice(from, to int) *Table {
	out := &Table{rows: to - from, columns: t.columns, stride: t.stride, words: t.words[from*t.stride : to*t.stride]}
	if t.Grey() {
		out.levels = t.levels[from*t.columns : to*t.columns]
	}
	if t.Labelled() {
		out.labels = t.labels[from:to]
	}
	return out
}
