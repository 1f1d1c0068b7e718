package cuda

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/plan"
)

const (
	warp = 32
	// With few rows, each gets all the threads that it can use. With more than manyRows there are
	// enough blocks to fill a GPU, and small ones wait less at barriers.
	wideBlock, narrowBlock, manyRows = 1024, 256, 256
)

// kernel writes the code of one launch. Its variables are named after the plan's slots.
type kernel struct {
	launch
	names     map[*plan.Slot]string // of the leaves
	written   map[*plan.Slot]bool
	variables map[int]int // the length of each slot's array
	computed  map[*plan.Value]bool
	body      strings.Builder
	loop      int  // the width of the open loop over columns, or 0
	storing   bool // the barrier before the stores has been written
	summing   bool // the kernel does nothing but column sums
}

func newKernel(p *plan.Plan, name string, rows int, values []*plan.Value) *launch {
	k := &kernel{names: map[*plan.Slot]string{}, written: map[*plan.Slot]bool{}, variables: map[int]int{}, computed: map[*plan.Value]bool{}}
	for l, slot := range p.Leaves {
		k.names[slot] = fmt.Sprintf("%s_%d", identifier(l.Name), slot.ID)
	}
	widest, bound := 1, wideBlock
	for _, v := range values {
		widest = max(widest, v.Cols)
		if v.Op == plan.Product || v.Op == graph.RowSum || v.Op == plan.RowMax {
			widest = max(widest, v.Args[0].Cols)
		}
	}
	if rows > manyRows {
		bound = narrowBlock
	}
	k.name, k.blocks, k.threads = name, rows, min(ceilDiv(widest, warp)*warp, bound)
	if k.summing = rows == 0; k.summing {
		k.blocks, k.threads = ceilDiv(widest, warp), min(warp*slices.MaxFunc(values, byHeight).Args[0].Rows, bound)
	}
	for _, v := range values {
		k.value(v)
		k.computed[v] = true
	}
	k.closeLoop()
	k.code = fmt.Sprintf("\nextern \"C\" __global__ void __launch_bounds__(%d) %s(\n    %s) {\n%s%s}\n",
		bound, name, strings.Join(k.parameters(), ",\n    "), k.declarations(), &k.body)
	return &k.launch
}

func byHeight(a, b *plan.Value) int { return a.Args[0].Rows - b.Args[0].Rows }

func (k *kernel) parameters() []string {
	list := []string{"u64 seed, u64 step"}
	for _, s := range k.slots {
		element := "float"
		if s.Halves != "" {
			element = "half_bits"
		} else if s.Type == graph.Binary {
			element = "word"
		}
		if k.written[s] {
			list = append(list, fmt.Sprintf("%s* %s", element, k.pointer(s)))
		} else {
			list = append(list, fmt.Sprintf("const %s* __restrict__ %s", element, k.pointer(s)))
		}
	}
	for i := range k.sizes {
		list = append(list, fmt.Sprint("int n", i))
	}
	return list
}

func (k *kernel) declarations() string {
	if k.summing {
		return ""
	}
	text := "  const u64 row = blockIdx.x;\n  const int i = 0, c = 0;  // for values of one column\n"
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(k.variables)), 8) {
		names := make([]string, len(ids))
		for i, id := range ids {
			names[i] = fmt.Sprintf("r%d[%d]", id, k.variables[id])
		}
		text += "  float " + strings.Join(names, ", ") + ";\n"
	}
	return text + "\n"
}

// pointer names the parameter that points to a global slot.
func (k *kernel) pointer(s *plan.Slot) string {
	if !slices.Contains(k.slots, s) {
		k.slots = append(k.slots, s)
	}
	if name, ok := k.names[s]; ok {
		return name
	}
	return fmt.Sprint("g", s.ID)
}

// target is pointer, for writing.
func (k *kernel) target(s *plan.Slot) string {
	k.written[s] = true
	return k.pointer(s)
}

// size names the parameter that holds n.
func (k *kernel) size(n int) string {
	if n == 1 {
		return "1"
	}
	if !slices.Contains(k.sizes, n) {
		k.sizes = append(k.sizes, n)
	}
	return fmt.Sprint("n", slices.Index(k.sizes, n))
}

// share is how many of so many columns one thread holds.
func (k *kernel) share(cols int) int { return ceilDiv(cols, k.threads) }

// array names the variable that holds this thread's columns of v.
func (k *kernel) array(v *plan.Value) string {
	k.variables[v.Slot.ID] = k.share(v.Cols)
	return fmt.Sprint("r", v.Slot.ID)
}

// line writes a statement that the whole block runs once.
func (k *kernel) line(format string, args ...any) {
	k.closeLoop()
	fmt.Fprintf(&k.body, "  "+format+"\n", args...)
}

// each writes a statement for each of so many columns. Those that follow each other share a loop.
func (k *kernel) each(cols int, format string, args ...any) {
	if cols == 1 {
		k.line(format, args...)
		return
	}
	if k.loop != cols {
		k.line("EACH(%d, %s) {", k.share(cols), k.size(cols))
		k.loop = cols
	}
	fmt.Fprintf(&k.body, "    "+format+"\n", args...)
}

// once is each for a write to memory, which one thread is enough to do for a single column.
func (k *kernel) once(cols int, format string, args ...any) {
	if cols == 1 {
		format = "if (threadIdx.x == 0) " + format
	}
	k.each(cols, format, args...)
}

func (k *kernel) closeLoop() {
	if k.loop != 0 {
		k.body.WriteString("  }\n")
		k.loop = 0
	}
}

// identifier keeps the letters and digits of a name, and starts with a letter.
func identifier(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') })
	if len(words) == 0 || words[0][0] <= '9' {
		words = append([]string{"leaf"}, words...)
	}
	return strings.Join(words, "_")
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
