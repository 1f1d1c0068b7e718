package cpu

import (
	"runtime"
	"testing"
	"time"
)

func TestATeamShrinksWhileItsCoresAreTaken(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	var c crowd
	now := time.Now()
	for _, step := range []struct {
		used, later time.Duration // in windows
		want        int
	}{{7, 0, 8}, {3, 1, 3}, {8, 2, 8}, {3, 3, 3}, {8, 2, 8}, {8, 0, 8}, {0, 1, 1}, {8, 2, 8}} {
		c.observe(now, 8, window, step.used*window)
		if now = now.Add(step.later * window); c.cores(now) != step.want {
			t.Fatalf("after %+v: %d cores", step, c.cores(now))
		}
	}
}
