package data

import (
	"slices"
	"testing"
)

func TestTableLayout(t *testing.T) {
	table := NewTable(2, 66)
	for _, c := range []int{0, 2, 63, 65} {
		table.Set(1, c, true)
	}
	table.Set(1, 2, false)
	picked := table.Select([]int{1, 0, 1})
	table.Row(1)[0] = 0
	if !slices.Equal(picked.Row(2), []uint64{1<<63 | 1, 2}) || table.At(1, 0) || !table.At(1, 65) {
		t.Errorf("words %x and %x", table.words, picked.words)
	}
	want := make([]int, 66)
	want[0], want[63], want[65] = 2, 2, 2
	if got := picked.Ones(); !slices.Equal(got, want) {
		t.Errorf("ones %v", got)
	}
}

func TestFromRowsRefusals(t *testing.T) {
	for want, rows := range map[string][][]float32{
		"at least one":         nil,
		"row 2 has 1":          {{0, 1}, {1}},
		"row 1, column 2: 0.5": {{0, 0.5}},
	} {
		_, err := FromRows(rows)
		wantError(t, err, want)
	}
}
