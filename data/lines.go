package data

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// line is a line of text, or several if a quoted cell runs over them.
type line struct {
	number int
	text   []byte
}

// lineReader cuts text into lines that end in LF, CRLF or CR.
type lineReader struct {
	scanner  *bufio.Scanner
	ahead    []line // lines put back, which come first
	count    int
	searched int // bytes of the pending line known to hold no line end
}

func newLineReader(r io.Reader) *lineReader {
	l := &lineReader{scanner: bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))}
	l.scanner.Buffer(make([]byte, 1<<16), maxLineBytes)
	l.scanner.Split(l.cut)
	return l
}

// cut is the scanner's split function.
func (l *lineReader) cut(buf []byte, atEOF bool) (int, []byte, error) {
	rest := buf[l.searched:]
	if i := bytes.IndexByte(rest, '\n'); i >= 0 {
		rest = rest[:i]
	}
	if i := bytes.IndexByte(rest, '\r'); i >= 0 {
		rest = rest[:i]
	}
	end := l.searched + len(rest)
	// A CR at the very end may be half of a CRLF.
	if len(buf) == 0 || !atEOF && (end == len(buf) || end == len(buf)-1 && buf[end] == '\r') {
		l.searched = end
		return 0, nil, nil
	}
	l.searched = 0
	if bytes.HasPrefix(buf[end:], []byte("\r\n")) {
		return end + 2, buf[:end], nil
	}
	return min(end+1, len(buf)), buf[:end], nil
}

// next returns a line that is valid until the next call, or io.EOF.
func (l *lineReader) next() (line, error) {
	if len(l.ahead) > 0 {
		first := l.ahead[0]
		l.ahead = l.ahead[1:]
		return first, nil
	}
	if l.scanner.Scan() {
		l.count++
		return line{l.count, l.scanner.Bytes()}, nil
	}
	err := l.scanner.Err()
	if errors.Is(err, bufio.ErrTooLong) {
		err = fmt.Errorf("line %d is longer than the limit of %d MiB; put each row on its own line", l.count+1, maxLineBytes>>20)
	} else if err == nil {
		err = io.EOF
	}
	return line{}, err
}

// record splits first into cells, joining the following lines to it while a quoted cell is open.
func (l *lineReader) record(cells [][]byte, first *line, separator byte) ([][]byte, error) {
	const mostLines = 100
	for joined := 0; ; joined++ {
		var closed bool
		if cells, closed = splitCells(cells[:0], first.text, separator); len(cells) > maxColumns+1 {
			return nil, errTooWide
		} else if closed {
			return cells, nil
		}
		text := append(bytes.Clone(first.text), '\n')
		more, err := l.next()
		if err != nil || joined == mostLines || len(text) > maxLineBytes {
			return nil, fmt.Errorf("line %d, column %d: a quote is never closed; close or remove it", first.number, len(cells)+1)
		}
		text = append(text, more.text...)
		first.text = text
	}
}

// splitCells appends the trimmed, unquoted cells of text, and reports whether the last quote was closed.
// A space as the separator stands for any run of blanks. Unlike encoding/csv, it copies nothing.
func splitCells(cells [][]byte, text []byte, separator byte) ([][]byte, bool) {
	for i := 0; len(cells) <= maxColumns+1; i++ {
		for i < len(text) && (text[i] == ' ' || text[i] == '\t' && separator != '\t') {
			i++
		}
		if i == len(text) && separator == ' ' {
			break
		}
		start, quoted := i, i < len(text) && text[i] == '"'
		for open := quoted; open; open = i < len(text) && text[i] == '"' {
			n := bytes.IndexByte(text[i+1:], '"')
			if n < 0 {
				return cells, false
			}
			i += n + 2
		}
		for i < len(text) && text[i] != separator && (separator != ' ' || text[i] != '\t') {
			i++
		}
		cell := text[start:i]
		if len(cell) > 0 && (!visible(cell[0]) || !visible(cell[len(cell)-1])) {
			cell = bytes.TrimSpace(cell)
		}
		if quoted && cell[len(cell)-1] == '"' {
			if cell = bytes.TrimSpace(cell[1 : len(cell)-1]); bytes.IndexByte(cell, '"') >= 0 {
				cell = bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
			}
		}
		if cells = append(cells, cell); i == len(text) {
			break
		}
	}
	return cells, true
}

func visible(c byte) bool { return ' ' < c && c <= '~' }

// filled returns the number of cells without the empty ones that trailing separators leave.
func filled(cells [][]byte) int {
	n := len(cells)
	for n > 0 && len(cells[n-1]) == 0 {
		n--
	}
	return n
}
