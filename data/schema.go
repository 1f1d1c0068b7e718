package data

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Schema says how a file became a table. A model stores it, so that later data is read the same way.
type Schema struct {
	Columns int      `json:"columns"`
	Names   []string `json:"names,omitempty"` // nil without a header
	// Binarize is the value above which a cell is 1. A file that holds only 0 and 1 is never thresholded.
	Binarize *float64 `json:"binarize,omitempty"`
	Ignore   []string `json:"ignore,omitempty"` // columns left out, by name or 1-based position
	Image    *Image   `json:"image,omitempty"`  // nil unless rows are known to be pictures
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

// find returns the free column with this name, or -1. The exact spelling wins, as "a" and "A" may both exist.
func (h header) find(name string, taken []bool) int {
	found := -1
	for c, have := range h.names {
		switch {
		case taken[c]:
		case have == name:
			return c
		case found < 0 && strings.EqualFold(have, strings.TrimSpace(name)):
			found = c
		}
	}
	return found
}

// rules is what the caller asks of a file.
type rules struct {
	binarize *float64
	ignore   []string // given for this file, so each must exist
	model    *Schema  // the columns wanted; nil takes the file's own
}

// choose returns the file's column for each column of the table, and the table's schema.
func (u rules) choose(h header) ([]int, Schema, error) {
	taken := make([]bool, h.width)
	ignore, s := u.ignore, Schema{}
	if u.model != nil {
		s = *u.model
	}
	byName := s.Names != nil && h.names != nil
	// A file that already has the model's width, such as its own samples, has nothing left to drop.
	if len(ignore) == 0 && !byName && h.width-int(bit(h.index)) != s.Columns {
		ignore = s.Ignore
	}
	for _, name := range ignore {
		c := h.find(name, taken)
		if n, err := strconv.Atoi(strings.TrimSpace(name)); c < 0 && err == nil && n <= h.width {
			c = n - 1
		}
		if c >= 0 {
			taken[c] = true
		} else if len(u.ignore) > 0 {
			return nil, s, fmt.Errorf("--ignore %s: no such column; give a position from 1 to %d or a name from the header (%s)",
				quote(name), h.width, list(h.names))
		}
	}
	taken[0] = taken[0] || h.index
	if s.Binarize = u.binarize; len(u.ignore) > 0 {
		s.Ignore = slices.Clone(u.ignore)
	}
	if byName {
		columns, err := h.match(s.Names, taken)
		return columns, s, err
	}

	var columns []int
	var names []string
	for c, out := range taken {
		if out {
			continue
		}
		if columns = append(columns, c); h.names != nil {
			names = append(names, h.names[c])
		}
	}
	switch {
	case len(columns) == 0:
		return nil, s, errors.New("every column is left out; keep at least one")
	case u.model == nil:
		if s.Columns, s.Names = len(columns), names; len(columns) == h.width {
			s.Image = h.image
		}
	case len(columns) != s.Columns:
		return nil, s, fmt.Errorf("has %d columns, but the model's training data has %d; give the same columns, or leave extra ones out with --ignore COLUMN",
			len(columns), s.Columns)
	}
	return columns, s, nil
}

// match finds each of names among the columns that are not taken.
func (h header) match(names []string, taken []bool) ([]int, error) {
	// Grouping by folded name keeps wide tables linear.
	key := func(name string) string { return strings.ToLower(strings.TrimSpace(name)) }
	free := make(map[string][]int, h.width)
	for c, name := range h.names {
		if !taken[c] {
			free[key(name)] = append(free[key(name)], c)
		}
	}
	columns := make([]int, len(names))
	var missing []string
	for i, name := range names {
		group := free[key(name)]
		if len(group) == 0 {
			missing = append(missing, name)
			continue
		}
		exact := max(0, slices.IndexFunc(group, func(c int) bool { return h.names[c] == name }))
		columns[i] = group[exact]
		free[key(name)] = slices.Delete(group, exact, exact+1)
	}
	if missing != nil {
		return nil, fmt.Errorf("has no column named %s, which the model needs; its header has %s", list(missing), list(h.names))
	}
	return columns, nil
}

// quote shows text from a file, cut to a length that fits a message.
func quote(text string) string {
	const most = 60
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "…"
	}
	return strconv.Quote(text)
}

// list shows the first few of names.
func list(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return firstFew(len(names), func(i int) string { return quote(names[i]) })
}

func firstFew(n int, item func(i int) string) string {
	const most = 12
	var shown []string
	for i := range min(n, most) {
		shown = append(shown, item(i))
	}
	if n > most {
		shown = append(shown, fmt.Sprintf("and %d more", n-most))
	}
	return strings.Join(shown, ", ")
}
