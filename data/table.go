package data

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
)

// Table holds rows of units, packed into bits. Unit c of a row is bit c%64 of its word c/64, and unused bits
// are zero. Unless its [Schema] has types, each column is one unit.
//
// Probabilities and real columns are kept beside the bits, and [Table.Values] gives all of a row.
type Table struct {
	rows, columns int
	stride        int // words per row
	schema        Schema
	reals         []Span
	stores
}

// stores hold equally many elements for each row. All but the first may be nil.
type stores struct {
	words, gaps []uint64  // a bit for each unit; the units of a missing cell are zero
	levels      []uint16  // of a grey table, whose bits are those rounded
	numbers     []float64 // of the real columns, as the file has them
	labels, ids []string
	unseen      []map[int]string // by column: categories that have no unit, and so count as missing
}

// NewTable returns a table of zeros.
func NewTable(rows, columns int) *Table { return Schema{Columns: columns}.NewTable(rows) }

// NewTable returns a table of zeros with the columns of s.
func (s Schema) NewTable(rows int) *Table {
	t := &Table{rows: rows, columns: s.Units(), schema: Schema{Columns: s.Columns, Types: s.Types}}
	t.stride = (t.columns + 63) / 64
	if t.words = make([]uint64, rows*t.stride); s.Has(Real) {
		t.reals = slices.DeleteFunc(s.Spans(), func(span Span) bool { return span.Type != Real })
		t.numbers = make([]float64, rows*len(t.reals))
	}
	return t
}

// Schema returns the number and the types of the columns.
func (t *Table) Schema() Schema { return t.schema }

func (t *Table) number(r int, s Span) *float64 { return &t.numbers[r*len(t.reals)+s.number] }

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

// Columns returns the number of units in a row.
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
func (t *Table) Select(rows []int) *Table { return t.gather(rows, false) }

// gather is Select, but rows in rising order can stay in t's own memory, which ruins t.
func (t *Table) gather(rows []int, inPlace bool) *Table {
	out, p := *t, picking{rows, t.rows, inPlace}
	out.rows, out.stores = len(rows), stores{pick(t.words, p), pick(t.gaps, p), pick(t.levels, p), pick(t.numbers, p), pick(t.labels, p), pick(t.ids, p), pick(t.unseen, p)}
	return &out
}

// picking chooses rows from so many in all.
type picking struct {
	rows    []int
	all     int
	inPlace bool
}

func pick[T any](store []T, p picking) []T {
	if len(store) == 0 {
		return nil
	}
	width, out := len(store)/p.all, store[:0]
	if !p.inPlace {
		out = make([]T, 0, len(p.rows)*width)
	}
	for _, r := range p.rows {
		out = append(out, store[r*width:][:width]...)
	}
	return out
}

// Slice returns a copy of the rows from up to to.
func (t *Table) Slice(from, to int) *Table {
	rows := make([]int, to-from)
	for i := range rows {
		rows[i] = from + i
	}
	return t.Select(rows)
}

// Spread returns a copy of up to n rows, evenly spaced.
func (t *Table) Spread(n int) *Table {
	picks := make([]int, min(n, t.rows))
	for i := range picks {
		picks[i] = int(int64(i) * int64(t.rows) / int64(len(picks)))
	}
	return t.Select(picks)
}

// Ones returns the number of ones in each column.
func (t *Table) Ones() []int { return t.count(t.words) }

func (t *Table) count(words []uint64) []int {
	counts := make([]int, t.columns)
	for row := range slices.Chunk(words, max(t.stride, 1)) {
		for i, word := range row {
			for ; word != 0; word &= word - 1 {
				counts[64*i+bits.TrailingZeros64(word)]++
			}
		}
	}
	return counts
}

// appendRow appends the cells of row r, a byte each: zero for 0 and zero+1 for 1.
func (t *Table) appendRow(dst []byte, r int, zero byte) []byte {
	for c := range t.columns {
		dst = append(dst, zero+byte(bit(t.At(r, c))))
	}
	return dst
}

func bit(on bool) uint64 {
	if on {
		return 1
	}
	return 0
}
