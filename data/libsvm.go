package data

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"unique"
)

// sparseRow is a line of a libsvm file, which lists the cells that are not zero: LABEL INDEX:VALUE …
type sparseRow struct {
	line    int
	label   string
	indices []int32
	values  []float64 // nil if all are 1
}

// parseSparse returns the first token that is wrong, or nil.
func parseSparse(l line) (row sparseRow, wrong []byte) {
	text, _, _ := bytes.Cut(l.text, []byte("#"))
	row.line = l.number
	for token := range bytes.FieldsSeq(text) {
		index, value, paired := bytes.Cut(token, []byte(":"))
		i, whole := parseWhole(index)
		v, kind := parseCell(value, ' ')
		switch {
		case !paired && row.label == "" && row.indices == nil && len(token) <= maxWordBytes:
			row.label = unique.Make(string(token)).Value()
		case string(index) == "qid":
		case !whole || len(value) == 0 || kind == word || i > maxColumns || len(row.indices) > 0 && int32(i) <= row.indices[len(row.indices)-1]:
			return row, token
		default:
			if row.indices = append(row.indices, int32(i)); v != 1 || row.values != nil {
				for len(row.values) < len(row.indices)-1 {
					row.values = append(row.values, 1)
				}
				row.values = append(row.values, v)
			}
		}
	}
	return row, nil
}

// isLibSVM goes by the first line that has more than a label.
func isLibSVM(top []line) bool {
	i := slices.IndexFunc(top, func(l line) bool { return bytes.ContainsAny(bytes.TrimSpace(l.text), " \t:") })
	if i < 0 {
		return false
	}
	row, _ := parseSparse(top[i])
	_, kind := parseCell([]byte(row.label), ';')
	return row.indices != nil && kind != word
}

func (t *textReader) readLibSVM(u rules) (*Set, error) {
	var rows []sparseRow
	lowest, highest := int32(1), int32(0)
	for entries := 0; ; {
		l, err := t.nextContent()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		row, wrong := parseSparse(l)
		if wrong != nil {
			return nil, fmt.Errorf("line %d: %s is not INDEX:VALUE; give rising indices, up to the limit of %d", l.number, quote(string(wrong)), maxColumns)
		}
		if n := len(row.indices); n > 0 {
			lowest, highest = min(lowest, row.indices[0]), max(highest, row.indices[n-1])
		}
		if rows, entries = append(rows, row), entries+len(row.indices)+8; entries > maxTallied {
			return nil, fmt.Errorf("has more than the limit of %d entries; use fewer rows", maxTallied)
		}
	}
	if u.model != nil && u.model.FromZero {
		lowest = 0
	}
	h := header{width: int(highest - lowest + 1)}
	if u.model != nil { // the last columns may be all zero
		h.width = max(h.width, u.model.Columns+len(u.model.Ignore))
	}
	if foldName(u.label) == namedLabel {
		u.label = ""
	}
	b, err := newBuilder(u, h)
	if err != nil {
		return nil, err
	}
	if err := b.addRows(len(rows)); err != nil {
		return nil, err
	}
	var labels []string
	packed := NewTable(1, h.width)
	for _, row := range rows {
		if err := cmp.Or(b.pushSparse(row, lowest, packed), b.nextRow()); err != nil {
			return nil, err
		}
		labels = append(labels, row.label)
	}
	if b.labels == nil && !slices.Contains(labels, "") {
		b.labels = labels
	}
	b.schema.FromZero, b.notes = lowest == 0, append(b.notes, "libsvm, with columns from index "+strconv.Itoa(int(lowest)))
	return assemble(b, nil, nil)
}

func (b *builder) pushSparse(row sparseRow, lowest int32, packed *Table) error {
	if b.line = row.line; row.values == nil {
		clear(packed.words)
		for _, i := range row.indices {
			packed.Set(0, int(i-lowest), true)
		}
		b.pushRow(packed.words)
		return nil
	}
	for c := range b.width {
		v := 0.0
		if len(row.indices) > 0 && int(row.indices[0]-lowest) == c {
			v, row.indices, row.values = row.values[0], row.indices[1:], row.values[1:]
		}
		if err := b.pushNumber(c, v, nil); err != nil {
			return err
		}
	}
	return nil
}
