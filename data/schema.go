package data

import (
	"fmt"
)

// Schema says how a file became a table. A model stores it, so that later data is read the same way.
type Schema struct {
	Columns int      `json:"columns"`
	Names   []string `json:"names,omitempty"` // nil without a header
	// Types is nil if every column is of plain 0 and 1, or is a probability.
	Types []Column `json:"types,omitempty"`
	// Rows is the number of training rows, if any column is categorical.
	Rows int `json:"rows,omitempty"`
	// Binarize is the value above which a cell is 1. A file that holds only 0 and 1 is never thresholded.
	Binarize *float64 `json:"binarize,omitempty"`
	// FullScale, unless 0, says that columns are probabilities, and is the value that stands for 1. It does
	// not apply to a file that holds only 0 and 1.
	FullScale float64  `json:"full_scale,omitempty"`
	Label     string   `json:"label,omitempty"`  // the column of classes, by name or 1-based position
	ID        string   `json:"id,omitempty"`     // the column of ids, likewise
	Ignore    []string `json:"ignore,omitempty"` // columns left out, by name or 1-based position
	Image     *Image   `json:"image,omitempty"`  // nil unless rows are known to be pictures
	// FromZero says that the columns of a libsvm file count from 0.
	FromZero bool `json:"from_zero,omitempty"`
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
	// alphabet, unless nil, is the categories of every column.
	alphabet []string
}

// label names column c in a message.
func (h header) label(c int) string {
	if h.names == nil || h.names[c] == "" {
		return fmt.Sprintf("column %d", c+1)
	}
	return fmt.Sprintf("column %d (%s)", c+1, quote(h.names[c]))
}
