//go:build unix

package cpu

import (
	"syscall"
	"time"
)

// processorTime returns what all threads of the process have used, if that is known.
func processorTime() (time.Duration, bool) {
	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), err == nil
}
