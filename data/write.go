package data

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
)

// Write writes a table without missing cells in the format that the extension of name asks for: .csv (also ""
// and "-"), .tsv, .txt and .amat (separated by spaces), .fasta, .npy (uint8 for plain bits), or .png (a grid of
// pictures). Text has a header if s has names.
func Write(w io.Writer, name string, t *Table, s Schema) error {
	if s.Columns = t.schema.Columns; t.schema.Mixed() {
		s.Types = t.schema.Types
	}
	if s.Validate() != nil || s.Units() != t.columns || !t.Complete() {
		return fmt.Errorf("%s: cannot write a table of %d columns with %d names, or with missing cells", name, s.Columns, len(s.Names))
	}
	signed := slices.ContainsFunc(s.Types, func(c Column) bool { return slices.Contains(c.Categories, "-1") })
	if extension(name) == ".npy" && !s.Mixed() && !signed {
		buffered := bufio.NewWriter(w)
		return cmp.Or(writeNPY(buffered, t), buffered.Flush())
	}
	out, err := NewWriter(w, name, Output{Schema: s, Rows: t.rows, From: t, Keep: true})
	if err != nil {
		return err
	}
	units := make([]float32, t.columns)
	for r := range t.rows {
		t.Values(r, units)
		out.Write(r, units)
	}
	return out.Flush()
}

// CheckOutput returns the error that [Write] would give for this name and schema, before any work is spent on rows.
func CheckOutput(name string, s Schema) error {
	switch format, shape := extension(name), s.picture(); {
	case format == ".png" && (shape.Height < 1 || shape.Height*shape.Width != s.Columns || s.Mixed()):
		return fmt.Errorf("%s: rows of %d columns are not square pictures of bits or probabilities, and the data gave no picture shape; write .csv or .npy instead", name, s.Columns)
	case isFASTAName(format) && (s.Has(Binary) || s.Has(Real)):
		return fmt.Errorf("%s: the rows are not sequences of residues; write .csv or .npy instead", name)
	case separatorFor(name) == 0 && format != ".npy" && format != ".png" && !isFASTAName(format):
		return fmt.Errorf("%s: unknown output format; end the name in .csv, .tsv, .txt, .amat, .fasta, .npy or .png", name)
	}
	return nil
}

func isFASTAName(extension string) bool { return extension == ".fasta" || extension == ".fa" }

func extension(name string) string { return strings.ToLower(filepath.Ext(name)) }

// separatorFor returns 0 unless the name asks for text.
func separatorFor(name string) byte {
	return map[string]byte{"": ',', ".csv": ',', ".tsv": '\t', ".txt": ' ', ".amat": ' '}[extension(name)]
}
