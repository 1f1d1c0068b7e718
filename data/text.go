package data

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
)

var errNoRows = errors.New("has no rows of data; give a file with one example in each row")

// textReader reads delimited text.
type textReader struct {
	*lineReader
	model     *Schema // or nil
	separator byte
	widthLine int // the line that set the number of columns
	skipped   int
	notes     []string

	totals       []int // the first lines that start with a word such as "Total"
	comma, point place // the first number with a decimal comma, and the first that may have a thousands point
}

func readText(r io.Reader, u rules) (*Set, error) {
	t := &textReader{lineReader: newLineReader(r), model: u.model}
	switch top, err := t.peek(); {
	case err != nil:
		return nil, err
	case isFASTA(top):
		return t.readFASTA(u)
	case isLibSVM(top):
		return t.readLibSVM(u)
	}
	h, err := t.readTop(u.numeric())
	if err != nil {
		return nil, err
	}
	b, err := newBuilder(u, h)
	if err != nil {
		return nil, err
	}
	if err := t.readRows(b); !errors.Is(err, io.EOF) {
		return nil, err
	}
	if b.rows == 0 {
		return nil, errNoRows
	}
	if len(t.totals) == 1 && t.totals[0] == b.line && b.rows > 1 && !u.onlyLabels {
		return nil, fmt.Errorf("line %d looks like a row of totals; remove it, or reword its first cell if it is an example", b.line)
	}
	if t.comma.row > 0 && t.point.row > 0 {
		return nil, fmt.Errorf("%s has a decimal comma, in %s, so the point in %s on %s may mark thousands; write numbers without those", t.comma, quote(t.comma.text), quote(t.point.text), t.point)
	}
	if t.skipped > 0 {
		t.notes = append(t.notes, "skipped "+count(t.skipped, "empty or comment line"))
	}
	b.notes = append(t.notes, b.notes...)
	return assemble(b, nil, nil)
}

// readRows feeds b until an error, which is io.EOF if all went well.
func (t *textReader) readRows(b *builder) error {
	var cells [][]byte
	packed, digits := make([]uint64, (b.width+63)/64), newLanes(2, uint64(t.separator)<<8|'0', uint64(t.separator)<<8|'1')
	for {
		l, err := t.nextContent()
		if err != nil {
			return err
		}
		if (len(l.text)+1)/2 == b.width && digits.pack(packed, l.text) || packDecimals(packed, l.text, b.width, t.separator) {
			b.line = l.number
			b.pushRow(packed)
		} else {
			if cells, err = t.record(cells, &l, t.separator); err != nil {
				return err
			}
			if isFiller(l.text, cells, b.width) {
				t.skipped++
				continue
			}
			if err := t.pushRow(b, l.number, cells); err != nil {
				return err
			}
		}
		if err := cmp.Or(b.addRows(1), b.nextRow()); err != nil {
			return err
		}
	}
}

// nextContent returns the next line that is neither blank nor a comment.
func (t *textReader) nextContent() (line, error) {
	for ; t.skipped < maxSkipped; t.skipped++ {
		if l, err := t.next(); err != nil || !isBlankOrComment(l.text) {
			return l, err
		}
	}
	return line{}, fmt.Errorf("has more than the limit of %d empty or comment lines; remove them", maxSkipped)
}

// isBlankOrComment recognises most lines to skip without cutting them into cells. Ctrl-Z ends a DOS file.
func isBlankOrComment(text []byte) bool {
	return len(bytes.TrimLeft(text, separators+"\x1a")) == 0 || text[0] == '#' && (len(text) == 1 || text[1] == ' ' || text[1] == '#')
}

// isFiller recognises the other lines to skip: quoted empty cells, and comments with no space
// after the mark. As "#N/A,1,0" and "#7,1,0" are rows, such a line is a comment only if it has the wrong width
// and no 0 or 1.
func isFiller(text []byte, cells [][]byte, width int) bool {
	n := filled(cells)
	isBit := func(cell []byte) bool { return string(cell) == "0" || string(cell) == "1" }
	return n == 0 && width > 1 || text[0] == '#' && n != width && !slices.ContainsFunc(cells, isBit)
}

func (t *textReader) pushRow(b *builder, number int, cells [][]byte) error {
	ragged, hint := len(cells) < b.width || filled(cells) > b.width, ""
	if b.rows == 0 {
		hint = fmt.Sprintf(` (if line %d is a title, start it with "# "; a header needs a name, not a number, for each column)`, t.widthLine)
	}
	if ragged {
		return fmt.Errorf("line %d has %s, but line %d has %d; give every row the same columns%s",
			number, count(filled(cells), "cell"), t.widthLine, b.width, hint)
	}
	if b.line = number; len(t.totals) < 2 && slices.Contains([]string{"total", "totals", "grand total", "sum"}, foldName(string(cells[0]))) {
		t.totals = append(t.totals, number)
	}
	for c, cell := range cells[:b.width] {
		if t.separator == ';' && b.types[c] != unused && b.types[c] != Categorical {
			t.watchMarks(b, cell)
		}
		if err := b.pushText(c, cell, t.separator); err != nil {
			return err
		}
	}
	return nil
}

func (t *textReader) watchMarks(b *builder, cell []byte) {
	mark := bytes.IndexAny(cell, ",.")
	switch {
	case mark < 1:
	case cell[mark] == ',' && t.comma.row == 0 && t.kind(cell) == numeral:
		t.comma = b.here(string(cell))
	case cell[mark] == '.' && t.point.row == 0 && len(cell) == mark+4 && cell[0] != '0' && t.kind(cell) == numeral:
		t.point = b.here(string(cell))
	}
}

// appendNames appends a line of names, if there are any.
func appendNames(buf []byte, names []string, separator byte) []byte {
	for _, name := range names {
		buf = append(append(buf, formatName(name)...), separator)
	}
	if len(names) > 0 {
		buf[len(buf)-1] = '\n'
	}
	return buf
}
