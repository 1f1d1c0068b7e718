package cpu

import (
	"slices"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/cpu/simd"
	"github.com/harmonium/harmonium/graph/plan"
)

// link is a step of a chain, with operands that the worker has yet to locate.
type link struct {
	verb simd.Verb
	x, y reference
}

// verbs gives, for each operand of an op that a chain can take, the verb that applies the others to it.
func verbs(v *plan.Value) []simd.Verb {
	if v.Type == graph.Binary {
		return nil
	}
	switch v.Op {
	case plan.Copy, plan.Store, plan.Unpack, plan.Widen, plan.Narrow, graph.Clamp, plan.Abs, plan.Binade, graph.Sqrt, graph.RowSum:
		return []simd.Verb{simd.Load}
	}
	return map[graph.Op][]simd.Verb{
		graph.Add: {simd.Add, simd.Add}, graph.Sub: {simd.Sub, simd.SubFrom},
		graph.Mul: {simd.Mul, simd.Mul}, graph.Div: {simd.Div, simd.DivInto},
		plan.MulAdd: {simd.MulAdd, simd.MulAdd, simd.AddMul}, plan.MulSub: {simd.MulSub, simd.MulSub, simd.SubMul},
	}[v.Op]
}

// width is the number of columns that computing v goes through.
func width(v *plan.Value) int {
	switch v.Op {
	case graph.RowSum, plan.RowMax, plan.Narrow, plan.NarrowT:
		return v.Args[0].Cols
	}
	return v.Cols
}

// runs divides a kernel into the values that have routines of their own, and runs of others that one chain can do.
func runs(k plan.Kernel) (all []plan.Kernel) {
	for i, v := range k {
		if i == 0 || verbs(v) == nil || verbs(k[i-1]) == nil || width(v) != width(k[i-1]) || waits(v, all[len(all)-1]) {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], v)
	}
	return all
}

// waits tells whether v needs a row's sum from the run, or would overwrite with one what the run still reads.
func waits(v *plan.Value, run plan.Kernel) bool {
	return slices.ContainsFunc(run, func(u *plan.Value) bool {
		return u.Op == graph.RowSum && slices.Contains(v.Args, u) ||
			v.Op == graph.RowSum && slices.ContainsFunc(u.Args, func(a *plan.Value) bool { return a.Slot == v.Slot })
	})
}

// chain computes a run of the kernel. A result goes on in the registers, and is stored only if it has other readers.
func (m *machine) chain(run, kernel plan.Kernel) (links []link) {
	var held *plan.Value
	for i, v := range run {
		first := max(slices.Index(v.Args[:len(verbs(v))], held), 0)
		add := func(verb simd.Verb, operands ...*plan.Value) {
			l := link{verb: verb, x: zeros(), y: zeros()}
			for j, a := range operands {
				*[]*reference{&l.x, &l.y}[j] = m.reference(a)
			}
			links = append(links, l)
		}
		if a := v.Args[first]; a != held {
			add(map[graph.Op]simd.Verb{plan.Unpack: simd.LoadBits, plan.Widen: simd.LoadShorts}[v.Op], a)
		}
		others := slices.Delete(slices.Clone(v.Args), first, first+1)
		held = v
		switch v.Op {
		case plan.Copy, plan.Unpack:
		case plan.Store:
			held = v.Args[0]
		case graph.RowSum:
			add(simd.Sum, v)
			held = v.Args[0]
			continue
		case plan.Narrow:
			add(simd.Mul, others...)
			add(simd.StoreShorts, v)
			held = nil
			continue
		case plan.Widen:
			add([]simd.Verb{simd.Mul, simd.MulAdd}[len(others)-1], others...)
		case graph.Clamp:
			add(simd.AtLeast, others[0])
			add(simd.AtMost, others[1])
		case plan.Abs, plan.Binade, graph.Sqrt:
			add(map[graph.Op]simd.Verb{plan.Abs: simd.Abs, plan.Binade: simd.Binade, graph.Sqrt: simd.Sqrt}[v.Op])
		default:
			add(verbs(v)[first], others...)
		}
		if v.Slot.Scope != plan.InKernel || readsFromMemory(v, run[i+1:], kernel) {
			add(simd.Store, v)
		}
	}
	return withFetches(links, run[0].Rows)
}

// largeFloats is the size from which a matrix is unlikely to be in the second-level cache.
const largeFloats = 1 << 16

// withFetches lets the chain ask early for large operands, so that waiting for them overlaps with its other steps.
func withFetches(links []link, rows int) (all []link) {
	for _, l := range links {
		all = append(all, l)
		if slices.Contains([]simd.Verb{simd.LoadBits, simd.LoadShorts, simd.StoreShorts}, l.verb) {
			continue
		}
		for _, r := range []reference{l.x, l.y} {
			if fetch := (link{simd.Fetch, r, zeros()}); r.scope == plan.Global && rows*r.Stride*r.Step > largeFloats && !slices.Contains(all, fetch) {
				all = append(all, fetch)
			}
		}
	}
	return all
}

// readsFromMemory tells whether the kernel has more uses of v than the registers serve. They hold it for
// its stores and sums, and for the op after those.
func readsFromMemory(v *plan.Value, rest, kernel plan.Kernel) bool {
	uses := 0
	for _, user := range kernel {
		for _, a := range user.Args {
			if a == v {
				uses++
			}
		}
	}
	for _, user := range rest {
		if !slices.Contains(user.Args[:len(verbs(user))], v) {
			break
		}
		if uses--; user.Op != plan.Store && user.Op != graph.RowSum {
			break
		}
	}
	return uses > 0
}

func (w *worker) chain(in *instruction) {
	w.call.Steps = w.steps[:len(in.links)]
	for i := range in.links {
		l, s := &in.links[i], &w.steps[i]
		s.Verb = l.verb
		w.locate(&s.X, &l.x)
		w.locate(&s.Y, &l.y)
	}
	w.backend.set.Chain(&w.call)
}
