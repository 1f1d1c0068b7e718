package data

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// This file decides the types of columns. Where cells could mean different things, it asks.

// Whole numbers are categories if there are at most fewCodes different ones, and each comes twice on
// average. A column is taken for ids only if it has at least fewIDs cells.
const fewCodes, fewIDs = 20, 8

// checkGrey refuses a table of numbers that may all be grey levels, counts or probabilities.
func (b *builder) checkGrey() error {
	first, fraction, large := -1, false, false
	for _, c := range b.columns {
		t := b.tallies[c]
		if t == nil || b.types[c] != inferred {
			continue
		}
		if t.hasWords() || t.hasTruths() || t.negative {
			return nil
		}
		if fraction, large = fraction || t.fraction, large || t.large; t.numerals > 0 && (first < 0 || t.firstNumber.row < b.tallies[first].firstNumber.row) {
			first = c
		}
	}
	if first < 0 || large && (fraction || !b.zero) {
		return nil
	}
	return b.cellError(first, b.tallies[first].firstNumber, notBinary+b.orIDs(first))
}

func (b *builder) orIDs(c int) string { return ", give --id " + b.reference(c) + " if these are ids" }

// infer returns the type of a column for which none was given.
func (b *builder) infer(c column) (string, error) {
	if !c.hasWords() && c.numerals+c.minuses == 0 {
		return Binary, nil
	}
	zeros, ones := c.digits()
	numbers, name := c.numerals+c.minuses, b.reference(c.file)
	if !c.hasTruths() {
		numbers += zeros + ones
	}
	ask := func(at place, problem string) (string, error) {
		return "", b.cellError(c.file, at, fmt.Sprintf("%s, or give --type %s=categorical", problem, name))
	}
	switch {
	case c.hasWords() && strings.Contains(c.firstWord.text, ",") && strings.Trim(c.firstWord.text, "+-0123456789,. ") == "":
		return ask(c.firstWord, notNumber+", as its comma may mark thousands or decimals; write it without")
	case c.hasWords() && numbers > 0:
		return ask(c.firstWord, notNumber+", as other cells of its column are; correct it")
	case c.hasWords() && (len(c.words) == c.spelled && c.spelled >= fewIDs || len(c.words) > max(c.spelled/2, 50)):
		return ask(c.firstWord, fmt.Sprintf("is one of %d different texts in %d rows%s", len(c.words), b.rows, b.orIDs(c.file)))
	case c.hasWords():
		return Categorical, nil
	case c.numerals == 0 && zeros == 0:
		return Binary, nil
	case c.hasTruths(), c.numerals+c.minuses == 1 && zeros+ones > 1 && b.schema.Binarize == nil:
		return "", b.cellError(c.file, c.firstNumber, notBinary)
	case c.fraction:
		return Real, nil
	}
	distinct, counts := map[float64]bool{}, true
	for r := range b.rows {
		if v := c.number(r); !math.IsNaN(v) {
			distinct[v] = true
		}
		counts = counts && c.number(r) == c.number(0)+float64(r)
	}
	switch called := strings.ToLower(name); {
	case len(distinct) == b.rows && (counts && b.rows >= fewIDs || called == `"id"` || strings.HasSuffix(called, `_id"`)):
		return "", b.cellError(c.file, c.firstNumber, fmt.Sprintf("may be an id; give --id %s, or --type %[1]s=real", name))
	case len(distinct) <= min(fewCodes, numbers/2):
		return Categorical, nil
	}
	return Real, nil
}

// describe finds out how a column's cells are to become units.
func (b *builder) describe(c column) (d Column, err error) {
	if d.Type = b.types[c.file]; d.Type == inferred {
		d.Type, err = b.infer(c)
	}
	switch {
	case d.Type == Categorical:
		d.Categories = categories(c.spell(b.rows))
		if b.alphabet != nil {
			d.Categories = b.alphabet
		} else if d.Categories == nil {
			err = fmt.Errorf("%s has no categories, as every cell is missing; leave it out with --ignore %s", b.label(c.file), b.reference(c.file))
		}
	case d.Type == Real:
		d.Scale = 1
	case c.hasTruths():
		d.Categories = []string{cmp.Or(c.truths[0], opposite(c.truths[1])), cmp.Or(c.truths[1], opposite(c.truths[0]))}
	case c.minuses > 0:
		d.Categories = []string{"-1", "1"}
	}
	return d, err
}

// opposite returns the other word of a pair such as Yes and No, in the same letter case.
func opposite(truth string) string {
	other := map[string]string{"true": "false", "false": "true", "yes": "no", "no": "yes"}[strings.ToLower(truth)]
	switch {
	case truth == strings.ToUpper(truth):
		return strings.ToUpper(other)
	case truth != strings.ToLower(truth):
		return strings.ToUpper(other[:1]) + other[1:]
	}
	return other
}

// spell gives every cell that is not missing a code, and returns the words that the codes stand for.
func (c column) spell(rows int) []string {
	c.codes = padded(c.codes, rows)
	known := map[float64]int32{}
	for r := range rows {
		v := c.number(r)
		if math.IsNaN(v) {
			continue
		}
		if known[v] == 0 {
			text := formatNumber(v)
			if v == 0 || v == 1 {
				text = cmp.Or(c.truths[int(v)], text)
			}
			known[v] = c.code(text)
		}
		c.codes[r] = known[v]
	}
	words := make([]string, len(c.words))
	for i, word := range c.words {
		words[i] = parseName([]byte(word))
	}
	return words
}

// categoryKey is equal for spellings of one category. Letter case counts only in genotypes such as AA and Aa.
func categoryKey(word string) string {
	if len(word) == 2 && strings.EqualFold(word[:1], word[1:]) && word[0] > '9' {
		return word
	}
	return ClassKey(cmp.Or(strings.TrimRight(word, "."), word))
}

// categories returns the first spelling of each: numbers by size, and then words in alphabetical order.
func categories(words []string) []string {
	type category struct {
		word, key string
		size      float64
	}
	var all []category
	for _, w := range words {
		v, kind := parseCell([]byte(w), ';')
		if kind != numeral {
			v = math.Inf(1)
		}
		all = append(all, category{w, categoryKey(w), v})
	}
	slices.SortStableFunc(all, func(a, b category) int { return cmp.Or(cmp.Compare(a.size, b.size), cmp.Compare(a.key, b.key)) })
	var out []string
	for _, c := range slices.CompactFunc(all, func(a, b category) bool { return a.key == b.key }) {
		out = append(out, c.word)
	}
	return out
}
