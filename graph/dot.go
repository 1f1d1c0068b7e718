package graph

import (
	"fmt"
	"strings"
)

// DOT returns the program for Graphviz: inputs green, states blue, named values yellow and updates
// red, in a box for each section. Broadcasts are left out, and constants stand in their users' labels.
func (p *Program) DOT() (string, error) {
	updates, nodes, err := p.Inspect()
	if err != nil {
		return "", err
	}
	ids := map[*Node]int{}
	var titles []string
	var edges strings.Builder
	boxes := map[string][]string{}
	draw := func(id int, section, title, colour string, s Shape, op Op, args []*Node) {
		operands := make([]string, len(args))
		for i, a := range args {
			a = drawn(a)
			if operands[i] = "·"; a.Op == Const {
				operands[i] = fmt.Sprint(a.Value)
				continue
			}
			if a.Label != "" {
				operands[i] = a.Label
			}
			fmt.Fprintf(&edges, "  n%d -> n%d;\n", ids[a], id)
		}
		if op != Read {
			title = strings.TrimSpace(fmt.Sprintf("%s\n%s(%s)", title, op, strings.Join(operands, ", ")))
		}
		if boxes[section] == nil {
			titles = append(titles, section)
		}
		boxes[section] = append(boxes[section], fmt.Sprintf("    n%d [label=%s, fillcolor=%q];\n", id, quote(title+"\n"+s.String()), colour))
	}
	for i, n := range nodes {
		ids[n] = i
		switch {
		case n.Op == Read && n.Leaf.Input:
			draw(i, "", n.Label, "#c8e6c9", n.Shape, Read, nil)
		case n.Op == Read:
			draw(i, "", n.Label, "#bbdefb", n.Shape, Read, nil)
		case n.Op == Const || drawn(n) != n:
		case n.Label != "":
			draw(i, n.Section, n.Label, "#fff3c4", n.Shape, n.spelled(), n.Args)
		default:
			draw(i, n.Section, "", "white", n.Shape, n.spelled(), n.Args)
		}
	}
	for i, u := range updates {
		draw(len(nodes)+i, u.Value.Section, u.State.Name, "#ffcdd2", u.State.Shape, "becomes", []*Node{u.Value})
	}

	var out strings.Builder
	fmt.Fprintf(&out, "digraph %s {\n  label=%[1]s; labelloc=t; fontname=Helvetica; ranksep=0.25; newrank=true;\n", quote(p.Name))
	out.WriteString("  node [shape=box, style=\"rounded,filled\", fontname=Helvetica, fontsize=11];\n  edge [color=gray40, arrowsize=0.7];\n")
	for i, title := range titles {
		head := ""
		if title != "" {
			head = fmt.Sprintf("subgraph cluster%d ", i)
		}
		fmt.Fprintf(&out, "  %s{\n    label=%s; color=gray60;\n%s  }\n", head, quote(title), strings.Join(boxes[title], ""))
	}
	return out.String() + edges.String() + "}\n", nil
}

// drawn returns the node that stands for n in the picture.
func drawn(n *Node) *Node {
	for n.Label == "" && (n.Op == Broadcast || n.Op == Identity) {
		n = n.Args[0]
	}
	return n
}

// spelled marks a product's transposed operands, as in "matmul AᵀB".
func (n *Node) spelled() Op {
	if n.Transposed == [2]bool{} {
		return n.Op
	}
	mark := map[bool]string{true: "ᵀ"}
	return Op(fmt.Sprintf("%s A%sB%s", n.Op, mark[n.Transposed[0]], mark[n.Transposed[1]]))
}

func quote(s string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\n", `\n`).Replace(s) + `"`
}
