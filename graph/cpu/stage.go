package cpu

import (
	"slices"
	"sync/atomic"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/cpu/simd"
	"github.com/harmonium/harmonium/graph/plan"
)

// workPerThread is the number of element operations, some 5 µs' worth, that repays another thread.
const workPerThread = 1 << 16

// stage is a plan's stage, divided into tasks: runs of rows.
type stage struct {
	*plan.Stage
	kernels []kernel
	narrows bool // it writes shorts

	useful, threads, tasks int

	round    atomic.Int64   // how often the stage has been run by a team
	taken    []atomic.Int64 // the last round in which each task was taken
	finished atomic.Int64
}

type kernel struct {
	instructions []*instruction
	rows         int // to do at once
}

func (m *machine) bind(stages []*plan.Stage) []*stage {
	var bound []*stage
	for _, from := range stages {
		s := &stage{Stage: from, useful: 1}
		for _, other := range stages {
			if other.Rows == s.Rows { // a small stage follows the large one whose threads have its rows
				s.useful = max(s.useful, usefulThreads(other))
			}
		}
		for _, values := range from.Kernels {
			k := kernel{rows: taskRows}
			s.narrows = s.narrows || slices.ContainsFunc(values, (*plan.Value).Shorts)
			for _, run := range runs(values) {
				in := m.instruction(run, values)
				m.mostLinks, m.mostWords = max(m.mostLinks, len(in.links)), max(m.mostWords, len(in.ones))
				k.instructions = append(k.instructions, in)
				if len(values) > 1 {
					k.rows = min(k.rows, blockRows(in.cols))
				}
			}
			s.kernels = append(s.kernels, k)
		}
		s.taken = make([]atomic.Int64, s.units())
		bound = append(bound, s)
	}
	return bound
}

func usefulThreads(s *plan.Stage) int {
	work := 0
	for _, k := range s.Kernels {
		for _, v := range k {
			cost := 1
			if v.Op == plan.Product {
				cost += v.Args[0].Cols / 8
			}
			if v.Type == graph.Real {
				work += cost * s.Rows * simd.Pad(v.Cols)
			}
		}
	}
	return max(1, min(work/workPerThread, s.Rows/s.Granule))
}

// units is the most tasks that the stage can be divided into.
func (s *stage) units() int { return ceilDiv(s.Rows, s.Granule) }

// divide makes as few tasks as will do, and equally many for each thread.
func (s *stage) divide(threads int) {
	s.threads = min(threads, s.useful)
	s.tasks = min(s.units(), ceilDiv(ceilDiv(s.Rows, taskRows), s.threads)*s.threads)
}

// worker is one thread's position in a stage, and its scratch space.
type worker struct {
	*machine
	id   int
	call simd.Call
	// The worker is at row. It is the first row of kernel slots, and first is that of stage slots.
	first, row int
	changes    []simd.Change
	steps      []simd.Step
	routes     [taskRows + 1]simd.Route
	state      atomic.Int32 // as a helper
	_          [64]byte
}

func newWorker(m *machine, id int) *worker {
	w := &worker{machine: m, id: id}
	// The spare elements keep each thread's writes off the next one's cache lines.
	w.steps, w.changes = make([]simd.Step, m.mostLinks+4), make([]simd.Change, len(w.routes)*m.mostWords+16)
	w.call = simd.Call{Mem: m.mem, Routes: w.routes[:]}
	return w
}

func (w *worker) runTask(s *stage, task int) {
	w.first = task * s.units() / s.tasks * s.Granule
	end := min((task+1)*s.units()/s.tasks*s.Granule, s.Rows)
	for _, k := range s.kernels {
		for w.row = w.first; w.row < end; w.row += k.rows {
			for _, in := range k.instructions {
				w.execute(in, min(k.rows, end-w.row))
			}
		}
	}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
