package data

import (
	"bytes"
	"encoding/binary"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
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
	h, err := t.readTop(u.binarize != nil)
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
		t.notes = append(t.notes, fmt.Sprintf("skipped empty or comment lines: %d", t.skipped))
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
		if packDigits(packed, l.text, b.width, t.separator) {
			for i, w := range packed {
				b.pushBits(w, min(64, b.width-64*i))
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

// nextContent returns the next line that is neither blank nor plainly a comment.
func (t *textReader) nextContent() (line, error) {
	for ; t.skipped < maxSkipped; t.skipped++ {
		l, err := t.next()
		text := bytes.TrimLeft(l.text, " \t,;|\x1a")
		comment := bytes.HasPrefix(l.text, []byte("#")) && (len(text) == 1 || text[1] == ' ' || text[1] == '#')
		if err != nil || len(text) > 0 && !comment {
			return l, err
		}
	}
	return line{}, fmt.Errorf("has more than the limit of %d empty or comment lines; remove them", maxSkipped)
}

// isFiller recognises the lines to skip that nextContent cannot: quoted empty cells, and comments with no space
// after the mark. As "#N/A,1,0" and "#7,1,0" are rows, such a line is a comment only if it has the wrong width.
func isFiller(text []byte, cells [][]byte, width int) bool {
	n := filled(cells)
	return n == 0 && width > 1 || text[0] == '#' && n != width
}

func (t *textReader) pushRow(b *builder, number int, cells [][]byte) error {
	hint := ""
	if number == t.widthLine || b.rows == 0 && b.names == nil {
		hint = " (if this line is a title, start it with \"# \"; if it is a header, use names that are not numbers)"
	}
	if len(cells) < b.width || filled(cells) > b.width {
		return fmt.Errorf("line %d has %d cells, but line %d has %d; give every row the same columns%s",
			number, filled(cells), t.widthLine, b.width, hint)
	}
	for c, cell := range cells[:b.width] {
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

// packDigits is the fast path. If text is exactly width single digits 0 or 1 between separators,
// it packs them into dst, four at a time.
func packDigits(dst []uint64, text []byte, width int, separator byte) bool {
	if len(text) != 2*width-1 && len(text) != 2*width {
		return false
	}
	const (
		lanes  = 0x0001_0001_0001_0001
		gather = 1<<48 | 1<<33 | 1<<18 | 1<<3 // moves the low bit of each lane into bits 48 to 51
	)
	zeros := lanes * (uint64(separator)<<8 | '0')
	clear(dst)
	var stray uint64
	for c := uint(0); len(text) > 0; c += 4 {
		var x uint64
		if len(text) >= 8 {
			x, text = binary.LittleEndian.Uint64(text)^zeros, text[8:]
		} else {
			var tail [8]byte
			binary.LittleEndian.PutUint64(tail[:], zeros)
			text = text[copy(tail[:], text):]
			x = binary.LittleEndian.Uint64(tail[:]) ^ zeros
		}
		stray |= x
		dst[c/64] |= x * gather >> 48 << (c % 64)
	}
	return stray&^lanes == 0
}

func textWriter(separator byte) func(io.Writer, *Table, Schema) error {
	return func(w io.Writer, t *Table, s Schema) (err error) {
		if s.Names != nil {
			names := make([]string, len(s.Names))
			for i, name := range s.Names {
				names[i] = guardName(name)
			}
			out := csv.NewWriter(w)
			out.Comma = rune(separator)
			err = out.WriteAll([][]string{names})
		}
		var buf []byte
		for r := 0; r < t.rows && err == nil; r++ {
			buf = t.appendRow(buf[:0], r, '0', separator)
			buf[len(buf)-1] = '\n'
			_, err = w.Write(buf)
		}
		return err
	}
}
