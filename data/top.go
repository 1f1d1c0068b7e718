package data

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// This file works out the top of a text file: its separator, titles, header and row names.
// A line is passed over only on evidence that it is no row; in doubt it is read as one, and fails loudly.

const (
	separators  = "\t;|, "     // on a tie the first wins: "1,0;0,0" is two decimals
	pandasIndex = "Unnamed: 0" // what an index is called after a round trip through pandas

	sampleLines = 50
	sampleBytes = 1 << 18
)

// record is a line with its cells.
type record struct {
	line
	cells [][]byte
}

// readTop consumes what comes before the first row.
func (t *textReader) readTop(thresholded bool) (header, error) {
	sample, err := t.sample()
	if err != nil {
		return header{}, err
	}
	width := commonWidth(sample)
	sample = slices.DeleteFunc(sample, func(r record) bool {
		t.skipped += int(bit(isFiller(r.text, r.cells, width)))
		return isFiller(r.text, r.cells, width)
	})
	if len(sample) == 0 {
		return header{}, errNoRows
	}

	start := t.countTitles(sample, width)
	for _, r := range sample[:start] {
		t.notes = append(t.notes, fmt.Sprintf("skipped line %d as a title: %s", r.number, quote(string(r.text))))
	}
	first, rows := sample[start], sample[start+1:]
	t.widthLine = first.number
	h := header{width: filled(first.cells)}
	for _, r := range rows { // an empty last cell is a column only if some row fills it
		h.width = max(h.width, min(len(first.cells), filled(r.cells)))
	}
	cells := first.cells[:h.width]
	if h.width == 0 {
		return h, errNoRows
	}
	if hasRowNames(first, rows) && t.isNames(first, rows, thresholded) {
		cells = append([][]byte{nil}, cells...)
		h.width = len(cells)
	}
	unnamed := h.width > 1 && (len(cells[0]) == 0 || string(cells[0]) == pandasIndex)

	numbered, err := t.isNumbering(cells, thresholded)
	switch {
	case err != nil:
		return h, fmt.Errorf("line %d: %w", first.number, err)
	case numbered || unnamed && countsFrom(cells[1:], 0) && isIndex(rows, 0):
		h.index = unnamed
		t.notes = append(t.notes, fmt.Sprintf("line %d is a header of column numbers", first.number))
	case t.isNames(first, rows, thresholded) || h.width > 3 && countsFrom(cells[1:], 0) && t.kind(cells[0]) == word:
		h.index = unnamed
		for _, cell := range cells {
			h.names = append(h.names, parseName(cell))
		}
		t.notes = append(t.notes, fmt.Sprintf("line %d is a header", first.number))
	default:
		rows = sample[start:]
	}
	var back []line
	for _, r := range rows {
		back = append(back, r.line)
	}
	t.ahead = append(back, t.ahead...)
	return h, nil
}

// sample chooses the separator and returns the first records.
func (t *textReader) sample() ([]record, error) {
	var lines []line
	for size := 0; len(lines) < sampleLines && (size < sampleBytes || len(lines) < 4); {
		l, err := t.nextContent()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if bytes.IndexByte(l.text, 0) >= 0 {
			return nil, errors.New("is neither text, IDX, .npy nor MATLAB v5; save it as CSV in UTF-8")
		}
		lines = append(lines, line{l.number, bytes.Clone(l.text)})
		size += len(l.text)
	}
	t.separator, t.ahead = chooseSeparator(lines), lines
	var sample []record
	for len(t.ahead) > 0 {
		l, _ := t.next() // a line put back cannot fail
		cells, err := t.record(nil, &l, t.separator)
		if err != nil {
			return nil, err
		}
		sample = append(sample, record{l, cells})
	}
	return sample, nil
}

// chooseSeparator returns the separator that uncovers the most values.
func chooseSeparator(lines []line) byte {
	best, most := byte(','), 0
	var cells [][]byte
	for _, separator := range []byte(separators) {
		values := 0
		for _, l := range lines {
			cells, _ = splitCells(cells[:0], l.text, separator)
			for _, cell := range cells {
				_, kind := parseCell(cell, separator)
				values += int(bit(kind != word && len(cell) > 0))
			}
		}
		if values > most {
			best, most = separator, values
		}
	}
	return best
}

