// Package device picks a back end by name.
package device

import (
	"fmt"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/cpu"
	"github.com/harmonium/harmonium/graph/cuda"
	"github.com/harmonium/harmonium/graph/reference"
)

// MaxThreads is the most threads that can be asked for.
const MaxThreads = 1024

// Open returns the back end "cpu", "cuda" or "reference". "auto" is CUDA if that can be used, and
// otherwise the CPU. If threads is 0 the CPU uses every core.
func Open(name string, threads int) (graph.Backend, error) {
	if threads < 0 || threads > MaxThreads {
		return nil, fmt.Errorf("threads is %d: give 1 to %d, or 0 for every core", threads, MaxThreads)
	}
	switch name {
	case "auto":
		if b, err := cuda.Open(); err == nil {
			return b, nil
		}
		return cpu.New(threads), nil
	case "cpu":
		return cpu.New(threads), nil
	case "cuda":
		return cuda.Open()
	case "reference":
		return reference.Backend{}, nil
	}
	return nil, fmt.Errorf("unknown device %q: choose auto, cpu, cuda or reference", name)
}
