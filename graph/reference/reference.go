// Package reference runs programs on Gorgonia's own tape machine. It is slow, and is the oracle that
// the other back ends are tested against.
package reference

import (
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/harmonium/harmonium/graph"
)

// Backend is the reference back end.
type Backend struct{}

// Name implements [graph.Backend].
func (Backend) Name() string { return "reference" }

// Slots implements [graph.Backend].
func (Backend) Slots() int { return 1 }

// Share implements [graph.Backend].
func (b Backend) Share() (graph.Backend, func()) { return b, func() {} }

type machine struct {
	program *graph.Program
	vm      gorgonia.VM
	clock   *gorgonia.Node
	// leaves and next hold each leaf's value before and after the step.
	leaves map[*graph.Leaf]graph.Matrix
	next   map[*graph.Leaf]*gorgonia.Value
}

// Compile implements [graph.Backend].
func (Backend) Compile(p *graph.Program) (graph.Machine, error) {
	g, clock, err := p.Gorgonia()
	if err != nil {
		return nil, err
	}
	m := &machine{program: p, clock: clock, leaves: map[*graph.Leaf]graph.Matrix{}, next: map[*graph.Leaf]*gorgonia.Value{}}
	reads := map[*gorgonia.Node]*gorgonia.Value{}
	for _, l := range p.Leaves() {
		m.leaves[l] = graph.NewMatrix(l.Shape, graph.Real)
		if l.Next == nil {
			continue
		}
		if reads[l.Next] == nil {
			reads[l.Next] = new(gorgonia.Value)
			gorgonia.Read(l.Next, reads[l.Next])
		}
		m.next[l] = reads[l.Next]
	}
	m.vm = gorgonia.NewTapeMachine(g)
	return p.Initialise(m)
}

func (m *machine) Set(name string, value graph.Matrix) error {
	l, err := m.program.CheckState(name, value)
	if err == nil {
		m.leaves[l].CopyFrom(value)
	}
	return err
}

func (m *machine) Get(name string, value graph.Matrix) error {
	l, err := m.program.CheckState(name, value)
	if err == nil {
		value.CopyFrom(m.leaves[l])
	}
	return err
}

func (m *machine) Run(clock graph.Clock, steps int, feed graph.Feed) error {
	if err := m.program.CheckFeed(feed, steps); err != nil {
		return err
	}
	for step := range steps {
		if err := m.step(clock.Seed, clock.Step+uint64(step), feed, step); err != nil {
			return fmt.Errorf("running program %q: %w", m.program.Name, err)
		}
	}
	return nil
}

func (m *machine) step(seed, step uint64, feed graph.Feed, at int) error {
	if err := gorgonia.Let(m.clock, tensor.New(tensor.WithShape(1, 2), tensor.WithBacking([]uint64{seed, step}))); err != nil {
		return err
	}
	for l, value := range m.leaves {
		if l.Input {
			value.CopyFrom(feed.At(l, at))
		}
		// The machine may overwrite its inputs, so it gets copies.
		if err := gorgonia.Let(l.Node, tensor.New(tensor.WithShape(l.Rows, l.Cols), tensor.WithBacking(slices.Clone(value.Floats)))); err != nil {
			return err
		}
	}
	defer m.vm.Reset()
	if err := m.vm.RunAll(); err != nil {
		return err
	}
	for l, next := range m.next {
		copy(m.leaves[l].Floats, graph.Floats(*next))
	}
	return nil
}

func (m *machine) Close() { _ = m.vm.Close() } // only Gorgonia's CUDA build can fail to close
