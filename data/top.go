package data

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// This file works out the top of a text file: its separator, its titles, and where its rows begin.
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
	t.skipped += len(sample)
	sample = slices.DeleteFunc(sample, func(r record) bool { return isFiller(r.text, r.cells, width) })
	t.skipped -= len(sample)
	if len(sample) == 0 {
		return header{}, errNoRows
	}

	start := t.countTitles(sample, width, thresholded)
	for _, r := range sample[:start] {
		t.notes = append(t.notes, fmt.Sprintf("skipped line %d as a title: %s", r.number, quote(string(r.text))))
	}
	rows := sample[start:]
	t.widthLine = rows[0].number
	h, role := t.classify(rows[0], rows[1:], thresholded)
	switch {
	case h.width == 0:
		return h, errNoRows
	case role == rowOrNumbers && h.width > 2:
		return h, fmt.Errorf("line %d counts 0, 1, 2 and may be a row or a header; replace a header with names, or put names above a row", t.widthLine)
	case role == rowOrNumbers:
		t.notes = append(t.notes, fmt.Sprintf("line %d was read as a row; remove it if it is a header of column numbers", t.widthLine))
	case role == heading:
		t.notes = append(t.notes, fmt.Sprintf("line %d is a header", t.widthLine))
		rows = rows[1:]
	}
	var back []line
	for _, r := range rows {
		back = append(back, r.line)
	}
	t.ahead = append(back, t.ahead...)
	return h, nil
}

// peek returns the first lines that have content, and puts them back.
func (t *textReader) peek() ([]line, error) {
	var lines []line
	for size, quotes := 0, 0; len(lines) < sampleLines && (size < sampleBytes || len(lines) < 4); {
		next := t.nextContent
		if quotes%2 == 1 { // inside a quoted cell, nothing is a comment
			next = t.next
		}
		l, err := next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if bytes.IndexByte(l.text, 0) >= 0 {
			return nil, fmt.Errorf("line %d holds a NUL byte, so this is neither text, IDX, .npy nor MATLAB v5; save it as CSV in UTF-8", l.number)
		}
		lines = append(lines, line{l.number, bytes.Clone(l.text)})
		size, quotes = size+len(l.text), quotes+bytes.Count(l.text, []byte(`"`))
	}
	t.ahead = lines
	return lines, nil
}

// sample chooses the separator and returns the records of the lines that were put back.
func (t *textReader) sample() ([]record, error) {
	t.separator = chooseSeparator(t.ahead)
	var sample []record
	for len(t.ahead) > 0 {
		if isBlankOrComment(t.ahead[0].text) {
			t.ahead, t.skipped = t.ahead[1:], t.skipped+1
			continue
		}
		l, _ := t.next() // a line put back cannot fail
		cells, err := t.record(nil, &l, t.separator)
		if err != nil {
			return nil, err
		}
		sample = append(sample, record{l, cells})
	}
	return sample, nil
}

// chooseSeparator returns the separator that uncovers the most values in lines of one width, so that numbers
// in a title or in names do not tip the balance. Later lines are likelier to be rows, and weigh more. Among
// words alone, the one that cuts the most lines alike wins.
func chooseSeparator(lines []line) byte {
	const perValue = 4 * sampleLines * sampleLines
	best, most := byte(','), 0
	var cells [][]byte
	for _, separator := range []byte(separators) {
		byWidth := map[int]int{}
		for i, l := range lines {
			cells, _ = splitCells(cells[:0], l.text, separator)
			score := int(bit(len(cells) > 1))
			for _, cell := range cells {
				if _, kind := parseCell(cell, separator); kind != word && len(cell) > 0 {
					score += perValue
				} else if separator == ' ' && l.text[0] != '"' && bytes.ContainsAny(cell, ";|,") { // the spaces may be within cells
					score -= len(cells) * perValue
				}
			}
			byWidth[len(cells)] += (1 + i) * max(score, 0)
			if byWidth[len(cells)] > most {
				best, most = separator, byWidth[len(cells)]
			}
		}
	}
	return best
}

// commonWidth returns the commonest number of cells, the later on a tie. Rows whose last cells are missing
// count towards the fullest that has as many separators.
func commonWidth(sample []record) int {
	fullest := map[int]int{}
	for _, r := range sample {
		fullest[len(r.cells)] = max(fullest[len(r.cells)], filled(r.cells))
	}
	counts, width := map[int]int{}, 0
	for _, r := range sample {
		n := fullest[len(r.cells)]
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
func (t *textReader) countTitles(sample []record, width int, thresholded bool) int {
	n, doubtful := 0, len(sample)
	for ; n < len(sample)-1; n++ {
		r := sample[n]
		// Cut at every separator, so that a row with the wrong one still shows its values.
		words, values, binary := 0, 0, false
		for token := range bytes.FieldsFuncSeq(r.text, func(c rune) bool { return strings.ContainsRune(separators+`"`, c) }) {
			if v, kind := parseCell(token, t.separator); kind == word {
				words++
			} else {
				values, binary = values+1, binary || v == 0 || v == 1
			}
		}
		if filled(r.cells) == width || values > words || hasRowNames(r, sample[n+1:]) {
			break
		}
		if binary || r.text[0]-'0' <= 9 || filled(r.cells) > 1 && t.separator != ' ' {
			doubtful = min(doubtful, n)
		}
	}
	if _, role := t.classify(sample[n], sample[n+1:], thresholded); role == heading {
		return n
	}
	// With no header under it, a doubtful title could be a damaged first row or a header of the wrong width.
	return min(n, doubtful)
}
