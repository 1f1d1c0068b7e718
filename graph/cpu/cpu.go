// Package cpu runs plans with vector routines on several threads. Its results depend on the
// instruction set, but not on the number of threads.
package cpu

import (
	"runtime"
	"sync/atomic"
	"time"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/cpu/simd"
	"github.com/harmonium/harmonium/graph/plan"
)

// Backend is the CPU back end.
type Backend struct {
	set     *simd.Set
	threads int
	// jobs counts the shares that have been handed out and are not done.
	jobs  atomic.Int64
	crowd crowd
}

// New returns a back end on the fastest instruction set. If threads is 0 it uses every core.
func New(threads int) *Backend { return All(threads)[0] }

// All returns a back end for each instruction set that this processor has, the fastest first.
func All(threads int) []*Backend {
	if threads < 1 {
		threads = runtime.GOMAXPROCS(0)
	}
	var all []*Backend
	for _, set := range simd.Sets() {
		all = append(all, &Backend{set: set, threads: threads})
	}
	return all
}

// Name implements [graph.Backend].
func (b *Backend) Name() string { return "cpu/" + b.set.Name }

// Slots implements [graph.Backend].
func (b *Backend) Slots() int { return b.threads }

// Share implements [graph.Backend].
func (b *Backend) Share() (graph.Backend, func()) {
	b.jobs.Add(1)
	return b, func() { b.jobs.Add(-1) }
}

// available is how many threads one machine may use now.
func (b *Backend) available() int {
	return max(1, min(b.threads, b.crowd.cores(time.Now()))/max(1, int(b.jobs.Load())))
}

// machine is a plan bound to memory and routines.
type machine struct {
	backend *Backend
	plan    *plan.Plan
	*memory
	setup, step []*stage
	stale       bool // a state was set since setup last ran
	// The longest chain, and the widest bits of a product.
	mostLinks, mostWords int
	clock                graph.Clock
	team
}

// Plan returns the kernels that this back end runs for a program.
func Plan(p *graph.Program) (*plan.Plan, error) {
	return plan.Compile(p, plan.Target{Shorts: true, Eager: true})
}

// Compile implements [graph.Backend].
func (b *Backend) Compile(p *graph.Program) (graph.Machine, error) {
	compiled, err := Plan(p)
	if err != nil {
		return nil, err
	}
	m := &machine{backend: b, plan: compiled, stale: true}
	threads := 1
	for _, s := range compiled.Stages() {
		threads = max(threads, min(b.threads, usefulThreads(s)))
	}
	if m.memory, err = newMemory(compiled.Slots, threads); err != nil {
		return nil, err
	}
	m.setup, m.step = m.bind(compiled.Setup), m.bind(compiled.Step)
	m.hire(threads)
	return p.Initialise(m)
}

func (m *machine) Set(name string, value graph.Matrix) error {
	l, err := m.plan.Program.CheckState(name, value)
	if err == nil {
		m.write(m.plan.Leaves[l], value)
		m.stale = m.stale || l.Next == nil
	}
	return err
}

func (m *machine) Get(name string, value graph.Matrix) error {
	l, err := m.plan.Program.CheckState(name, value)
	if err == nil {
		m.read(m.plan.Leaves[l], value)
	}
	return err
}

func (m *machine) Run(clock graph.Clock, steps int, feed graph.Feed) error {
	if err := m.plan.Program.CheckFeed(feed, steps); err != nil {
		return err
	}
	m.gather(m.backend.available())
	defer m.rest(steps)
	if m.stale {
		m.runStages(m.setup)
		m.stale = false
	}
	for step := range steps {
		for _, l := range m.plan.Program.Leaves() {
			if l.Input {
				m.write(m.plan.Leaves[l], feed.At(l, step))
			}
		}
		m.clock = graph.Clock{Seed: clock.Seed, Step: clock.Step + uint64(step)}
		m.runStages(m.step)
	}
	return nil
}

func (m *machine) Close() { m.dismiss() }
