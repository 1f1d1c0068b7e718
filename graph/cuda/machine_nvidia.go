//go:build nvidia

package cuda

import (
	"cmp"
	"slices"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/plan"
)

// alignment suits cuBLAS and whole cache lines.
const alignment = 256

// machine is a module with its memory and its stream. Each method leaves the stream idle.
type machine struct {
	*gpu
	*Module
	stream    cu.Stream
	blas      blas
	functions map[*launch]cu.Function
	stale     bool // a state was set since setup last ran

	memory   cu.DevicePtr
	address  []cu.DevicePtr // of each global slot; an input's moves with the step
	feed     cu.DevicePtr
	feedSize int
	staged   []byte

	arguments [maxArguments]uint64
	pointers  [maxArguments]unsafe.Pointer
}

func (b backend) Compile(p *graph.Program) (graph.Machine, error) {
	module, err := Generate(p)
	if err != nil {
		return nil, err
	}
	m := &machine{gpu: b.gpu, Module: module, functions: map[*launch]cu.Function{}, stale: true}
	for i := range m.pointers {
		m.pointers[i] = unsafe.Pointer(&m.arguments[i])
	}
	if err := m.do("compiling "+p.Name, m.prepare); err != nil {
		m.Close()
		return nil, err
	}
	return p.Initialise(m)
}

func (m *machine) prepare() error {
	loaded, err := m.load(m.Source)
	if err != nil {
		return err
	}
	if m.stream, err = cu.MakeStream(cu.NonBlocking); err != nil {
		return err
	}
	for _, l := range slices.Concat(m.setup, m.step) {
		if l.product == nil {
			m.functions[l], err = loaded.Function(l.name)
		} else {
			err = m.blas.open(m.stream)
		}
		if err != nil {
			return err
		}
	}
	size := alignment // so that it is never zero
	for _, s := range m.plan.Slots {
		m.address = append(m.address, cu.DevicePtr(size))
		if s.Scope == plan.Global {
			size += aligned(slotBytes(s))
		}
	}
	if m.memory, err = cu.MemAlloc(int64(size)); err != nil {
		return err
	}
	for i := range m.address {
		m.address[i] += m.memory
	}
	return m.finish(cu.MemsetD8Async(m.memory, 0, int64(size), m.stream))
}

func aligned(n int) int { return ceilDiv(n, alignment) * alignment }

// padded is the prelude's function of that name.
func padded(n int) int { return ceilDiv(n, 8) * 8 }

func slotBytes(s *plan.Slot) int {
	switch {
	case s.Halves != "":
		return 4 * padded(s.Rows) * padded(s.Cols)
	case s.Type == graph.Binary:
		return 8 * s.Rows * s.Words()
	}
	return 4 * s.Rows * s.Cols
}

// bytesOf views a matrix as the device stores it.
func bytesOf(m graph.Matrix) []byte {
	if m.Type() == graph.Binary {
		return unsafe.Slice((*byte)(unsafe.Pointer(&m.Bits[0])), 8*len(m.Bits[:m.Rows*m.Words()]))
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(&m.Floats[0])), 4*len(m.Floats[:m.Rows*m.Cols]))
}

// finish waits for the stream, which also brings its errors to light.
func (m *machine) finish(err error) error { return cmp.Or(err, m.stream.Synchronize()) }

func (m *machine) upload(to cu.DevicePtr, from []byte) error {
	return cu.MemcpyHtoDAsync(to, unsafe.Pointer(&from[0]), int64(len(from)), m.stream)
}

func (m *machine) Set(name string, value graph.Matrix) error {
	l, err := m.plan.Program.CheckState(name, value)
	if err != nil {
		return err
	}
	m.stale = m.stale || l.Next == nil
	return m.do("setting "+name, func() error { return m.finish(m.upload(m.address[m.plan.Leaves[l].ID], bytesOf(value))) })
}

func (m *machine) Get(name string, value graph.Matrix) error {
	l, err := m.plan.Program.CheckState(name, value)
	if err != nil {
		return err
	}
	return m.do("reading "+name, func() error {
		to := bytesOf(value)
		return m.finish(cu.MemcpyDtoHAsync(unsafe.Pointer(&to[0]), m.address[m.plan.Leaves[l].ID], int64(len(to)), m.stream))
	})
}

// Run copies the feed once, queues every step's launches, and waits once.
func (m *machine) Run(clock graph.Clock, steps int, feed graph.Feed) error {
	if err := m.plan.Program.CheckFeed(feed, steps); err != nil || steps < 1 {
		return err
	}
	return m.do("running "+m.plan.Program.Name, func() error {
		inputs, err := m.send(feed, steps)
		if err == nil && m.stale {
			err = m.queue(m.setup, clock)
		}
		for ; err == nil && steps > 0; steps-- {
			err = m.queue(m.step, clock)
			clock.Step++
			for _, s := range inputs {
				m.address[s.ID] += cu.DevicePtr(slotBytes(s))
			}
		}
		m.stale = m.stale && err != nil
		return m.finish(err)
	})
}

// send copies the feed to the device, points the inputs to their first step, and returns their slots.
func (m *machine) send(feed graph.Feed, steps int) (inputs []*plan.Slot, err error) {
	m.staged = m.staged[:0]
	for _, l := range m.plan.Program.Leaves() {
		if s := m.plan.Leaves[l]; l.Input {
			inputs, m.address[s.ID] = append(inputs, s), cu.DevicePtr(len(m.staged))
			m.staged = append(m.staged, bytesOf(feed[l.Name].Slice(0, steps*l.Rows))...)
			m.staged = append(m.staged, make([]byte, aligned(len(m.staged))-len(m.staged))...)
		}
	}
	if inputs == nil {
		return nil, nil
	}
	if len(m.staged) > m.feedSize {
		free(m.feed)
		m.feed, m.feedSize = 0, 0
		if m.feed, err = cu.MemAlloc(int64(len(m.staged))); err != nil {
			return nil, err
		}
		m.feedSize = len(m.staged)
	}
	for _, s := range inputs {
		m.address[s.ID] += m.feed
	}
	return inputs, m.upload(m.feed, m.staged)
}

func (m *machine) queue(launches []*launch, clock graph.Clock) error {
	for _, l := range launches {
		var err error
		if v := l.product; v != nil {
			err = m.blas.multiply(v, m.address[v.Slot.ID], m.address[v.Args[0].Slot.ID], m.address[v.Args[1].Slot.ID])
		} else {
			// cu copies 8 bytes of each argument. An int is the first 4, as CUDA's hosts are little-endian.
			arguments := append(m.arguments[:0], clock.Seed, clock.Step)
			for _, s := range l.slots {
				arguments = append(arguments, uint64(m.address[s.ID]))
			}
			for _, n := range l.sizes {
				arguments = append(arguments, uint64(n))
			}
			err = m.functions[l].Launch(l.blocks, 1, 1, l.threads, 1, 1, 0, m.stream, m.pointers[:len(arguments)])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Close ignores errors: they come from a context that has failed, and has said so already.
func (m *machine) Close() {
	_ = m.do("closing", func() error {
		m.blas.close()
		free(m.memory)
		free(m.feed)
		m.memory, m.feed, m.feedSize = 0, 0, 0
		if m.stream == (cu.Stream{}) {
			return nil
		}
		return m.stream.Destroy()
	})
}

func free(p cu.DevicePtr) {
	if p != 0 {
		_ = cu.MemFree(p) // see Close
	}
}
