// Package cuda is the back end for NVIDIA GPUs. In every build it turns a plan into CUDA C, one kernel
// for each stage. With the build tag nvidia (see "make cuda") it also compiles that with NVRTC and
// launches it through gorgonia.org/cu.
package cuda

import (
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/plan"
)

// ErrUnavailable is wrapped by the errors of [Open].
var ErrUnavailable = errors.New("cannot use CUDA")

//go:embed prelude.cuh
var prelude string

// maxArguments of 8 bytes fit the 4 KiB that a kernel's parameters may take.
const maxArguments = 512

// Module is a program in CUDA C.
type Module struct {
	// Source holds no sizes, except for how many columns each thread takes, so programs of similar
	// shape share it.
	Source string

	plan        *plan.Plan
	setup, step []*launch
}

// launch is one call of a kernel, or of cuBLAS.
type launch struct {
	product *plan.Value // for cuBLAS, or else nil

	name, code      string
	blocks, threads int
	// The arguments are the seed, the step, a pointer to each slot, and the sizes.
	slots []*plan.Slot
	sizes []int
}

// forLibrary chooses the products that arithmetic limits, and not launches or memory.
func forLibrary(left *plan.Value, cols int) bool {
	if left.Type == graph.Binary {
		return left.Rows >= 256 && left.Cols >= 128 && cols >= 32
	}
	return int64(left.Rows)*int64(left.Cols)*int64(cols) >= 1<<21
}

// Generate writes the kernels of a program.
func Generate(p *graph.Program) (*Module, error) {
	compiled, err := plan.Compile(p, plan.Target{Sums: true, Groups: true, Product: forLibrary})
	if err != nil {
		return nil, err
	}
	m := &Module{plan: compiled, Source: header()}
	for i, stage := range compiled.Stages() {
		launches := stageLaunches(compiled, stage, fmt.Sprint("stage", i+1))
		for _, l := range launches {
			if m.Source += l.code; 2+len(l.slots)+len(l.sizes) > maxArguments {
				return nil, fmt.Errorf("program %q has a stage that uses more than %d matrices", p.Name, maxArguments)
			}
		}
		if i < len(compiled.Setup) {
			m.setup = append(m.setup, launches...)
		} else {
			m.step = append(m.step, launches...)
		}
	}
	return m, nil
}

func header() string {
	return fmt.Sprintf("#define PHILOX_ROUNDS %d\n#define PHILOX_MUL0 %#xu\n#define PHILOX_MUL1 %#xu\n#define PHILOX_BUMP0 %#xu\n#define PHILOX_BUMP1 %#xu\n\n%s",
		graph.PhiloxRounds, uint32(graph.PhiloxMul0), uint32(graph.PhiloxMul1), uint32(graph.PhiloxBump0), uint32(graph.PhiloxBump1), prelude)
}

func stageLaunches(p *plan.Plan, stage *plan.Stage, name string) []*launch {
	var launches []*launch
	var values []*plan.Value
	for _, kernel := range stage.Kernels {
		if v := kernel[0]; v.Op == plan.Product && v.Apart {
			launches = append(launches, &launch{product: v})
		} else {
			values = append(values, kernel...)
		}
	}
	if values == nil {
		return launches
	}
	return append(launches, newKernel(p, name, stage.Rows, values))
}

// String returns the source, headed by the list of launches.
func (m *Module) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "// %s\n", comment(m.plan.Program.Name))
	list := func(when string, launches []*launch) {
		fmt.Fprintf(&out, "//\n// %s:\n", when)
		for _, l := range launches {
			if v := l.product; v != nil {
				fmt.Fprintf(&out, "//   cuBLAS: %s, %v by %v\n", comment(v.String()), v.Args[0].Shape, v.Args[1].Shape)
				continue
			}
			fmt.Fprintf(&out, "//   %s: grid of %d, %d threads each", l.name, l.blocks, l.threads)
			for i, size := range l.sizes {
				fmt.Fprintf(&out, ", n%d = %d", i, size)
			}
			out.WriteString("\n")
		}
	}
	list("Launched once", m.setup)
	list("Launched at every step", m.step)
	return out.String() + "\n" + m.Source
}

// comment keeps text on its line.
func comment(text string) string {
	return strings.NewReplacer("\n", " ", "\r", " ", `\`, "/").Replace(text)
}
