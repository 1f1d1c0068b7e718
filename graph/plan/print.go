package plan

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/harmonium/harmonium/graph"
)

// String lists the stages, their kernels and each kernel's ops.
func (p *Plan) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "# %s\n# k: lives in one kernel, s: in one stage, g: across stages\n", p.Program.Name)
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for i, stage := range p.Stages() {
		when := "every step"
		if i < len(p.Setup) {
			when = "once"
		}
		fmt.Fprintf(w, "\nstage %d: %d-row, %s\n", i+1, stage.Rows, when)
		for k, kernel := range stage.Kernels {
			for j, v := range kernel {
				head := ""
				if j == 0 {
					head = fmt.Sprintf("kernel %d.%d", i+1, k+1)
				}
				fmt.Fprintf(w, "  %s\t%s\t%s\t%s\n", head, v, v.describe(), v.Label)
			}
		}
	}
	_ = w.Flush() // a strings.Builder cannot fail
	return out.String()
}

// String returns the op as an assignment.
func (v *Value) String() string {
	args := make([]string, len(v.Args))
	for i, a := range v.Args {
		args[i] = a.name()
	}
	switch {
	case v.Op == graph.Const:
		args = append(args, fmt.Sprint(v.Const))
	case v.Op == graph.Uniform:
		args = append(args, fmt.Sprint("stream ", v.Stream))
	case v.Previous != nil:
		args = append(args, "or flips since "+v.Previous.Args[0].name())
	}
	return fmt.Sprintf("%s = %s(%s)", v.name(), v.Op, strings.Join(args, ", "))
}

func (v *Value) name() string {
	if v.Leaf != nil {
		return v.Leaf.Name
	}
	return fmt.Sprintf("%c%d", "ksg"[v.Slot.Scope], v.Slot.ID)
}

func (v *Value) describe() string {
	if v.Type == graph.Binary {
		return v.Shape.String() + " bits"
	}
	return v.Shape.String()
}
