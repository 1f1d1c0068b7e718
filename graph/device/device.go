// Package device picks a back end by name.
package device

import (
	"errors"
	"fmt"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/cpu"
	"github.com/harmonium/harmonium/graph/reference"
)

// MaxThreads is the most threads that can be asked for.
const MaxThreads = 1024

// Open returns the back end "cpu" or "reference", or for "auto" the fastest there is. If threads is 0
// it uses every core.
func Open(name string, threads int) (graph.Backend, error) {
	if threads < 0 || threads > MaxThreads {
		return nil, fmt.Errorf("threads is %d: give 1 to %d, or 0 for every core", threads, MaxThreads)
	}
	switch name {
	case "auto", "cpu":
		return cpu.New(threads), nil
	case "reference":
		return reference.Backend{}, nil
	case "cuda":
		return nil, errors.New("this version has no CUDA back end: use the device cpu")
	}
	return nil, fmt.Errorf("unknown device %q: choose auto, cpu or reference", name)
}
