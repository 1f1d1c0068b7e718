package data

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// The types of column.
const (
	Binary      = "binary"
	Categorical = "categorical"
	Real        = "real"
	Probability = "probability" // from 0 to 1, such as a grey level; only a whole table can be of this type
)

// Column says how the cells of a column become units, the numbers that a model sees.
type Column struct {
	Type string `json:"type"`
	// Categories each have a unit. For a binary column, they are nil or its words for 0 and 1.
	Categories []string `json:"categories,omitempty"`
	// The unit of a real column is (cell − Mean) ÷ Scale.
	Mean  float64 `json:"mean,omitempty"`
	Scale float64 `json:"scale,omitempty"`
}

// Span is a column, and the units from First up to End that stand for it.
type Span struct {
	*Column
	First, End int
	number     int // of a real column: how many come before it
}

// Spans lists the columns.
func (s Schema) Spans() []Span {
	spans, plain, end, reals := make([]Span, s.Columns), &Column{Type: Binary}, 0, 0
	for c := range spans {
		span := Span{plain, end, end + 1, reals}
		if s.Types != nil {
			span.Column = &s.Types[c]
		}
		if span.Type == Categorical {
			span.End = end + len(span.Categories)
		}
		spans[c], end, reals = span, span.End, reals+int(bit(span.Type == Real))
	}
	return spans
}

// Units returns the number of units in a row.
func (s Schema) Units() int {
	if s.Types == nil {
		return s.Columns
	}
	return s.Spans()[s.Columns-1].End
}

// Has tells whether any column is of a type.
func (s Schema) Has(kind string) bool {
	return s.Types == nil && kind == Binary || slices.ContainsFunc(s.Types, func(c Column) bool { return c.Type == kind })
}

// Mixed tells whether any column is categorical or real.
func (s Schema) Mixed() bool { return s.Has(Categorical) || s.Has(Real) }

// Name returns the name of a column, or else its position from 1.
func (s Schema) Name(column int) string {
	if s.Names == nil {
		return fmt.Sprint(column + 1)
	}
	return s.Names[column]
}

// UnitNames returns the columns' names, with NAME=CATEGORY for each unit of a categorical one.
func (s Schema) UnitNames() (names []string) {
	for c, span := range s.Spans() {
		if span.Type != Categorical {
			names = append(names, s.Name(c))
			continue
		}
		for _, category := range span.Categories {
			names = append(names, s.Name(c)+"="+category)
		}
	}
	return names
}

// Validate checks a schema that was stored.
func (s Schema) Validate() error {
	if s.Columns < 1 || s.Names != nil && len(s.Names) != s.Columns || s.Types != nil && len(s.Types) != s.Columns {
		return fmt.Errorf("the schema has %d names and %d types for %d columns", len(s.Names), len(s.Types), s.Columns)
	}
	for _, c := range s.Types {
		n := len(c.Categories)
		if !map[string]bool{Binary: n == 0 || n == 2, Categorical: n > 0, Real: c.Scale > 0}[c.Type] {
			return errors.New("the schema has a column of an unknown type, or without its categories or scale")
		}
	}
	return nil
}

// standardise measures the real columns on the training rows. All splits share the result.
func (s *Set) standardise() {
	t := s.Train
	if s.Schema.Has(Categorical) {
		s.Schema.Rows = t.rows
	}
	for _, span := range t.reals {
		var cells []float64
		for r := range t.rows {
			if !t.Missing(r, span.First) {
				cells = append(cells, *t.number(r, span))
			}
		}
		if cells != nil {
			span.Mean, span.Scale = stat.PopMeanStdDev(cells, nil)
		}
		if !(span.Scale > 1e-12*math.Abs(span.Mean)) { // a constant, but for rounding
			span.Scale = 1
		}
	}
}
