package data

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// isFASTA knows a file by the mark before its first name, and by letters after it: ">50,a" is a header.
func isFASTA(top []line) bool {
	return len(top) > 1 && top[0].text[0] == '>' && !bytes.ContainsAny(top[1].text, ",;|0123456789")
}

// readFASTA reads aligned sequences. Each position is a categorical column over all residues of the file.
func (t *textReader) readFASTA(u rules) (*Set, error) {
	names, sequences, err := t.sequences()
	if err != nil {
		return nil, err
	}
	var seen [256]bool
	for _, s := range sequences {
		for _, residue := range s {
			seen[residue] = true
		}
	}
	// N is an unknown base, but among amino acids it is asparagine.
	h, unknown := header{width: len(sequences[0])}, "X?N"
	isBase := func(residue string) bool { return strings.Contains("ACGTU-RYKMSWBDHV"+unknown, residue) }
	for residue, there := range seen {
		if there {
			h.alphabet = append(h.alphabet, string(rune(residue)))
		}
	}
	residues := h.alphabet
	if u.model != nil && u.model.Types != nil {
		residues = u.model.Types[0].Categories
	}
	if slices.ContainsFunc(residues, func(r string) bool { return !isBase(r) }) {
		unknown = "X?"
	}
	if h.alphabet = slices.DeleteFunc(h.alphabet, func(r string) bool { return strings.Contains(unknown, r) }); len(h.alphabet) == 0 {
		h.alphabet = nil
	}
	u.allType, u.id = Categorical, ""
	b, err := newBuilder(u, h)
	if err != nil {
		return nil, err
	}
	for _, s := range sequences {
		for c, residue := range s {
			switch {
			case b.types[c] != Categorical:
				err = b.pushText(c, s[c:c+1], ',')
			case strings.IndexByte(unknown, residue) >= 0:
				b.pushGap()
			default:
				err = b.pushWord(c, s[c:c+1])
			}
			if err != nil {
				return nil, err
			}
		}
		if err := cmp.Or(b.addRows(1), b.nextRow()); err != nil {
			return nil, err
		}
	}
	b.ids = names
	return assemble(b, nil, nil)
}

// sequences returns the names, up to their first space, and the residues in upper case.
func (t *textReader) sequences() (names []string, sequences [][]byte, err error) {
	for total := 0; ; {
		l, err := t.nextContent()
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, nil, err
		}
		last := len(sequences) - 1
		if err == nil && l.text[0] != '>' {
			residues := bytes.ToUpper(bytes.ReplaceAll(bytes.Join(bytes.Fields(l.text), nil), []byte("."), []byte("-")))
			if i := bytes.IndexFunc(residues, func(r rune) bool { return (r < 'A' || r > 'Z') && !strings.ContainsRune("-*?", r) }); i >= 0 {
				return nil, nil, fmt.Errorf("line %d: %s is not a residue; give letters, and - for a gap", l.number, quote(string(residues[i:i+1])))
			}
			if sequences[last], total = append(sequences[last], residues...), total+len(residues); total > maxTallied {
				return nil, nil, fmt.Errorf("has more than the limit of %d residues; use fewer sequences", maxTallied)
			}
			continue
		}
		if last >= 0 && (len(sequences[last]) != len(sequences[0]) || len(sequences[0]) == 0) {
			return nil, nil, fmt.Errorf("the sequence %s has %s, and the first has %d; align them first", quote(names[last]), count(len(sequences[last]), "residue"), len(sequences[0]))
		}
		if errors.Is(err, io.EOF) {
			return names, sequences, nil
		}
		name, _, _ := bytes.Cut(bytes.TrimSpace(l.text[1:]), []byte(" "))
		names, sequences, total = append(names, parseName(name[:min(len(name), maxWordBytes)])), append(sequences, nil), total+len(name)+64
	}
}
