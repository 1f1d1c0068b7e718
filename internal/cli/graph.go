package cli

import (
	"cmp"
	"fmt"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/cpu"
	"github.com/harmonium/harmonium/graph/cuda"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/likelihood"
	"github.com/harmonium/harmonium/models/train"
)

func graphCommand() *cli.Command {
	const g group = "Dump"
	return command(&cli.Command{
		Name: "graph", Usage: "Dump a model's graphs, or the kernels compiled from them",
		Description: `Prints the expression graph for Graphviz, the plan of fused kernels, or their CUDA C.
It needs no data.

  harmonium graph --model irbm --stage gibbs | dot -Tsvg > gibbs.svg
  harmonium graph --stage train --optimizer adagrad --format plan`,
	}, runGraph, []cli.Flag{
		g.text("stage", "train", "`free-energy|gibbs|train|ais|fine-tune`; for a DBN, all but the last are of its first layer"),
		g.text("format", "dot", "`dot|plan|cuda`"),
		&cli.IntFlag{Category: string(g), Name: "columns", Value: 784, Usage: "`N` visible units, unless --data gives them"},
		g.choice("out", "standard output", "a `FILE`"),
	}, dataFlags(), trainingFlags(models.RBM, "1"), outputFlags())
}

func runGraph(in *invocation) error {
	out, err := in.outFile()
	if err := cmp.Or(in.positive("columns"), err); err != nil {
		return err
	}
	const anyRows = 10000 // the graph's form does not depend on it
	columns := in.Int("columns")
	schema := data.Schema{Columns: columns}
	c := train.Defaults(in.kind(), anyRows, columns)
	if in.IsSet("data") {
		set, err := in.load(in.source())
		if err != nil {
			return err
		}
		c, columns, schema = train.DefaultsFor(in.kind(), set.Train), set.Train.Columns(), set.Schema
	}
	c.K = 1
	if err := cmp.Or(in.overrideTraining(&c, anyRows), usage(c.Validate(columns))); err != nil {
		return err
	}
	p, err := stageProgram(in.String("stage"), schema, c)
	if err != nil {
		return err
	}
	text, err := dump(p, in.String("format"))
	if err != nil {
		return err
	}
	result := map[string]string{"stage": in.String("stage"), "format": in.String("format"), "text": text}
	if out == "" {
		return in.print(result, text)
	}
	if err := replaceFile(out, false, func(w io.Writer) error { _, err := io.WriteString(w, text); return err }); err != nil {
		return err
	}
	return in.print(result, fmt.Sprintf("Wrote %s\n", out))
}

func stageProgram(stage string, columns data.Schema, whole train.Config) (*graph.Program, error) {
	stack := &models.Stack{}
	for _, layer := range whole.Stacked() {
		stack.Layers, columns = append(stack.Layers, models.NewFor(layer.Model, columns, layer.Largest(), layer.Beta)), data.Schema{Columns: layer.Largest()}
	}
	m, c := stack.Bottom(), whole.Stacked()[0]
	switch stage {
	case "fine-tune":
		const classes = 10
		stack.Layers = append(stack.Layers, models.NewFor(models.RBM, columns, classes, 0))
		return train.FineProgram(stack, whole, c.Batch), nil
	case "free-energy":
		return m.RowProgram(fmt.Sprint(m.Kind, ": free energy"), c.Batch, func(n models.Net, v graph.Tensor) graph.Tensor { return n.LogWeight(v).Neg().Named("F") }), nil
	case "gibbs":
		return m.RowProgram(fmt.Sprint(m.Kind, ": Gibbs step"), c.Batch, models.Net.GibbsStep), nil
	case "train":
		return train.Program(m, c, c.Batch), nil
	case "ais":
		return likelihood.Program(m, c.Batch, 1), nil
	}
	return nil, usagef("unknown stage %q: choose free-energy, gibbs, train, ais or fine-tune", stage)
}

func dump(p *graph.Program, format string) (string, error) {
	switch format {
	case "dot":
		return p.DOT()
	case "plan":
		compiled, err := cpu.Plan(p)
		if err != nil {
			return "", err
		}
		return compiled.String(), nil
	case "cuda":
		module, err := cuda.Generate(p)
		if err != nil {
			return "", err
		}
		return module.String(), nil
	}
	return "", usagef("unknown format %q: choose dot, plan or cuda", format)
}
