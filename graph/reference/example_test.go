package reference_test

import (
	"fmt"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/reference"
)

func Example() {
	p := graph.New("doubling")
	x := p.Variable("result", graph.RowVector(0.5))
	x.Becomes(x.Add(x))
	after, err := graph.Result(reference.Backend{}, p, 1)
	fmt.Println(after.Floats, err)
	// Output: [1] <nil>
}
