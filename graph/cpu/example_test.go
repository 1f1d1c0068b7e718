package cpu_test

import (
	"fmt"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/cpu"
)

func Example() {
	p := graph.New("doubling")
	x := p.Variable("result", graph.RowVector(1, 2))
	x.Becomes(x.Add(x))
	after, err := graph.Result(cpu.New(0), p, 3)
	fmt.Println(after.Floats, err)
	// Output: [8 16] <nil>
}
