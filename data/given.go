package data

import (
	"fmt"
	"strings"
)

// Given returns a row in which every cell is missing but for those listed, each as COLUMN=VALUE, by name or
// by its position from 1 among the columns of s.
func (s Schema) Given(cells []string) (*Table, error) {
	h, texts := header{width: s.Columns, names: s.Names}, make([]string, s.Columns)
	for _, cell := range cells {
		name, value, _ := strings.Cut(cell, "=")
		c, _, _ := newPicker(h).leaveOut(name, 0)
		if c < 0 {
			return nil, h.noSuch("fix", name)
		}
		if texts[c] = strings.TrimSpace(value); texts[c] == "" {
			return nil, fmt.Errorf("--fix %s: give COLUMN=VALUE", quote(cell))
		}
	}
	s.ID, s.Label, s.Ignore = "", "", nil
	b, err := newBuilder(rules{model: &s, binarize: s.Binarize}, h)
	if err != nil {
		return nil, err
	}
	b.rows = 1
	for c, text := range texts {
		if text != "" && b.types[c] == Categorical { // in which "-" may be one
			err = b.pushWord(c, []byte(text))
		} else {
			err = b.pushText(c, []byte(text), ',')
		}
		if err != nil {
			return nil, fmt.Errorf("--fix: %s is %s, and cannot be %s", h.label(c), b.types[c], quote(text))
		}
	}
	t, err := b.table(b.grey)
	if err != nil {
		return nil, err
	}
	for c, text := range texts {
		if t.unseen != nil && t.unseen[0][c] != "" {
			return nil, fmt.Errorf("--fix: %s has no category %s; choose from %s", h.label(c), quote(text), list(s.Types[c].Categories))
		}
	}
	return t, nil
}
