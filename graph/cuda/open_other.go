//go:build !nvidia

package cuda

import (
	"fmt"

	"github.com/harmonium/harmonium/graph"
)

// Open fails, as this build cannot launch kernels.
func Open() (graph.Backend, error) {
	return nil, fmt.Errorf(`%w: this build has no GPU support: build one with "make cuda", or use the device cpu`, ErrUnavailable)
}
