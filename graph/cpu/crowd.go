package cpu

import (
	"runtime"
	"sync"
	"time"
)

// Teams are judged over a window of running. One that was too large is cut for a rest, which doubles each time.
const window, longestRest = 150 * time.Millisecond, 4 * time.Second

// crowd finds out how many cores other programs leave free. A team's threads are always busy, so time that
// they did not get is time that they waited for a core, and with them the whole team.
type crowd struct {
	mutex             sync.Mutex
	wall, asked, used time.Duration // in this window
	free              int           // until the rest is over
	rest              time.Duration
	until             time.Time
}

// cores returns the largest team that is worth having now.
func (c *crowd) cores(now time.Time) int {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if now.Before(c.until) {
		return c.free
	}
	return runtime.GOMAXPROCS(0)
}

// observe takes a run of a team that lasted wall, in which the process used so much processor time.
func (c *crowd) observe(now time.Time, threads int, wall, used time.Duration) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.wall, c.asked, c.used = c.wall+wall, c.asked+time.Duration(threads)*wall, c.used+used; c.wall < window {
		return
	}
	if 5*c.used < 4*c.asked {
		c.rest = min(max(2*c.rest, 2*window), longestRest)
		c.free, c.until = max(int(c.used/c.wall), 1), now.Add(c.rest)
	} else if now.After(c.until) {
		c.rest = 0
	}
	c.wall, c.asked, c.used = 0, 0, 0
}
