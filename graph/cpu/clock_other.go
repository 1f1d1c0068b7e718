//go:build !unix

package cpu

import "time"

func processorTime() (time.Duration, bool) { return 0, false }
