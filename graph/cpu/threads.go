package cpu

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// team is a machine's threads. Stages last microseconds, far less than waking a thread does, so
// helpers spin between them, and end when the run does. The caller waits for tasks and never for
// helpers: one that gets no core holds up nothing but the task that it has begun.
type team struct {
	workers    []*worker // the first is the caller
	helpers    []func()
	size       int // of the team in this run
	leaving    sync.WaitGroup
	began      time.Time
	usedBefore time.Duration

	_       [64]byte // keeps what helpers spin on in a cache line of its own
	current atomic.Pointer[stage]
	over    atomic.Bool
	_       [64]byte
}

func (m *machine) hire(threads int) {
	for id := range threads {
		w := newWorker(m, id)
		m.workers, m.helpers = append(m.workers, w), append(m.helpers, w.help)
	}
}

// gather starts helpers, and divides the stages among the team.
func (m *machine) gather(threads int) {
	m.size = min(threads, len(m.workers))
	for _, stages := range [][]*stage{m.setup, m.step} {
		for _, s := range stages {
			s.divide(m.size)
		}
	}
	if m.size > 1 {
		m.began = time.Now()
		m.usedBefore, _ = processorTime()
	}
	m.current.Store(nil)
	m.over.Store(false)
	m.leaving.Add(m.size - 1)
	for _, help := range m.helpers[1:m.size] {
		go help()
	}
}

func (m *machine) dismiss() {
	m.over.Store(true)
	if m.leaving.Wait(); m.size == 1 {
		return
	}
	if used, known := processorTime(); known {
		m.backend.crowd.observe(time.Now(), m.size, time.Since(m.began), used-m.usedBefore)
	}
}

func (t *team) runStages(stages []*stage) {
	for _, s := range stages {
		if s.threads == 1 {
			for task := range s.tasks {
				t.workers[0].runTask(s, task)
			}
			continue
		}
		s.finished.Store(0)
		round := s.round.Add(1)
		t.current.Store(s)
		t.workers[0].takeTasks(s, round)
		for spins := 0; s.finished.Load() < int64(s.tasks); spins++ {
			relax(spins)
		}
	}
}

func (w *worker) help() {
	defer w.leaving.Done()
	var last *stage
	var lastRound int64
	for spins := 0; !w.over.Load(); spins++ {
		if s := w.current.Load(); s != nil && w.id < s.threads {
			if round := s.round.Load(); s != last || round != lastRound {
				w.takeTasks(s, round)
				last, lastRound, spins = s, round, 0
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
