package data

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Schema says how a file became a table. A model stores it, so that later data is read the same way.
type Schema struct {
	Columns int      `json:"columns"`
	Names   []string `json:"names,omitempty"` // nil without a header
	// Binarize is the value above which a cell is 1. A file that holds only 0 and 1 is never thresholded.
	Binarize *float64 `json:"binarize,omitempty"`
	// FullScale, unless 0, says that columns are probabilities, and is the value that stands for 1. It does
	// not apply to a file that holds only 0 and 1.
	FullScale float64  `json:"full_scale,omitempty"`
	Label     string   `json:"label,omitempty"`  // the column of classes, by name or 1-based position
	Ignore    []string `json:"ignore,omitempty"` // columns left out, by name or 1-based position
	Image     *Image   `json:"image,omitempty"`  // nil unless rows are known to be pictures
}

// Image is the shape of a row that is a picture.
type Image struct {
	Height      int  `json:"height"`
	Width       int  `json:"width"`
	ColumnMajor bool `json:"column_major,omitempty"` // pixels run down each column, as in MATLAB
}

// header describes the columns of a file.
type header struct {
	width int
	names []string // nil, or one for each column
	index bool     // the first column holds row names
	image *Image
}

// label names column c in a message.
func (h header) label(c int) string {
	if h.names == nil || h.names[c] == "" {
		return fmt.Sprintf("column %d", c+1)
	}
	return fmt.Sprintf("column %d (%s)", c+1, quote(h.names[c]))
}

// rules is what the caller asks of a file.
type rules struct {
	binarize   *float64
	fullScale  float64
	label      string   // a column that must exist
	onlyLabels bool     // which is the only one
	ignore     []string // given for this file, so each must exist
	model      *Schema  // the columns wanted; nil takes the file's own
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

// takeLabel takes the column of classes, and returns it or −1. That of a model's schema may be absent.
func (u rules) takeLabel(p *picker, s *Schema, byName bool) (int, error) {
	index := int(bit(p.index))
	switch {
	case u.onlyLabels && p.width-index != 1:
		return -1, fmt.Errorf("has %s; a file of labels needs just one, with a class for each row", count(p.width-index, "column"))
	case u.onlyLabels:
		p.taken[index] = true
		return index, nil
	case u.label != "":
		c, stored, _ := p.leaveOut(u.label, 0)
		if c < 0 {
			return c, fmt.Errorf("--label %s: no such file or column; give a path, a position from 1 to %d or a name (the header has %s)", quote(u.label), p.width, list(p.names))
		}
		if s.Label = stored; p.names != nil {
			s.Label = p.names[c]
		}
		return c, nil
	case s.Label == "":
		return -1, nil
	case byName:
		return p.take(s.Label), nil
	case p.width-index > s.Columns+len(s.Ignore):
		c, _, _ := p.leaveOut(s.Label, index)
		return c, nil
	}
	return -1, nil
}

// choose returns the file's column for each column of the table, that of the labels or −1, and the table's schema.
func (u rules) choose(h header) (columns []int, label int, s Schema, err error) {
	if u.model != nil {
		s = *u.model
	}
	s.Binarize, s.FullScale = u.binarize, u.fullScale
	p, byName := newPicker(h), s.Names != nil && h.names != nil
	if label, err = u.takeLabel(p, &s, byName); err != nil || u.onlyLabels {
		if err == nil && h.names != nil {
			s.Names = h.names[label:]
		}
		return nil, label, s, err
	}
	if index := int(bit(h.index)); len(u.ignore) > 0 {
		s.Ignore = nil
	} else if !byName && h.width-index-int(bit(label >= 0)) != s.Columns {
		// A file that already has the model's width, such as its own samples, has nothing left to drop.
		for _, column := range s.Ignore {
			p.leaveOut(column, index)
		}
	}
	for _, column := range u.ignore {
		_, stored, ok := p.leaveOut(column, 0)
		if !ok {
			return nil, label, s, fmt.Errorf("--ignore %s: no such column; give a position from 1 to %d or a name (the header has %s)",
				quote(column), h.width, list(h.names))
		}
		s.Ignore = append(s.Ignore, stored)
	}
	if byName {
		columns, err = p.match(s.Names)
		return columns, label, s, err
	}

	var names []string
	for c, taken := range p.taken {
		if taken {
			continue
		}
		if columns = append(columns, c); h.names != nil {
			names = append(names, h.names[c])
		}
	}
	switch {
	case len(columns) == 0:
		err = errors.New("every column is left out; keep at least one")
	case u.model == nil:
		if s.Columns, s.Names = len(columns), names; len(columns) == h.width {
			s.Image = h.image
		}
	case len(columns) != s.Columns:
		err = fmt.Errorf("has %s, but the training data has %d; give the same columns, or leave extra ones out with --ignore COLUMN",
			count(len(columns), "column"), s.Columns)
	}
	return columns, label, s, err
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
