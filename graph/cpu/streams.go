package cpu

import "time"

// trialEvery is how many runs pass between two with the other kind of stores, as threads move between cores.
const trialEvery = 16

// streams decides whether a team writes its 16-bit factors past the cache. Cores that share no cache, as on
// a processor of several dies, overwrite what another has read at a fraction of the usual rate. For those that
// do, reading the factors back from memory costs more. No result depends on the choice.
type streams struct {
	on               bool
	runs             int
	cached, streamed time.Duration // of writing them in a step, when last tried
}

// next chooses for a run.
func (s *streams) next() bool {
	s.runs++
	s.on = (2*s.cached > 3*s.streamed) != (s.runs%trialEvery == 1)
	return s.on
}

// observe takes the time of a step's writing in that run.
func (s *streams) observe(writing time.Duration) {
	if s.on {
		s.streamed = writing
	} else {
		s.cached = writing
	}
}
