package cpu

import (
	"testing"
	"time"
)

func TestStoresFollowTheirCost(t *testing.T) {
	var s streams
	for _, c := range []struct {
		cached time.Duration
		want   int
	}{{50, 1}, {200, trialEvery - 1}, {70, 1}} {
		streamed := 0
		for run := range 2 * trialEvery {
			on := s.next()
			if s.observe(map[bool]time.Duration{false: c.cached, true: 60}[on]); on && run >= trialEvery {
				streamed++
			}
		}
		if streamed != c.want {
			t.Errorf("at a cost of %d against 60, %d runs streamed, want %d", c.cached, streamed, c.want)
		}
	}
}
