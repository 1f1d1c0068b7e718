package data

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// This file tells a header from a first row.

// lineRole is what the first line under any titles turns out to be.
type lineRole int

const (
	firstRow lineRole = iota
	heading
	rowOrNumbers // 0,1,…: a possible row, and the header that pandas gives to unnamed columns
)

// classify describes the columns from the first line and the rows under it.
func (t *textReader) classify(first record, rows []record, thresholded bool) (header, lineRole) {
	width := filled(first.cells)
	for _, r := range rows { // an empty last cell is a column only if some row fills it, or the model has it
		width = max(width, min(len(first.cells), filled(r.cells)))
	}
	if t.model != nil {
		width = max(width, min(len(first.cells), t.model.Columns))
	}
	cells, named := first.cells[:width], t.isNames(first, rows, thresholded)
	if (named || countsFrom(cells, 0) && isIndex(rows, 0)) && hasRowNames(first, rows) {
		cells = append([][]byte{nil}, cells...)
	}
	h := header{width: len(cells)}
	h.index = h.width > 1 && (len(cells[0]) == 0 || string(cells[0]) == pandasIndex)
	const unmistakable = 8 // no real row of this length is a plain count
	switch {
	case h.index && countsFrom(cells[1:], 0) && (h.width > 3 || isIndex(rows, 0)),
		h.width >= unmistakable && (countsFrom(cells, 0) || countsFrom(cells, 1)),
		h.width > 2 && countsFrom(cells, 0) && (!thresholded || len(rows) > 0 && !t.allWhole(rows[0])):
		return h, heading
	case countsFrom(cells, 0):
		return h, rowOrNumbers
	case named, hasYears(cells) && (len(rows) == 0 || !hasYears(rows[0].cells)), h.width > 3 && countsFrom(cells[1:], 0) && t.kind(cells[0]) == word:
		for _, cell := range cells {
			h.names = append(h.names, parseName(cell))
		}
		return h, heading
	}
	return header{width: width}, firstRow
}

// isNames reports whether r is a header of names rather than a row with some text in it.
func (t *textReader) isNames(r record, rows []record, thresholded bool) bool {
	words, aboveValues, others := 0, 0, 0
	for c, cell := range r.cells[:filled(r.cells)] {
		below := missing
		for i := 0; i < len(rows) && (below == missing || below == nothing); i++ {
			if c < len(rows[i].cells) {
				below = t.kind(rows[i].cells[c])
			}
		}
		switch v, kind := parseCell(cell, t.separator); {
		case kind == word:
			words++
			aboveValues += int(bit(below != word))
		case kind == numeral && (v == 0 || v == 1 || thresholded), kind == truth && below != numeral:
			return false
		case c > 0 || len(cell) > 0: // a column may be called 2024, No or NA, if most have plainer names
			others++
		}
	}
	if aboveValues == 0 && t.recurs(r, rows) {
		return false
	}
	return others == 0 && words > 0 || aboveValues > others
}

// recurs tells a first row of words from a header: its cells are categories that the model knows, or
// mostly come again below.
func (t *textReader) recurs(first record, rows []record) bool {
	again := 0
	for c, cell := range first.cells {
		same := func(text string) bool { return len(cell) > 0 && strings.EqualFold(text, string(cell)) }
		if m := t.model; m != nil && slices.ContainsFunc(m.Names, same) {
			return false
		} else if m != nil && slices.ContainsFunc(m.Types, func(c Column) bool { return slices.ContainsFunc(c.Categories, same) }) {
			again++
		} else if slices.ContainsFunc(rows, func(r record) bool { return c < len(r.cells) && same(string(r.cells[c])) }) {
			again++
		}
	}
	return again > 0 && 3*again >= len(first.cells)
}

func (t *textReader) allWhole(r record) bool {
	return !slices.ContainsFunc(r.cells, func(cell []byte) bool {
		v, kind := parseCell(cell, t.separator)
		return kind == word || kind == numeral && v != math.Trunc(v)
	})
}

// hasYears recognises names such as country,2020,2021: all from the first year on are the years after it.
func hasYears(cells [][]byte) bool {
	for c, cell := range cells {
		if v, whole := parseWhole(cell); whole {
			return 1800 < v && v < 2200 && len(cells)-c > 1 && countsFrom(cells[c:], int(v))
		}
	}
	return false
}

// countsFrom reports whether cells spell first, first+1, and so on.
func countsFrom(cells [][]byte, first int) bool {
	for i, cell := range cells {
		if string(cell) != strconv.Itoa(first+i) {
			return false
		}
	}
	return true
}

// isIndex reports whether the first column of rows counts from first.
func isIndex(rows []record, first int) bool {
	for i, r := range rows {
		if len(r.cells) == 0 || !countsFrom(r.cells[:1], first+i) {
			return false
		}
	}
	return len(rows) > 0
}

// hasRowNames recognises a header with no cell above the row names, as R and pandas write it with spaces.
func hasRowNames(top record, rows []record) bool {
	if len(rows) == 0 || filled(top.cells) != len(top.cells) || filled(rows[0].cells) != len(top.cells)+1 {
		return false
	}
	first := rows[0].text
	return top.text[0] == '"' && first[0] == '"' ||
		len(rows) > 1 && isIndex(rows, 1) || len(rows) > 2 && isIndex(rows, 0) // an index reaches 2; a binary column cannot
}
