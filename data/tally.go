package data

import (
	"fmt"
	"math"
)

// tally is what a column holds besides 0, 1 and missing cells.
type tally struct {
	// By row, as far as any is needed. 0 stands for a cell that is something else.
	numbers []float64
	codes   []int32 // places in words, from 1

	words  []string
	index  map[string]int32
	truths [2]string // the first words for false and true

	numerals, minuses, spelled int // cells that are in numbers, are −1, or are in codes
	firstNumber, firstWord     place
	fraction, negative, large  bool // some number is not whole, below 0, or above 1
}

func (b *builder) tally(c int) *tally {
	if b.tallies[c] == nil {
		b.tallies[c] = &tally{}
	}
	return b.tallies[c]
}

// pushTallied takes a number other than 0 and 1.
func (b *builder) pushTallied(c int, v float64, here func() place) error {
	t := b.tally(c)
	if t.numerals+t.minuses == 0 || t.numerals == 0 && v != -1 {
		t.firstNumber = here()
	}
	t.fraction, t.negative, t.large = t.fraction || v != math.Trunc(v), t.negative || v < 0, t.large || v > 1
	if v == -1 {
		t.minuses++
		b.minus.mark(b.plain.length)
		b.pushFixed(0)
		return nil
	}
	t.numerals++
	return keep(b, &t.numbers, v)
}

func (b *builder) pushWord(c int, cell []byte) error {
	t := b.tally(c)
	code := t.index[string(cell)]
	switch {
	case code > 0:
	case len(cell) > maxWordBytes:
		return b.cellError(c, b.here(string(cell)), tooLong())
	case len(t.words) == maxCategories:
		return b.cellError(c, b.here(string(cell)), fmt.Sprintf("is past the limit of %d categories; if these are ids, give --id %s", maxCategories, b.reference(c)))
	default:
		if code = t.code(string(cell)); t.firstWord.row == 0 && !isNothing(string(cell)) {
			t.firstWord = b.here(string(cell))
		}
	}
	t.spelled++
	return keep(b, &t.codes, code)
}

// code returns a word's place in the list, to which it is added if need be.
func (t *tally) code(word string) int32 {
	if t.index == nil {
		t.index = map[string]int32{}
	}
	if t.index[word] == 0 {
		t.words = append(t.words, word)
		t.index[word] = int32(len(t.words))
	}
	return t.index[word]
}

// keep stores a value for the current row.
func keep[T any](b *builder, byRow *[]T, v T) error {
	if b.tallied += b.row + 1 - len(*byRow); b.tallied > maxTallied {
		return fmt.Errorf("has more than the limit of %d cells in columns that are not binary; use fewer rows", maxTallied)
	}
	*byRow = append(padded(*byRow, b.row), v)
	b.pushFixed(0)
	return nil
}

// column is all that is known of one of a file's columns, once the file has been read.
type column struct {
	*tally
	*grid
	at, file int // its place in the grid, and in the file
}

// grid holds a builder's bits as tables. Those that would be all zero are nil.
type grid struct {
	plain, bits, gaps, minus *Table // bits is plain, but for the threshold or the scale
	ones, missing            []int  // of each column, counted when first needed
}

func (c column) codeAt(r int) int32 {
	if r < len(c.codes) {
		return c.codes[r]
	}
	return 0
}

func (c column) isGap(r int) bool { return c.gaps != nil && c.gaps.At(r, c.at) }

// number returns a cell as a number, or NaN if it is missing or a word.
func (c column) number(r int) float64 {
	switch {
	case r < len(c.numbers) && c.numbers[r] != 0:
		return c.numbers[r]
	case c.isGap(r) || c.codeAt(r) > 0:
		return math.NaN()
	case c.minus != nil && c.minus.At(r, c.at):
		return -1
	}
	return float64(bit(c.plain.At(r, c.at)))
}

// digits counts the cells that are 0 and those that are 1, in words or not.
func (c column) digits() (zeros, ones int) {
	if c.ones == nil {
		if c.ones, c.missing = c.plain.Ones(), make([]int, c.plain.columns); c.gaps != nil {
			c.missing = c.gaps.Ones()
		}
	}
	return c.plain.rows - c.missing[c.at] - c.numerals - c.minuses - c.spelled - c.ones[c.at], c.ones[c.at]
}

func (t *tally) hasWords() bool { return t.firstWord.row > 0 }

func (t *tally) hasTruths() bool { return t.truths != [2]string{} }
