package data

import (
	"fmt"
	"math"
	"strconv"
)

// Limits on input, far above real use. They stop a damaged header or an endless stream from taking all memory.
const (
	maxColumns   = 1 << 20
	maxCells     = 1 << 34 // 2 GiB of bits; a row counts as a whole number of 64-bit words
	maxLineBytes = 32 << 20
	maxSkipped   = 1 << 22 // blank and comment lines; a spreadsheet can pad a file with a million
)

var errTooWide = fmt.Errorf("has more than the limit of %d columns; each row should be one example", maxColumns)

// builder is the one place where cells become bits. Every format pushes its cells in the file's own order.
type builder struct {
	header
	schema  Schema
	columns []int  // the file's column for each column of the table
	used    []bool // by the file's column
	notes   []string

	labelColumn int // or −1
	labels      []string

	rows  int
	major []int // the shape of a row, if the file is column-major

	// Whether to threshold is known only at the end of the file, so both readings are kept until then.
	plain, cut bitStream
	levels     []uint16 // in place of cut, for probabilities
	grey       bool     // a value other than 0 and 1 was seen
}

func newBuilder(u rules, h header) (*builder, error) {
	if h.width > maxColumns {
		return nil, errTooWide
	}
	columns, label, schema, err := u.choose(h)
	if err != nil {
		return nil, err
	}
	b := &builder{header: h, schema: schema, columns: columns, labelColumn: label, used: make([]bool, h.width)}
	for _, c := range columns {
		b.used[c] = true
	}
	var out []int
	for c, used := range b.used {
		switch {
		case c == 0 && h.index:
			b.notes = append(b.notes, "left out column 1, an index or row names")
		case c == label:
			b.notes = append(b.notes, "the labels are in "+h.label(c))
		case !used:
			out = append(out, c)
		}
	}
	if out != nil {
		b.notes = append(b.notes, "left out "+firstFew(len(out), func(i int) string { return h.label(out[i]) }))
	}
	return b, nil
}

// addRows counts n more rows.
func (b *builder) addRows(n int) error {
	limit := int64(maxCells)
	if b.schema.FullScale > 0 || b.labelColumn >= 0 { // which take more room
		limit /= 16
	}
	if int64(n) > limit/int64((b.width+63)&^63)-int64(b.rows) {
		return fmt.Errorf("has more than the limit of %d cells; use fewer rows", limit)
	}
	b.rows += n
	return nil
}

// pushBits takes n cells that are 0 or 1, as the low bits of w.
func (b *builder) pushBits(w uint64, n int) {
	if !b.grey {
		b.plain.push(w, n)
	}
	switch t := b.schema.Binarize; {
	case b.schema.FullScale > 0:
		for i := range n {
			b.levels = append(b.levels, level(float64(w>>i&1)/b.schema.FullScale))
		}
	case t == nil:
	case *t < 0:
		b.cut.push(1<<n-1, n)
	case *t >= 1:
		b.cut.push(0, n)
	default:
		b.cut.push(w, n)
	}
}

// pushTruth takes a cell such as "yes", which no threshold changes.
func (b *builder) pushTruth(on bool) {
	if b.plain.push(bit(on), 1); b.schema.Binarize != nil {
		b.cut.push(bit(on), 1)
	} else if b.schema.FullScale > 0 {
		b.levels = append(b.levels, level(float64(bit(on))))
	}
}

// push takes a value of column c, and reports whether it is acceptable. NaN is a missing cell.
func (b *builder) push(c int, v float64) bool {
	switch {
	case v == 0 || v == 1 || !b.used[c]:
		b.pushBits(bit(v == 1), 1)
	case 0 <= v && v <= b.schema.FullScale:
		b.grey, b.levels = true, append(b.levels, level(v/b.schema.FullScale))
	case b.schema.Binarize == nil || math.IsNaN(v) || math.IsInf(v, 0):
		return false
	default:
		b.grey = true
		b.cut.push(bit(v > *b.schema.Binarize), 1)
	}
	return true
}

// refusal explains why push did not accept v, which the file spells as text.
func (b *builder) refusal(c int, v float64, text string) error {
	problem := "is not 0 or 1; pass --binarize THRESHOLD to make greater values 1 or, for grey levels, --type probability"
	switch {
	case math.IsNaN(v):
		problem = "is a missing value; fill it in, drop the row"
	case math.IsInf(v, 0):
		problem = "is not finite; correct it"
	case b.schema.FullScale > 0:
		problem = fmt.Sprintf("is not from 0 to %g; give the value that stands for 1, as in --full-scale 255", b.schema.FullScale)
	}
	return b.cellError(c, text, problem)
}

func (b *builder) cellError(c int, text, problem string) error {
	column := strconv.Itoa(c + 1)
	if b.names != nil && b.names[c] != "" {
		column = quote(b.names[c])
	}
	return fmt.Errorf("%s: %s %s, or leave the column out with --ignore %s", b.label(c), quote(text), problem, column)
}

// table lays the cells out as rows: as they are, unless the file is grey.
func (b *builder) table(grey bool) *Table {
	step, offsets := uint64(b.width), make([]uint64, len(b.columns))
	for i, c := range b.columns {
		offsets[i] = uint64(c)
	}
	if b.major != nil {
		step = 1
		position := make([]int, b.width)
		for p := range position {
			position[rowMajor(p, b.major)] = p
		}
		for i, c := range b.columns {
			offsets[i] = uint64(position[c]) * uint64(b.rows)
		}
	}
	var t *Table
	switch {
	case !grey:
		t = b.plain.table(b.rows, step, offsets)
	case b.schema.FullScale == 0:
		t = b.cut.table(b.rows, step, offsets)
	default:
		t = NewGreyTable(b.rows, len(offsets))
		for r := range b.rows {
			for c, offset := range offsets {
				t.setLevel(r, c, b.levels[uint64(r)*step+offset])
			}
		}
	}
	t.labels = b.labels
	return t
}

// assemble finishes the splits of one file; valid and test may be nil.
func assemble(train, valid, test *builder) (*Set, error) {
	set := &Set{Schema: train.schema, Notes: train.notes}
	grey := train.grey || valid != nil && valid.grey || test != nil && test.grey
	for i, b := range []*builder{train, valid, test} {
		if b == nil {
			continue
		}
		if b.width != train.width {
			return nil, fmt.Errorf("its splits have %d and %d columns; give them all the same columns", train.width, b.width)
		}
		*set.splits()[i] = b.table(grey)
	}
	if t := set.Schema.Binarize; grey && t == nil {
		set.Notes = append(set.Notes, fmt.Sprintf("values from 0 to %g are probabilities", set.Schema.FullScale))
	} else if grey {
		set.Notes = append(set.Notes, fmt.Sprintf("values greater than %g are 1", *t))
	} else if t != nil && (*t < 0 || *t >= 1) {
		set.Notes = append(set.Notes, fmt.Sprintf("holds only 0 and 1, so the threshold of %g was not applied", *t))
	}
	return set, nil
}
