package cpu

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// linger is how long a helper waits for the next run. Waking a thread can take as long as a short run.
const linger = 500 * time.Microsecond

// The states of a helper.
const (
	absent = iota
	lingering
	working
	dismissed
)

// team is a machine's threads. Stages last microseconds, far less than waking a thread does, so
// helpers spin between them, and end soon after the run does. The caller waits for tasks and never for
// helpers: one that gets no core holds up nothing but the task that it has begun.
type team struct {
	workers    []*worker // the first is the caller
	helpers    []func()
	size       int // of the team in this run
	leaving    sync.WaitGroup
	began      time.Time
	usedBefore time.Duration
	streams    streams
	writing    time.Duration // in this run's stages that narrow

	_       [64]byte // keeps what helpers spin on in a cache line of its own
	current atomic.Pointer[stage]
	_       [64]byte
}

func (m *machine) hire(threads int) {
	for id := range threads {
		w := newWorker(m, id)
		m.workers, m.helpers = append(m.workers, w), append(m.helpers, w.help)
	}
}

// gather divides the stages among the team, and starts the helpers that are not there.
func (m *machine) gather(threads int) {
	if size := min(threads, len(m.workers)); size != m.size {
		m.dismiss()
		m.size = size
		for _, s := range slices.Concat(m.setup, m.step) {
			s.divide(size)
		}
	}
	stream := m.size > 1 && m.streams.next() // each stage of a team begins and ends with an atomic operation
	for _, w := range m.workers {
		w.call.Stream = stream
	}
	if m.size > 1 {
		m.began, m.writing = time.Now(), 0
		m.usedBefore, _ = processorTime()
	}
	for id := 1; id < m.size; id++ {
		if m.workers[id].state.Swap(working) == absent {
			m.leaving.Add(1)
			go m.helpers[id]()
		}
	}
}

// rest ends a run of so many steps.
func (m *machine) rest(steps int) {
	if m.size == 1 {
		return
	}
	for _, w := range m.workers[1:m.size] {
		w.state.Store(lingering)
	}
	m.streams.observe(m.writing / time.Duration(max(steps, 1)))
	if used, known := processorTime(); known {
		m.backend.crowd.observe(time.Now(), m.size, time.Since(m.began), used-m.usedBefore)
	}
}

// dismiss returns when all helpers have ended.
func (t *team) dismiss() {
	for _, w := range t.workers {
		w.state.CompareAndSwap(lingering, dismissed)
	}
	t.leaving.Wait()
	t.current.Store(nil)
}

func (t *team) runStages(stages []*stage) {
	for _, s := range stages {
		if s.threads == 1 {
			for task := range s.tasks {
				t.workers[0].runTask(s, task)
			}
			continue
		}
		if !s.narrows {
			t.share(s)
			continue
		}
		start := time.Now()
		t.share(s)
		t.writing += time.Since(start)
	}
}

func (t *team) share(s *stage) {
	s.finished.Store(0)
	round := s.round.Add(1)
	t.current.Store(s)
	t.workers[0].takeTasks(s, round)
	for spins := 0; s.finished.Load() < int64(s.tasks); spins++ {
		relax(spins)
	}
}

func (w *worker) help() {
	defer w.leaving.Done()
	var last *stage
	var lastRound int64
	var idle time.Time // since when
	for spins := 0; ; spins++ {
		if s := w.current.Load(); s != nil && w.id < s.threads {
			if round := s.round.Load(); s != last || round != lastRound {
				w.takeTasks(s, round)
				last, lastRound, spins, idle = s, round, 0, time.Time{}
			}
		}
		if state := w.state.Load(); state != working {
			if idle.IsZero() {
				idle = time.Now()
			}
			if (state == dismissed || time.Since(idle) > linger) && w.state.CompareAndSwap(state, absent) {
				return
			}
		}
		relax(spins)
	}
}

// takeTasks runs the tasks that nobody has taken in this round. A worker starts with its own share,
// whose rows are still in its cache, and then takes the others' from the far end.
func (w *worker) takeTasks(s *stage, round int64) {
	first, end := w.id*s.tasks/s.threads, (w.id+1)*s.tasks/s.threads
	for i := range s.tasks {
		task := first + i
		if task >= end {
			task = (first - 1 - (task - end) + s.tasks) % s.tasks
		}
		if taken := s.taken[task].Load(); taken < round && s.taken[task].CompareAndSwap(taken, round) {
			w.runTask(s, task)
			s.finished.Add(1)
		}
	}
}

// relax lets other goroutines run once a wait has lasted some microseconds.
func relax(spins int) {
	if spins%4096 == 4095 {
		runtime.Gosched()
	}
}