// commonWidth returns the commonest number of cells, the later on a tie.
func commonWidth(sample []record) int {
	counts, width := map[int]int{}, 0
	for _, r := range sample {
		n := filled(r.cells)
		if counts[n]++; counts[n] >= counts[width] {
			width = n
		}
	}
	return width
}

func (t *textReader) kind(cell []byte) cellKind {
	_, kind := parseCell(cell, t.separator)
	return kind
}

// countTitles returns how many records come before the header or, without one, before the first row.
func (t *textReader) countTitles(sample []record, width int) int {
	// Cut at every separator, so that a row with the wrong one still shows its values.
	census := func(r record) (words, values, bits int) {
		for token := range bytes.FieldsFuncSeq(r.text, func(c rune) bool { return c == '"' || strings.ContainsRune(separators, c) }) {
			v, kind := parseCell(token, t.separator)
			words, values = words+int(bit(kind == word)), values+int(bit(kind != word))
			bits += int(bit(kind != word && (v == 0 || v == 1)))
		}
		return words, values, bits
	}
	n := 0
	for ; n < len(sample)-1; n++ {
		r := sample[n]
		if words, values, _ := census(r); filled(r.cells) == width || values > words || hasRowNames(r, sample[n+1:]) {
			break
		}
	}
	if below := sample[n]; t.isNames(below, sample[n+1:], false) || width > 2 && countsFrom(below.cells[1:], 1-int(bit(len(below.cells[0]) == 0))) {
		return n
	}
	// With no header under it, a title could be a damaged first row or a header of the wrong width.
	for i, r := range sample[:n] {
		if _, _, bits := census(r); bits > 0 || r.text[0]-'0' <= 9 || filled(r.cells) > 1 && t.separator != ' ' {
			return i
		}
	}
	return n
}

// isNames reports whether r is a header of names rather than a row with some text in it.
func (t *textReader) isNames(r record, rows []record, thresholded bool) bool {
	words, others := 0, 0
	for c, cell := range r.cells {
		switch v, kind := parseCell(cell, t.separator); kind {
		case word:
			words++
		case numeral:
			if v == 0 || v == 1 || thresholded {
				return false
			}
			others++
		case truth: // a column may be called "No", but not above answers
			if len(rows) == 0 || c >= len(rows[0].cells) || t.kind(rows[0].cells[c]) == truth {
				return false
			}
			others++
		}
	}
	return words > others
}

// isNumbering reports whether cells are the header 0,1,2,… that pandas gives unnamed columns.
func (t *textReader) isNumbering(cells [][]byte, thresholded bool) (bool, error) {
	const unmistakable = 8 // a real row this long is not a plain count
	if len(cells) > 3 && len(cells[0]) == 0 {
		return countsFrom(cells[1:], 0) || countsFrom(cells[1:], 1), nil
	}
	switch {
	case len(cells) >= unmistakable:
		return countsFrom(cells, 0) || countsFrom(cells, 1), nil
	case !countsFrom(cells, 0):
		return false, nil
	case len(cells) < 3:
		t.notes = append(t.notes, "the first line was read as a row; remove it if it is a header of column numbers")
		return false, nil
	case thresholded:
		return false, errors.New("0, 1, 2, … may be a row or a header of column numbers; replace a header with names, or put names above a row")
	}
	return true, nil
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

// hasRowNames recognises R's write.table, whose header has no cell above the row names.
func hasRowNames(top record, rows []record) bool {
	if len(rows) == 0 || filled(top.cells) != len(top.cells) || filled(rows[0].cells) != len(top.cells)+1 {
		return false
	}
	first := rows[0].text
	return top.text[0] == '"' && first[0] == '"' && first[len(first)-1] != '"' || len(rows) > 1 && isIndex(rows, 1)
}
