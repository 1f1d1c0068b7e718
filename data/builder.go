package data

import (
	"fmt"
	"math"
	"strconv"
	"unique"
)

// Limits on input, far above real use. They stop a damaged header or an endless stream from taking all memory.
const (
	maxColumns    = 1 << 20 // and units
	maxCells      = 1 << 34 // 2 GiB of bits; a row counts as a whole number of 64-bit words
	maxTallied    = 1 << 28 // cells that are not bits
	maxCategories = 10000
	maxLineBytes  = 32 << 20
	maxWordBytes  = 1 << 12 // of an id, a label or a category
	maxSkipped    = 1 << 22 // blank and comment lines; a spreadsheet can pad a file with a million
	maxNumber     = 1e100
)

var errTooWide = fmt.Errorf("has more than the limit of %d columns; each row should be one example", maxColumns)

// builder is the one place where cells are collected. Every format pushes its cells in the file's own order.
// Each gets a bit, and those that need more are also kept in their column's tally.
type builder struct {
	header
	choice
	notes []string

	rows  int
	major []int // the shape of a row, if the file is column-major
	// The cells being pushed are in row, counting from 0, and on line, if the file has lines.
	row, line int

	// Whether to threshold is known only at the end of the file, so both readings are kept until then.
	plain, cut  bitStream
	gaps, minus bitStream // mark the missing cells, and those that are −1
	levels      []uint16  // in place of cut, for probabilities
	grey        bool      // a value was thresholded, or is a probability
	zero        bool      // some cell is 0
	tallies     []*tally  // by the file's column; nil while it has only bits and gaps
	tallied     int
	labels, ids []string
}

