package data

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// rules is what the caller asks of a file.
type rules struct {
	binarize   *float64
	fullScale  float64
	label, id  string      // columns that must exist
	onlyLabels bool        // the label is the only column
	ignore     []string    // given for this file, so each must exist
	allType    string      // of the columns that are not in types
	types      [][2]string // each a column and its type
	model      *Schema     // the columns wanted; nil takes the file's own
}

// numeric tells whether cells other than 0 and 1 are expected.
func (u rules) numeric() bool {
	return u.binarize != nil || u.fullScale > 0 || u.onlyLabels || u.allType != inferred && u.allType != Binary || u.model != nil && u.model.Mixed()
}

// Until a file has been read, a column may also be of these types.
const inferred, unused = "", "unused"

// choice is what becomes of a file's columns.
type choice struct {
	schema                Schema
	typed                 bool     // the schema's types are a model's
	columns               []int    // the file's column for each column of the table
	types                 []string // by the file's column
	labelColumn, idColumn int      // or −1
}

// picker hands out each column of a file at most once.
type picker struct {
	header
	taken  []bool
	byName map[string][]int
}

func foldName(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func newPicker(h header) *picker {
	p := &picker{header: h, taken: make([]bool, h.width), byName: map[string][]int{}}
	for c, name := range h.names {
		p.byName[foldName(name)] = append(p.byName[foldName(name)], c)
	}
	p.taken[0] = h.index
	return p
}

// take returns a free column of this name, or -1. The exact spelling wins, as "a" and "A" may both exist.
func (p *picker) take(name string) int {
	found := -1
	for _, c := range p.byName[foldName(name)] {
		if !p.taken[c] && (found < 0 || p.names[c] == name && p.names[found] != name) {
			found = c
		}
	}
	if found >= 0 {
		p.taken[found] = true
	}
	return found
}

// leaveOut takes the column with this name or, failing that, this position after the first skip columns.
// It returns the column, or −1, and how a schema should refer to it, where positions never count an index column.
func (p *picker) leaveOut(column string, skip int) (c int, stored string, ok bool) {
	if c = p.take(column); c >= 0 {
		return c, column, true
	}
	n, err := strconv.Atoi(strings.TrimSpace(column))
	if err != nil || n < 1 || n > p.width-skip {
		return -1, column, p.byName[foldName(column)] != nil // named twice, or the index itself
	}
	p.taken[skip+n-1] = true
	return skip + n - 1, strconv.Itoa(skip + n - int(bit(p.index))), true
}

// takeRole takes the column of labels or ids, and returns it or −1. It is the one given by a flag, or else
// that stored in a model, which may be absent. Without names to go by, a spare column shows that it is not.
func (p *picker) takeRole(flag, given string, stored *string, byName, spare bool) (c int, err error) {
	switch {
	case given != "":
		if c, *stored, _ = p.leaveOut(given, 0); c < 0 {
			return c, fmt.Errorf("--%s %s: no such file or column; give a position from 1 to %d or a name (the header has %s)", flag, quote(given), p.width, list(p.names))
		}
		if c == 0 && p.index {
			*stored = pandasIndex
		} else if p.names != nil {
			*stored = p.names[c]
		}
		return c, nil
	case *stored == pandasIndex && p.index:
		return 0, nil
	case *stored != "" && byName:
		return p.take(*stored), nil
	case *stored != "" && spare:
		c, _, _ = p.leaveOut(*stored, int(bit(p.index)))
		return c, nil
	}
	return -1, nil
}

// choose decides what becomes of each column.
func (u rules) choose(h header) (ch choice, err error) {
	ch = choice{typed: u.model != nil, types: slices.Repeat([]string{unused}, h.width), idColumn: -1}
	s, index := &ch.schema, int(bit(h.index))
	if u.model != nil {
		*s = *u.model
	}
	s.Binarize, s.FullScale = u.binarize, u.fullScale
	if u.onlyLabels {
		if ch.labelColumn, ch.typed = index, true; h.names != nil {
			s.Names = h.names[index:]
		}
		if h.width-index != 1 {
			err = fmt.Errorf("has %s; a file of labels needs just one, with a class for each row", count(h.width-index, "column"))
		}
		return ch, err
	}
	p, byName, spare := newPicker(h), s.Names != nil && h.names != nil, h.width-index-s.Columns-len(s.Ignore)
	if ch.idColumn, err = p.takeRole("id", u.id, &s.ID, byName, spare > 0); err != nil {
		return ch, err
	}
	if ch.labelColumn, err = p.takeRole("label", u.label, &s.Label, byName, spare > int(bit(ch.idColumn >= index))); err != nil {
		return ch, err
	}
	if err := u.leaveOut(p, s, byName); err != nil {
		return ch, err
	}
	if byName {
		ch.columns, err = p.match(s.Names)
	} else {
		ch.columns, err = p.rest(s, u.model == nil)
	}
	if err != nil {
		return ch, err
	}
	return ch, u.giveTypes(h, &ch)
}

func (u rules) leaveOut(p *picker, s *Schema, byName bool) error {
	if len(u.ignore) > 0 {
		s.Ignore = nil
	} else if !byName && len(p.free()) != s.Columns {
		// A file that already has the model's width, such as its own samples, has nothing left to drop.
		for _, column := range s.Ignore {
			p.leaveOut(column, int(bit(p.index)))
		}
	}
	for _, column := range u.ignore {
		_, stored, ok := p.leaveOut(column, 0)
		if !ok {
			return p.noSuch("ignore", column)
		}
		s.Ignore = append(s.Ignore, stored)
	}
	return nil
}

func (h header) noSuch(flag, column string) error {
	return fmt.Errorf("--%s %s: no such column; give a position from 1 to %d or a name (the header has %s)", flag, quote(column), h.width, list(h.names))
}

func (p *picker) free() (columns []int) {
	for c, taken := range p.taken {
		if !taken {
			columns = append(columns, c)
		}
	}
	return columns
}

// rest takes all other columns, and describes them in a schema that is new.
func (p *picker) rest(s *Schema, isNew bool) ([]int, error) {
	columns := p.free()
	switch {
	case len(columns) == 0:
		return nil, errors.New("every column is left out; keep at least one")
	case isNew:
		if s.Columns, s.Names = len(columns), pick(p.names, picking{rows: columns, all: p.width}); len(columns) == p.width {
			s.Image = p.image
		}
	case len(columns) != s.Columns:
		return nil, fmt.Errorf("has %s, but the training data has %d; give the same columns, or leave extra ones out with --ignore COLUMN",
			count(len(columns), "column"), s.Columns)
	}
	return columns, nil
}

// giveTypes marks the chosen columns with the model's types, or with those that were asked for.
func (u rules) giveTypes(h header, ch *choice) error {
	for i, span := range ch.schema.Spans() {
		if ch.types[ch.columns[i]] = u.allType; ch.typed || u.fullScale > 0 {
			ch.types[ch.columns[i]] = span.Type
		}
	}
	for _, given := range u.types {
		c, _, _ := newPicker(h).leaveOut(given[0], 0)
		if c < 0 {
			return h.noSuch("type", given[0])
		}
		if !ch.typed && ch.types[c] != unused {
			ch.types[c] = given[1]
		}
	}
	return nil
}

// match takes a column for each of names.
func (p *picker) match(names []string) ([]int, error) {
	columns := make([]int, len(names))
	var missing []string
	for i, name := range names {
		if columns[i] = p.take(name); columns[i] < 0 {
			missing = append(missing, name)
		}
	}
	if missing != nil {
		return nil, fmt.Errorf("lacks the training data's column %s; add it, or correct the header, which has %s", list(missing), list(p.names))
	}
	return columns, nil
}
