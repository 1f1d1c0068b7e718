package data

import (
	"errors"
	"fmt"
	"math/bits"
)

// Table holds binary rows packed into bits. Column c of a row is bit c%64 of its word c/64, and unused bits are zero.
// A [Table.Grey] one holds probabilities, and its bits are those rounded.
type Table struct {
	rows, columns int
	stride        int // words per row
	words         []uint64
	levels        []uint16 // of a grey table, row by row
	labels        []string // nil, or one for each row
}

// NewTable returns a table of zeros.
func NewTable(rows, columns int) *Table {
	stride := (columns + 63) / 64
	return &Table{rows: rows, columns: columns, stride: stride, words: make([]uint64, rows*stride)}
}

type number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// FromRows packs rows of equal length that hold only 0 and 1.
func FromRows[T number](rows [][]T) (*Table, error) {
	if len(rows) == 0 || len(rows[0]) == 0 {
		return nil, errors.New("a table needs at least one row and one column")
	}
	t := NewTable(len(rows), len(rows[0]))
	for r, row := range rows {
		if len(row) != t.columns {
			return nil, fmt.Errorf("row %d has %d values, but row 1 has %d", r+1, len(row), t.columns)
		}
		for c, v := range row {
			if v != 0 && v != 1 {
				return nil, fmt.Errorf("row %d, column %d: %v is not 0 or 1", r+1, c+1, v)
			}
			t.Set(r, c, v == 1)
		}
	}
	return t, nil
}

// Rows returns the number of rows.
func (t *Table) Rows() int { return t.rows }

// Columns returns the number of columns.
func (t *Table) Columns() int { return t.columns }

// Row returns the words of row i as a view into the table. Writers must leave the unused bits zero.
func (t *Table) Row(i int) []uint64 {
	return t.words[i*t.stride : (i+1)*t.stride : (i+1)*t.stride]
}

// At reports whether the cell in row r and column c is 1.
func (t *Table) At(r, c int) bool { return t.Row(r)[c/64]>>(c%64)&1 == 1 }

// Set sets the cell in row r and column c.
func (t *Table) Set(r, c int, on bool) {
	word := &t.Row(r)[c/64]
	*word = *word&^(1<<(c%64)) | bit(on)<<(c%64)
}

// Select returns a copy of the given rows, in the given order.
func (t *Table) Select(rows []int) *Table {
	out := t.blank(len(rows))
	for i, r := range rows {
		out.copyRow(i, t, r)
	}
	return out
}

// Spread returns a copy of up to n rows, evenly spaced.
func (t *Table) Spread(n int) *Table {
	picks := make([]int, min(n, t.rows))
	for i := range picks {
		picks[i] = int(int64(i) * int64(t.rows) / int64(len(picks)))
	}
	return t.Select(picks)
}

// blank returns a table of zeros that can hold all that t can.
func (t *Table) blank(rows int) *Table {
	out := NewTable(rows, t.columns)
	if t.Grey() {
		out.levels = make([]uint16, rows*t.columns)
	}
	if t.Labelled() {
		out.labels = make([]string, rows)
	}
	return out
}

func (t *Table) copyRow(i int, from *Table, r int) {
	copy(t.Row(i), from.Row(r))
	if t.Grey() {
		copy(t.levelRow(i), from.levelRow(r))
	}
	if t.Labelled() {
		t.labels[i] = from.labels[r]
	}
}

// Ones returns the number of ones in each column.
func (t *Table) Ones() []int {
	counts := make([]int, t.columns)
	for r := range t.rows {
		for i, word := range t.Row(r) {
			for ; word != 0; word &= word - 1 {
				counts[64*i+bits.TrailingZeros64(word)]++
			}
		}
	}
	return counts
}

// appendRow appends the cells of row r, a byte each: zero for 0 and zero+1 for 1, each followed by after.
func (t *Table) appendRow(dst []byte, r int, zero byte, after ...byte) []byte {
	for c := range t.columns {
		dst = append(append(dst, zero+byte(bit(t.At(r, c)))), after...)
	}
	return dst
}

func bit(on bool) uint64 {
	if on {
		return 1
	}
	return 0
}
