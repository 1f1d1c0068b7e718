package models

import (
	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
)

// The names under which programs take rows, and the marks of their missing cells.
const (
	InputRows = "data"
	InputGaps = "gaps"
)

// given is rows with missing cells. gaps is 1 for the units of those, which are 0 in rows.
type given struct {
	rows, gaps graph.Tensor
	grey       bool
	offset     graph.Tensor // of the hidden input: what tempering takes from rows with their gaps at the mean
}

// Given returns the net whose draws fill only the gaps in rows, which are of the type t.
func (n Net) Given(rows, gaps graph.Tensor, t graph.Type) Net {
	n.given = &given{rows: rows, gaps: gaps, grey: t == graph.Real}
	return n
}

// Gaps is 1 for the units that a net was not given.
func (n Net) Gaps() graph.Tensor { return n.given.gaps }

// Merged returns the given cells, and v in place of all others.
func (n Net) Merged(v graph.Tensor) graph.Tensor {
	if n.given == nil {
		return v
	}
	return n.given.rows.Add(n.given.gaps.Mul(v))
}

// Fill puts row r of a table into row i of a feed, with its gaps if the program takes those.
func Fill(feed graph.Feed, i int, from *data.Table, r int) {
	CopyRow(feed[InputRows], i, from, r)
	if gaps, wanted := feed[InputGaps]; wanted {
		clear(gaps.BitRow(i))
		copy(gaps.BitRow(i), from.Gaps(r))
	}
}
