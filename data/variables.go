package data

import (
	"fmt"
	"slices"
)

// variable is one of the arrays in a MATLAB or NumPy archive. A fault in it matters only if it is chosen.
type variable struct {
	name  string
	rank  int      // 2 for a numeric matrix, 1 for a numeric vector or scalar, 0 for anything else
	cells *builder // nil if it cannot be chosen
	err   error
}

// splitOf returns the split, from 0 to 2, that a variable is named for, or −1.
func splitOf(name string) int {
	return slices.IndexFunc([][]string{{"train"}, {"val", "valid"}, {"test"}}, func(words []string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return slices.Contains([]string{w, w + "_data", "x_" + w}, foldName(name)) })
	})
}

// chooseVariables takes the splits if they are there, and otherwise the only matrix.
func chooseVariables(variables []variable) (*Set, error) {
	var chosen [3]variable
	var only variable
	var names, used []string
	var ofRank [3]int
	for _, v := range variables {
		if i := splitOf(v.name); i >= 0 {
			chosen[i] = v
		}
		if names, ofRank[v.rank] = append(names, v.name), ofRank[v.rank]+1; v.rank > only.rank {
			only = v
		}
	}
	if chosen[0].name == "" {
		if only.rank == 0 || ofRank[only.rank] > 1 {
			return nil, fmt.Errorf("has no single numeric matrix (its variables: %s); save one matrix alone, or name the splits train_data, val_data and test_data", list(names))
		}
		chosen = [3]variable{only}
	}
	for _, v := range chosen {
		if v.err != nil {
			return nil, fmt.Errorf("variable %s: %w", quote(v.name), v.err)
		}
		if v.cells != nil {
			used = append(used, v.name)
		}
	}
	train := chosen[0].cells
	train.notes = append(train.notes, "variables read: "+list(used))
	return assemble(train, chosen[1].cells, chosen[2].cells)
}
