package data

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
)

// assemble finishes the splits of one file; valid and test may be nil.
func assemble(train, valid, test *builder) (*Set, error) {
	set := &Set{}
	grey := train.grey || valid != nil && valid.grey || test != nil && test.grey
	for i, b := range []*builder{train, valid, test} {
		if b == nil {
			continue
		}
		if b.width != train.width {
			return nil, fmt.Errorf("its splits have %d and %d columns; give them all the same columns", train.width, b.width)
		}
		if i > 0 {
			b.schema, b.typed, b.notes = train.schema, true, nil
		}
		t, err := b.table(grey)
		if err != nil {
			return nil, err
		}
		t.labels, t.ids = b.labels, b.ids
		*set.splits()[i], set.Notes = t, append(set.Notes, b.notes...)
	}
	set.Schema = train.schema
	if t := set.Schema.Binarize; grey && t == nil {
		set.Notes = append(set.Notes, fmt.Sprintf("values from 0 to %g are probabilities", set.Schema.FullScale))
	} else if grey {
		set.Notes = append(set.Notes, fmt.Sprintf("values greater than %g are 1", *t))
	} else if t != nil && (*t < 0 || *t >= 1) {
		set.Notes = append(set.Notes, fmt.Sprintf("holds only 0 and 1, so the threshold of %g was not applied", *t))
	}
	return set, nil
}

// grid lays the bits out as rows of the chosen columns, and lets go of the streams.
func (b *builder) grid(grey bool) *grid {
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
	gather := func(s *bitStream, wanted bool) (t *Table) {
		if wanted {
			t = s.table(b.rows, step, offsets)
		}
		s.blocks = nil
		return t
	}
	g := &grid{plain: gather(&b.plain, true), gaps: gather(&b.gaps, b.gaps.blocks != nil), minus: gather(&b.minus, b.minus.blocks != nil)}
	switch g.bits = g.plain; {
	case grey && b.schema.FullScale == 0:
		g.bits = gather(&b.cut, true)
	case grey:
		g.bits = NewGreyTable(b.rows, len(offsets))
		for r := range b.rows {
			for c, offset := range offsets {
				g.bits.setLevel(r, c, b.levels[uint64(r)*step+offset])
			}
		}
	}
	return g
}

// table settles the columns' types, unless a model has, and turns the cells into units.
func (b *builder) table(grey bool) (*Table, error) {
	g, none := b.grid(grey), &tally{}
	columns := make([]column, len(b.columns))
	for i, c := range b.columns {
		if columns[i] = (column{b.tallies[c], g, i, c}); b.tallies[c] == nil {
			if columns[i].tally = none; b.types[c] == Categorical || b.schema.Types != nil {
				columns[i].tally = &tally{}
			}
		}
	}
	if !b.typed {
		if err := b.settle(columns); err != nil {
			return nil, err
		}
	}
	t, spans := g.bits, b.schema.Spans()
	if t.schema.Types = b.schema.Types; b.schema.Mixed() {
		t = b.schema.NewTable(b.rows)
	} else if g.gaps != nil {
		t.gaps = g.gaps.words
	}
	for i, c := range columns {
		if err := b.fill(t, spans[i], c); err != nil {
			return nil, err
		}
	}
	b.noteGaps(t, spans)
	return t, nil
}

// settle puts the types into the schema, unless all are plain bits.
func (b *builder) settle(columns []column) (err error) {
	if err := b.checkGrey(); err != nil {
		return err
	}
	types, ofType := make([]Column, len(columns)), map[string][]string{}
	for i, c := range columns {
		if types[i], err = b.describe(c); err != nil {
			return err
		}
		name := b.reference(c.file)
		if types[i].Type == Categorical {
			name += fmt.Sprintf(" with %d", len(types[i].Categories))
		}
		if ofType[types[i].Type] = append(ofType[types[i].Type], name); len(types[i].Categories) > maxCategories {
			return fmt.Errorf("%s has more than the limit of %d categories; give --type %s=real, or leave it out", b.label(c.file), maxCategories, b.reference(c.file))
		}
	}
	if slices.ContainsFunc(types, func(c Column) bool { return c.Type != Binary || c.Categories != nil }) {
		b.schema.Types = types
	}
	if !b.schema.Mixed() {
		return nil
	}
	if units := b.schema.Units(); units > maxColumns || int64(units)*int64(b.rows) > maxCells {
		return fmt.Errorf("its categories make %d units in each of %d rows, past the limit of %d units or %d in all; leave some columns out", units, b.rows, maxColumns, int64(maxCells))
	}
	for _, kind := range []string{Binary, Categorical, Real} {
		if names := ofType[kind]; names != nil {
			b.notes = append(b.notes, fmt.Sprintf("%s: %s", count(len(names), kind+" column"), firstFew(len(names), func(i int) string { return names[i] })))
		}
	}
	if b.schema.Has(Categorical) {
		b.schema.Image = nil
	}
	return nil
}

// fill writes a column's units. Those of a table of binary columns are there already.
func (b *builder) fill(t *Table, span Span, c column) error {
	if span.Type == Categorical {
		b.fillCategories(t, span, c)
		return nil
	}
	if c.hasWords() {
		return b.cellError(c.file, c.firstWord, notNumber+"; correct it")
	}
	if span.Type == Binary && c.numerals+c.minuses > 0 {
		if zeros, _ := c.digits(); c.numerals > 0 || zeros > 0 {
			return b.cellError(c.file, c.firstNumber, notBinary)
		}
	}
	if t == c.bits && c.codes == nil {
		return nil
	}
	for r := range b.rows {
		switch v := c.number(r); {
		case math.IsNaN(v):
			t.Hide(r, span)
		case span.Type == Real:
			*t.number(r, span) = v
		default:
			t.Set(r, span.First, c.bits.At(r, c.at))
		}
	}
	return nil
}

func (b *builder) fillCategories(t *Table, span Span, c column) {
	units := map[string]int{}
	for i, category := range span.Categories {
		units[categoryKey(category)] = span.First + i + 1
	}
	words := c.spell(b.rows)
	unitOf, unseen := make([]int, len(words)+1), []string(nil) // from 1, by code
	for i, word := range words {
		if unitOf[i+1] = units[categoryKey(word)]; unitOf[i+1] == 0 && !isNothing(word) {
			unseen = append(unseen, word)
		}
	}
	for r, code := range c.codes {
		if unitOf[code] > 0 {
			t.Set(r, unitOf[code]-1, true)
			continue
		}
		if t.Hide(r, span); code == 0 || isNothing(words[code-1]) {
			continue
		}
		if t.unseen = padded(t.unseen, b.rows); t.unseen[r] == nil {
			t.unseen[r] = map[int]string{}
		}
		t.unseen[r][c.at] = words[code-1]
	}
	if unseen != nil {
		b.notes = append(b.notes, fmt.Sprintf("%s has categories that the training data lacks: %s", b.label(c.file), list(unseen)))
	}
}

func (b *builder) noteGaps(t *Table, spans []Span) {
	if t.gaps == nil {
		return
	}
	firsts, cells := NewTable(1, t.columns), 0
	for _, span := range spans {
		firsts.Set(0, span.First, true)
	}
	for i, w := range t.gaps {
		cells += bits.OnesCount64(w & firsts.words[i%t.stride])
	}
	for _, row := range t.unseen {
		cells -= len(row)
	}
	if cells > 0 {
		b.notes = append(b.notes, count(cells, "missing cell"))
	}
}
