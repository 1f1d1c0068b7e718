package data

import (
	"bufio"
	"fmt"
	"io"
	"path/filepath"
	"strings"
)

// Write writes t in the format that the extension of name asks for: .csv (also "" and "-"), .tsv, .txt and .amat
// (separated by spaces), .npy (uint8), or .png (a grid of pictures). Text has a header if s has names.
func Write(w io.Writer, name string, t *Table, s Schema) error {
	if s.Columns = t.columns; t.columns == 0 || s.Names != nil && len(s.Names) != t.columns {
		return fmt.Errorf("%s: cannot write a table of %d columns with %d names", name, t.columns, len(s.Names))
	}
	write, err := writerFor(name, s)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(w)
	if err := write(buffered, t, s); err != nil {
		return err
	}
	return buffered.Flush()
}

// CheckOutput returns the error that [Write] would give for this name and schema, before any work is spent on rows.
func CheckOutput(name string, s Schema) error {
	_, err := writerFor(name, s)
	return err
}

func writerFor(name string, s Schema) (func(io.Writer, *Table, Schema) error, error) {
	if separator := separatorFor(name); separator != 0 {
		return textWriter(separator), nil
	}
	switch extension(name) {
	case ".npy":
		return writeNPY, nil
	case ".png":
		if shape := s.picture(); shape.Height < 1 || shape.Height*shape.Width != s.Columns {
			return nil, fmt.Errorf("%s: rows of %d columns are not square pictures, and the data gave no picture shape; write .csv or .npy instead", name, s.Columns)
		}
		return writePNG, nil
	}
	return nil, fmt.Errorf("%s: unknown output format; end the name in .csv, .tsv, .txt, .amat, .npy or .png", name)
}

func extension(name string) string { return strings.ToLower(filepath.Ext(name)) }

// separatorFor returns 0 unless the name asks for text.
func separatorFor(name string) byte {
	return map[string]byte{"": ',', ".csv": ',', ".tsv": '\t', ".txt": ' ', ".amat": ' '}[extension(name)]
}
