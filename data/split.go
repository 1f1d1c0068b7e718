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
	a, b := s.Train, s.Valid
	if b == nil {
		return
	}
	if a.Grey() || b.Grey() {
		a.makeGrey()
		b.makeGrey()
	}
	if a.labels == nil || b.labels == nil {
		a.labels, b.labels = nil, nil
	}
	n := [2]int{a.rows, b.rows}
	a.stores = stores{
		join(a.words, b.words, n), join(a.gaps, b.gaps, n), join(a.levels, b.levels, n), join(a.numbers, b.numbers, n),
		join(a.labels, b.labels, n), join(a.ids, b.ids, n), join(a.unseen, b.unseen, n),
	}
	a.rows, s.Valid = a.rows+b.rows, nil
}

// join puts together two stores of so many rows. One that is nil counts as zeros.
func join[T any](a, b []T, rows [2]int) []T {
	width := max(len(a)/rows[0], len(b)/rows[1])
	if width == 0 {
		return nil
	}
	out := make([]T, width*(rows[0]+rows[1]))
	copy(out, a)
	copy(out[width*rows[0]:], b)
	return out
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
	s.Valid = s.Train.Select(order[:n])
	s.Train = s.Train.gather(order[n:], true)
}