func newBuilder(u rules, h header) (*builder, error) {
	if h.width > maxColumns {
		return nil, errTooWide
	}
	chosen, err := u.choose(h)
	if err != nil {
		return nil, err
	}
	b := &builder{header: h, choice: chosen, tallies: make([]*tally, h.width)}
	var out []int
	for c, kind := range b.types {
		switch {
		case c == b.idColumn:
			b.notes = append(b.notes, "the ids are in "+h.label(c))
		case c == 0 && h.index:
			b.notes = append(b.notes, "left out column 1, an index or row names")
		case c == b.labelColumn:
			b.notes = append(b.notes, "the labels are in "+h.label(c))
		case kind == unused:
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
	if b.schema.FullScale > 0 || b.labelColumn >= 0 || b.idColumn >= 0 { // which take more room
		limit /= 16
	}
	if int64(n) > limit/int64((b.width+63)&^63)-int64(b.rows) {
		return fmt.Errorf("has more than the limit of %d cells; use fewer rows", limit)
	}
	b.rows += n
	return nil
}

// nextRow moves on. Grey levels are refused after a fair sample, before they fill the memory.
func (b *builder) nextRow() error {
	const sample = 1000
	if b.row++; b.row == sample && b.major == nil {
		return b.checkGrey()
	}
	return nil
}

// pushRun takes so many cells that are bits.
func (b *builder) pushRun(words []uint64, cells int) {
	for i, w := range words {
		n := min(64, cells-64*i)
		b.zero = b.zero || w != 1<<n-1
		b.pushBits(w, n)
	}
}

// pushRow takes a whole row of bits.
func (b *builder) pushRow(row []uint64) {
	b.pushRun(row, b.width)
	keep := func(c int, into *[]string) {
		if c >= 0 {
			*into = append(*into, []string{"0", "1"}[row[c/64]>>(c%64)&1])
		}
	}
	keep(b.labelColumn, &b.labels)
	keep(b.idColumn, &b.ids)
}

// pushBits takes n cells that are 0 or 1, as the low bits of w.
func (b *builder) pushBits(w uint64, n int) {
	b.plain.push(w, n)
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

// pushFixed takes a cell whose value, from 0 to 1, no threshold or scale is to change.
func (b *builder) pushFixed(p float64) {
	if b.plain.push(bit(p == 1), 1); b.schema.Binarize != nil {
		b.cut.push(bit(p == 1), 1)
	} else if b.schema.FullScale > 0 {
		b.levels = append(b.levels, level(p))
	}
}

func (b *builder) pushGap() {
	b.gaps.mark(b.plain.length)
	b.pushFixed(0)
}

// pushText takes the trimmed text of a cell in column c.
func (b *builder) pushText(c int, cell []byte, separator byte) error {
	if b.types[c] == unused {
		return b.pushUnused(c, cell)
	}
	v, kind := parseCell(cell, separator)
	words := b.types[c] == Categorical || b.types[c] == inferred && (kind == word || kind == nothing)
	switch {
	case words && kind != missing:
		return b.pushWord(c, cell)
	case kind == word:
		return b.cellError(c, b.here(string(cell)), notNumber+"; correct it")
	case kind != truth:
		return b.pushNumber(c, v, cell)
	}
	if t := b.tally(c); t.truths[int(v)] == "" {
		t.truths[int(v)] = string(cell)
	}
	b.pushFixed(v)
	return nil
}

// pushUnused takes a cell that is no part of the table, but may be a label or an id.
func (b *builder) pushUnused(c int, cell []byte) error {
	b.pushFixed(0)
	switch {
	case c != b.labelColumn && c != b.idColumn:
	case len(cell) > maxWordBytes:
		return b.cellError(c, b.here(string(cell)), tooLong())
	case c == b.idColumn:
		b.ids = append(b.ids, parseName(cell))
	case isMissingLabel(string(cell)):
		return fmt.Errorf("%s, %s: the label is missing; fill it in or drop the row", b.here(""), b.label(c))
	default:
		b.labels = append(b.labels, unique.Make(parseName(cell)).Value())
	}
	return nil
}

// pushNumber takes a value of column c. NaN is a missing cell. text is how the file spells it, if it does.
func (b *builder) pushNumber(c int, v float64, text []byte) error {
	kind, s := b.types[c], &b.schema
	here := func() place {
		if text == nil {
			return b.here(strconv.FormatFloat(v, 'g', 8, 64))
		}
		return b.here(string(text))
	}
	switch bits := kind == inferred || kind == Binary; {
	case kind == unused:
		return b.pushUnused(c, strconv.AppendFloat(nil, v, 'f', -1, 64))
	case v == 0 || v == 1:
		b.zero = b.zero || v == 0
		b.pushBits(uint64(v), 1)
	case math.IsNaN(v):
		b.pushGap()
	case math.Abs(v) > maxNumber:
		return b.cellError(c, here(), "is not finite, or is too large; correct it")
	case s.FullScale > 0 && (v < 0 || v > s.FullScale):
		return b.cellError(c, here(), fmt.Sprintf("is not from 0 to %g; give the value that stands for 1, as in --full-scale 255", s.FullScale))
	case s.FullScale > 0:
		b.grey = true
		b.pushFixed(v / s.FullScale)
	case bits && s.Binarize != nil:
		b.grey = true
		b.pushFixed(float64(bit(v > *s.Binarize)))
	case kind == Binary && v != -1:
		return b.cellError(c, here(), notBinary)
	default:
		return b.pushTallied(c, v, here)
	}
	return nil
}

const (
	notNumber = "is not a plain number, true/false or yes/no"
	notBinary = "is not 0 or 1; pass --binarize THRESHOLD to make greater values 1, or train with --type real for measurements, categorical for codes or probability for grey levels"
)

func tooLong() string {
	return fmt.Sprintf("is longer than the limit of %d bytes; shorten it", maxWordBytes)
}

// place is a cell, for a message.
type place struct {
	row, line int
	text      string
}

func (b *builder) here(text string) place { return place{b.row + 1, b.line, text} }

func (p place) String() string {
	if p.line > 0 {
		return fmt.Sprint("line ", p.line)
	}
	return fmt.Sprint("row ", p.row)
}

func (b *builder) cellError(c int, at place, problem string) error {
	return fmt.Errorf("%s, %s: %s %s, or leave the column out with --ignore %s", at, b.label(c), quote(at.text), problem, b.reference(c))
}

// reference is how a flag can name column c.
func (h header) reference(c int) string {
	if h.names != nil && h.names[c] != "" {
		return quote(h.names[c])
	}
	return strconv.Itoa(c + 1)
}
