package plan

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/harmonium/harmonium/graph"
)

// longestReuse is how many products in a row may start from the one before. The next starts afresh,
// so that rounding does not drift.
const longestReuse = 15

// schedule sorts values into stages.
func schedule(values []*Value, target Target) (setup, step []*Stage) {
	varies := map[*Value]bool{}
	var fixed, varying []*Value
	for _, v := range values {
		varies[v] = v.Op == graph.Uniform || v.Op == Store ||
			v.Op == graph.Read && (v.Leaf.Input || v.Leaf.Next != nil) ||
			slices.ContainsFunc(v.Args, func(a *Value) bool { return varies[a] })
		switch {
		case v.Op == graph.Read:
		case varies[v]:
			varying = append(varying, v)
		default:
			fixed = append(fixed, v)
		}
	}
	return stages(fixed, target), stages(varying, target)
}

// stages groups the values that have the same level and rows.
func stages(values []*Value, target Target) []*Stage {
	type place struct{ level, rows int }
	level, groups := levels(values), map[place][]*Value{}
	for _, v := range values {
		at := place{level[v], v.span()}
		groups[at] = append(groups[at], v)
	}
	// A transpose sweeps the cache, so the other stages of its level first use what the last level left there.
	sweeps := map[place]int{}
	for _, v := range values {
		if v.Op == graph.Transpose {
			sweeps[place{level[v], v.span()}] = 1
		}
	}
	var out []*Stage
	for _, at := range slices.SortedFunc(maps.Keys(groups), func(a, b place) int { return cmp.Or(a.level-b.level, sweeps[a]-sweeps[b], a.rows-b.rows) }) {
		stage, granule := groups[at], Granule(at.rows)
		if slices.ContainsFunc(stage, func(v *Value) bool { return v.Op == NarrowT }) {
			granule = ShortGroup
		}
		if linkProducts(stage); target.Eager {
			advance(stage)
		}
		out = append(out, &Stage{Rows: at.rows, Granule: granule, Kernels: kernels(stage)})
	}
	return out
}

// levels counts the barriers that come before each value.
func levels(values []*Value) map[*Value]int {
	level := map[*Value]int{}
	barrier := func(v *Value, i int) int {
		if v.Local(i) {
			return 0
		}
		return 1
	}
	// First, everything as early as it can be.
	for _, v := range values {
		level[v] = 0
		for i, a := range v.Args {
			if at, ok := level[a]; ok {
				level[v] = max(level[v], at+barrier(v, i))
			}
		}
	}
	// Then a value that is only read row by row joins its first reader, and so stays in the cache.
	latest, pinned := map[*Value]int{}, map[*Value]bool{}
	for _, v := range values {
		latest[v] = math.MaxInt
	}
	for _, v := range slices.Backward(values) {
		if !pinned[v] && latest[v] != math.MaxInt {
			level[v] = latest[v]
		}
		for i, a := range v.Args {
			latest[a], pinned[a] = min(latest[a], level[v]), pinned[a] || !v.Local(i)
		}
	}
	// Last, stores wait for those who read the old state. They are last in values, and so in their stage.
	free := map[*graph.Leaf]int{}
	for _, v := range values {
		for i, a := range v.Args {
			if a.Op == graph.Read {
				free[a.Leaf] = max(free[a.Leaf], level[v]+barrier(v, i))
			}
		}
		if v.Op == Store {
			level[v] = max(level[v], free[v.Leaf])
		}
	}
	return level
}

// advance moves each store and row sum up to its operand, but a store no further than the last reader of
// the old state.
func advance(stage []*Value) {
	for i, v := range stage {
		if v.Op != Store && v.Op != graph.RowSum {
			continue
		}
		old := func(a *Value) bool { return v.Op == Store && a.Leaf == v.Leaf }
		for ; i > 0 && stage[i-1] != v.Args[0] && !slices.ContainsFunc(stage[i-1].reads(), old); i-- {
			stage[i-1], stage[i] = v, stage[i-1]
		}
	}
}

// linkProducts points each product of bits to the last one with the same other operands.
func linkProducts(stage []*Value) {
	last, run := map[[2]*Value]*Value{}, map[*Value]int{}
	for _, v := range stage {
		if v.Op != Product || v.Args[0].Type != graph.Binary {
			continue
		}
		var rest [2]*Value
		copy(rest[:], v.Args[1:])
		if before := last[rest]; before != nil && run[before] < longestReuse {
			v.Previous, run[v] = before, run[before]+1
		}
		last[rest] = v
	}
}

func kernels(stage []*Value) []Kernel {
	// A transpose reads only earlier stages, so it can go first, where it splits no chain.
	var out []Kernel
	stage = slices.DeleteFunc(stage, func(v *Value) bool {
		if v.Op == graph.Transpose {
			out = append(out, Kernel{v})
		}
		return v.Op == graph.Transpose
	})
	alone := func(v *Value) bool { return v.Op == Product || v.Op == NarrowT }
	for i, v := range stage {
		if i == 0 || alone(v) || alone(stage[i-1]) {
			out = append(out, nil)
		}
		out[len(out)-1] = append(out[len(out)-1], v)
	}
	return out
}
