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
		if b.line = l.number; (len(l.text)+1)/2 == b.width && digits.pack(packed, l.text) || packDecimals(packed, l.text, b.width, t.separator) {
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
	for c, cell := range cells[:b.width] {
		if err := b.pushText(c, cell, t.separator); err != nil {
			return err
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
