package plan

import (
	"slices"

	"github.com/harmonium/harmonium/graph"
)

// fuse merges pairs of ops into one wherever nothing else reads the value between them.
func fuse(values []*Value) []*Value {
	values, users := prune(values)
	only := func(v *Value, op graph.Op) bool { return v.Op == op && len(users[v]) == 1 }
	for _, v := range values {
		switch v.Op {
		case graph.Less:
			if u, p := v.Args[0], v.Args[1]; only(p, graph.Sigmoid) {
				v.Op, v.Args = Draw, []*Value{u, p.Args[0]}
			}
		case graph.Sub:
			if c, m := v.Args[0], v.Args[1]; only(m, graph.Mul) && m.Shape == v.Shape {
				v.Op, v.Args = MulSub, []*Value{m.Args[0], m.Args[1], c}
			}
		case graph.Add:
			for _, i := range []int{1, 0} {
				m, c := v.Args[i], v.Args[1-i]
				if m.Shape != v.Shape || len(m.Args) != 2 {
					continue
				}
				if (only(m, Product) || only(m, Widen)) && !m.Apart && c.Cols == v.Cols {
					v.Op, v.Args = m.Op, []*Value{m.Args[0], m.Args[1], c}
					break
				}
				if only(m, graph.Mul) {
					v.Op, v.Args = MulAdd, []*Value{m.Args[0], m.Args[1], c}
					break
				}
			}
		}
	}
	values, _ = prune(values)
	return values
}

// prune drops the values that no store needs, and lists the users of the others.
func prune(values []*Value) ([]*Value, map[*Value][]*Value) {
	users := map[*Value][]*Value{}
	dead := func(v *Value) bool { return v.Op != Store && users[v] == nil }
	for _, v := range slices.Backward(values) {
		if !dead(v) {
			for _, a := range v.Args {
				users[a] = append(users[a], v)
			}
		}
	}
	return slices.DeleteFunc(values, dead), users
}
