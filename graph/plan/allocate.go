package plan

import (
	"slices"

	"github.com/harmonium/harmonium/graph"
)

// position is where a value is computed.
type position struct{ stage, kernel int }

// allocate gives every value a slot of the shortest scope that will do, and reuses slots.
func (p *Plan) allocate() {
	p.Leaves = map[*graph.Leaf]*Slot{}
	for _, l := range p.Program.Leaves() {
		p.Leaves[l] = p.newSlot(Slot{Scope: Global, Shape: l.Shape, Type: l.Type})
	}
	order, at := p.order()
	scope, lastUser := map[*Value]Scope{}, map[*Value]*Value{}
	for _, v := range order {
		for _, a := range v.reads() {
			lastUser[a] = v
			switch {
			case a.Op == graph.Read:
				a.Slot, scope[a] = p.Leaves[a.Leaf], Global
			case at[a].stage != at[v].stage || v.InMemory:
				scope[a] = Global
			case at[a] != at[v]:
				scope[a] = max(scope[a], InStage)
			}
		}
	}

	free := map[Slot][]*Slot{}
	release := func(a *Value) { free[a.Slot.kind()] = append(free[a.Slot.kind()], a.Slot) }
	var spent []*Value // global values that other threads may be reading until the stage ends
	for i, v := range order {
		if i > 0 && at[v].stage != at[order[i-1]].stage {
			for _, a := range spent {
				release(a)
			}
			spent = nil
		}
		kind := Slot{Scope: scope[v], Shape: v.Shape, Type: v.Type}
		if v.Op == HalfBits || v.Op == HalfPair {
			kind.Halves = v.Op
		}
		var dying []*Value
		for j, a := range v.reads() {
			switch {
			case lastUser[a] != v || slices.Index(v.reads(), a) != j:
			case scope[a] != Global:
				dying = append(dying, a)
			case a.Op != graph.Read && at[a].stage >= len(p.Setup):
				spent = append(spent, a)
			}
		}
		replaced := slices.IndexFunc(dying, func(a *Value) bool { return a.Slot.kind() == kind && (v.Op != Product || a != v.Args[0]) })
		switch spare := free[kind]; {
		case v.Op == Store:
			v.Slot = p.Leaves[v.Leaf]
		case replaced >= 0:
			v.Slot = dying[replaced].Slot
		case len(spare) > 0:
			v.Slot, free[kind] = spare[len(spare)-1], spare[:len(spare)-1]
		default:
			v.Slot = p.newSlot(kind)
		}
		for _, a := range dying {
			if a.Slot != v.Slot {
				release(a)
			}
		}
	}
}

// order lists the values as they are computed.
func (p *Plan) order() ([]*Value, map[*Value]position) {
	var order []*Value
	at := map[*Value]position{}
	for s, stage := range p.Stages() {
		for k, kernel := range stage.Kernels {
			for _, v := range kernel {
				order, at[v] = append(order, v), position{s, k}
			}
		}
	}
	return order, at
}

// reads lists everything that must still be in memory when v is computed.
func (v *Value) reads() []*Value {
	if v.Previous == nil {
		return v.Args
	}
	return append(slices.Clip(v.Args), v.Previous, v.Previous.Args[0])
}

func (p *Plan) newSlot(s Slot) *Slot {
	s.ID = len(p.Slots)
	p.Slots = append(p.Slots, &s)
	return &s
}

// kind is what slots that can stand in for each other have in common.
func (s Slot) kind() Slot {
	s.ID = 0
	return s
}
