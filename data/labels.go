package data

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"

	"golang.org/x/text/unicode/norm"
)

// namedLabel is what Source.Label calls the labels that a named set brings.
const namedLabel = "label"

// Labelled tells whether the rows have labels.
func (t *Table) Labelled() bool { return t.labels != nil }

// Label returns the class of a row, as the file spells it.
func (t *Table) Label(r int) string { return t.labels[r] }

// SetLabels gives each row a class.
func (t *Table) SetLabels(labels []string) error {
	if len(labels) != t.rows {
		return fmt.Errorf("there are %s for %s; give one for each row, in the same order", count(len(labels), "label"), count(t.rows, "row"))
	}
	t.labels = labels
	return nil
}

// ClassKey is equal for spellings of one class, such as "Cat" and "cat", or "3" and "3.0".
func ClassKey(label string) string {
	// Past 2⁵³, different codes can be the same float.
	if v, kind := parseCell([]byte(label), ';'); kind == numeral && math.Abs(v) < 1<<53 {
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return foldName(norm.NFKC.String(label))
}

// Classes returns the first spelling of each class, in the order of their keys.
func (t *Table) Classes() []string {
	spellings := map[string]string{}
	for _, label := range slices.Backward(t.labels) {
		spellings[ClassKey(label)] = label
	}
	return slices.SortedFunc(maps.Values(spellings), func(a, b string) int { return cmp.Compare(ClassKey(a), ClassKey(b)) })
}

// ID returns the id of a row, or "" if the rows have none.
func (t *Table) ID(r int) string {
	if t.ids == nil {
		return ""
	}
	return t.ids[r]
}

func isMissingLabel(text string) bool {
	return slices.Contains([]string{"", "na", "n/a", "#n/a", "<na>", "nan"}, foldName(text))
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// readLabels gives tables their labels, in turn, from a file of one column. The count shows whether its
// first line is a header, which a column of words cannot.
func (l loader) readLabels(path string, tables ...*Table) error {
	file, err := l.readFile(path, rules{label: "1", onlyLabels: true})
	if err != nil {
		return err
	}
	tables = slices.DeleteFunc(tables, func(t *Table) bool { return t == nil })
	labels, rows := slices.Concat(file.Schema.Names, file.Train.labels), 0
	for _, t := range tables {
		rows += t.rows
	}
	if len(labels) == rows+1 && (file.Schema.Names != nil || labels[0] == "0") {
		labels = labels[1:]
	}
	for i, t := range tables {
		n := min(t.rows, len(labels))
		if i == len(tables)-1 {
			n = len(labels)
		}
		if err := t.SetLabels(labels[:n]); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		labels = labels[n:]
	}
	return nil
}
