package data

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

var errNoRows = errors.New("has no rows of data; give a file with one example in each row")

// textReader reads delimited text.
type textReader struct {
	*lineReader
	separator byte
	widthLine int // the line that set the number of columns
	skipped   int
	notes     []string
}

func readText(r io.Reader, u rules) (*Set, error) {
	t := &textReader{lineReader: newLineReader(r)}
	h, err := t.readTop(u.binarize != nil || u.fullScale > 0 || u.onlyLabels)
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
	if t.skipped > 0 {
		t.notes = append(t.notes, "skipped "+count(t.skipped, "empty or comment line"))
	}
	b.notes = append(t.notes, b.notes...)
	return assemble(b, nil, nil)
}

// readRows feeds b until an error, which is io.EOF if all went well.
func (t *textReader) readRows(b *builder) error {
	var cells [][]byte
	packed := make([]uint64, (b.width+63)/64)
	for {
		l, err := t.nextContent()
		if err != nil {
			return err
		}
		if packDigits(packed, l.text, b.width, t.separator) || packDecimals(packed, l.text, b.width, t.separator) {
			for i, w := range packed {
				b.pushBits(w, min(64, b.width-64*i))
			}
			if c := b.labelColumn; c >= 0 {
				b.labels = append(b.labels, []string{"0", "1"}[packed[c/64]>>(c%64)&1])
			}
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
		if err := b.addRows(1); err != nil {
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
	if b.rows == 0 && (ragged || b.names == nil) {
		hint = fmt.Sprintf(` (if line %d is a title, start it with "# "; a header needs a name, not a number, for each column)`, t.widthLine)
	}
	if ragged {
		return fmt.Errorf("line %d has %s, but line %d has %d; give every row the same columns%s",
			number, count(filled(cells), "cell"), t.widthLine, b.width, hint)
	}
	for c, cell := range cells[:b.width] {
		if c == b.labelColumn {
			if err := b.pushLabel(string(cell)); err != nil {
				return fmt.Errorf("line %d, %w", number, err)
			}
		}
		if !b.used[c] {
			b.pushBits(0, 1)
			continue
		}
		switch v, kind := parseCell(cell, t.separator); {
		case kind == word:
			return fmt.Errorf("line %d, %w%s", number, b.cellError(c, string(cell), "is not a plain number, true/false or yes/no; correct it"), hint)
		case kind == truth:
			b.pushTruth(v == 1)
		case !b.push(c, v):
			return fmt.Errorf("line %d, %w", number, b.refusal(c, v, string(cell)))
		}
	}
	return nil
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

func textWriter(separator byte) func(io.Writer, *Table, Schema) error {
	return func(w io.Writer, t *Table, s Schema) (err error) {
		buf := appendNames(nil, s.Names, separator)
		_, err = w.Write(buf)
		for r := 0; r < t.rows && err == nil; r++ {
			buf = t.appendRow(buf[:0], r, '0', separator)
			buf[len(buf)-1] = '\n'
			_, err = w.Write(buf)
		}
		return err
	}
}
