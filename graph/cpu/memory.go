package cpu

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/cpu/simd"
	"github.com/harmonium/harmonium/graph/plan"
)

const (
	// taskRows is the most rows that a thread takes through a stage at once. More would reuse a
	// product's right factor longer, but not fit the second-level cache.
	taskRows = 64
	// blockFloats is the size of a kernel's temporaries, a few of which fit the first-level cache.
	blockFloats = 4096
	// maxBytes is the most memory that one program may have.
	maxBytes int64 = 16 << 30
)

// memory is one block that holds a row of zeros, the global slots, and each thread's other slots.
type memory struct {
	mem     []float32
	slots   []simd.Operand
	spare   int // a row of the first thread's, as wide as any
	private int // the distance between two threads' copies of a slot
}

func newMemory(slots []*plan.Slot, threads int) (*memory, error) {
	m := &memory{slots: make([]simd.Operand, len(slots))}
	var size int64
	for _, s := range slots {
		size = max(size, int64(simd.Pad(s.Cols)))
	}
	place := func(global bool) {
		for i, s := range slots {
			if (s.Scope == plan.Global) == global {
				rows, stride := extent(s)
				m.slots[i] = simd.Operand{At: int(size), Stride: stride, Step: min(s.Cols-1, 1)}
				size += (int64(rows)*int64(stride) + simd.Group - 1) &^ (simd.Group - 1)
			}
		}
	}
	widest := size
	place(true)
	shared := size
	m.spare, size = int(size), size+widest
	place(false)
	m.private = int(size - shared)
	if size += int64(threads-1) * (size - shared); 4*size > maxBytes {
		return nil, fmt.Errorf("the computation needs %d GiB and the limit is %d GiB: use fewer units, chains or rows per batch", 4*size>>30, maxBytes>>30)
	}
	m.mem = make([]float32, size+simd.Group)
	m.mem = m.mem[-uintptr(unsafe.Pointer(&m.mem[0]))/4%simd.Group:]
	useHugePages(m.mem)
	return m, nil
}

// extent returns how many rows of a slot exist at once, and their distance.
func extent(s *plan.Slot) (rows, stride int) {
	rows, stride = s.Rows, simd.Pad(s.Cols)
	switch {
	case s.Type == graph.Binary:
		stride = 2 * s.Words()
	case stride%256 == 0: // or a column would fall into very few cache sets
		stride += simd.Group
	}
	if rows > taskRows { // NarrowT reads whole blocks
		rows = ceilDiv(rows, plan.ShortGroup) * plan.ShortGroup
	}
	switch s.Scope {
	case plan.InKernel:
		rows = min(rows, blockRows(s.Cols))
	case plan.InStage:
		rows = min(rows, taskRows)
	}
	return rows, stride
}

// blockRows is how many rows of that width a kernel does at once.
func blockRows(cols int) int { return min(max(blockFloats/simd.Pad(cols), 1), taskRows) }

func (m *memory) write(s *plan.Slot, from graph.Matrix) {
	to, words := m.slots[s.ID], s.Words()
	for r := range s.Rows {
		switch {
		case s.Type == graph.Binary:
			copy(to.Words(m.mem, r, s.Cols), from.Bits[r*words:])
		case s.Cols == 1:
			m.fill(to.Down(r), from.Floats[r])
		default:
			copy(to.Floats(m.mem, r, s.Cols), from.Floats[r*s.Cols:])
		}
	}
}

func (m *memory) read(s *plan.Slot, to graph.Matrix) {
	from, words := m.slots[s.ID], s.Words()
	for r := range s.Rows {
		if s.Type == graph.Binary {
			copy(to.Bits[r*words:], from.Words(m.mem, r, s.Cols))
		} else {
			copy(to.Floats[r*s.Cols:], from.Floats(m.mem, r, s.Cols))
		}
	}
}

// fill repeats the element of a single column across its group, as the routines expect.
func (m *memory) fill(o simd.Operand, x float32) {
	pair, group := uint64(math.Float32bits(x))*(1<<32+1), (*[simd.Group / 2]uint64)(o.Words(m.mem, 0, 32*simd.Group))
	group[0], group[1], group[2], group[3], group[4], group[5], group[6], group[7] = pair, pair, pair, pair, pair, pair, pair, pair
}
