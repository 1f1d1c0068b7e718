package cli

import (
	"cmp"
	"fmt"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/infer"
)

func rowFlags(formats string) []cli.Flag {
	const g group = "Rows"
	return []cli.Flag{splitFlag(g), g.choice("out", "CSV on standard output", "a `FILE`: "+formats)}
}

func transformCommand() *cli.Command {
	return command(&cli.Command{
		Name: "transform", Usage: "Hidden features of each row", ArgsUsage: "MODEL",
		Description: `Writes the probability of each hidden unit, or of those of a DBN's top layer.

  harmonium transform runs/train-1 --data new-rows.csv --out features.npy`,
	}, runTransform, dataFlags(), rowFlags(".csv, .tsv or .npy"), computeFlags())
}

func reconstructCommand() *cli.Command {
	return command(&cli.Command{
		Name: "reconstruct", Usage: "Reconstructions and their RMSE", ArgsUsage: "MODEL",
		Description: `Passes each row up to its features and down again, and writes the probability of each column.

  harmonium reconstruct runs/train-1 --out digits.png`,
	}, runReconstruct, dataFlags(), rowFlags(".csv, .tsv, .npy or .png"), computeFlags())
}

func predictCommand() *cli.Command {
	return command(&cli.Command{
		Name: "predict", Usage: "Classes from a DBN classifier", ArgsUsage: "MODEL",
		Description: `MODEL comes from train --model dbn with --label. Writes each row's class and its probability,
and gives the share that is wrong if the rows have labels.

  harmonium predict runs/train-1 --data new-rows.csv --out classes.csv`,
	}, runPredict, dataFlags(), rowFlags(".csv or .tsv"), computeFlags())
}

// written is the result of a command that writes a line for each row.
type written struct {
	scored
	Out     string   `json:"out,omitempty"`
	RMSE    *float64 `json:"rmse,omitempty"`
	Error   *float64 `json:"error,omitempty"`
	Classes []string `json:"classes,omitempty"` // if no file holds them
}

// emit sends rows to the file of --out or, unless JSON is wanted, to standard output. In that case the
// summary goes to standard error.
func (in *invocation) emit(result written, summary string, check func(name string) error, write func(w io.Writer, name string) error) error {
	out, err := in.outFile()
	if err := cmp.Or(usage(check(out)), err); err != nil {
		return err
	}
	switch result.Out = out; {
	case out != "":
		if err := writeFile(out, func(w io.Writer) error { return write(w, out) }); err != nil {
			return err
		}
		return in.print(result, summary+fmt.Sprintf("Wrote %d rows to %s\n", result.Rows, out))
	case in.Bool("json"):
		return in.print(result, "")
	}
	fmt.Fprint(in.App.ErrWriter, summary)
	return write(in.App.Writer, "")
}

func (in *invocation) emitNumbers(x input, result written, summary string, columns data.Schema, f func(models.Nets, graph.Tensor) graph.Tensor) error {
	return in.emit(result, summary, func(name string) error { return data.CheckOutput(name, columns) }, func(w io.Writer, name string) error {
		out, err := data.NewNumberWriter(w, name, result.Rows, columns)
		if err != nil {
			return err
		}
		err = x.stack.MapRows(in.Context.Context, x.backend, x.rows(), 0, f, func(batch graph.Matrix) {
			for r := range batch.Rows {
				out.Write(batch.Slice(r, 1).Floats)
			}
		})
		return cmp.Or(err, out.Flush())
	})
}

func runTransform(in *invocation) error {
	if out := in.String("out"); in.Bool("json") && (out == "" || out == "-") {
		return usagef("with --json, the features need a file: give --out")
	}
	x, err := in.openInput()
	if err != nil {
		return err
	}
	columns := data.Schema{Columns: x.stack.Top().Hidden()}
	for j := range columns.Columns {
		columns.Names = append(columns.Names, fmt.Sprint("h", j+1))
	}
	return in.emitNumbers(x, written{scored: x.scored()}, "", columns, models.Nets.Features)
}

func runReconstruct(in *invocation) error {
	x, err := in.openInput()
	if err != nil {
		return err
	}
	r := &reconstruction{scored: x.scored()}
	if r.RMSE, err = infer.StackRMSE(in.Context.Context, x.backend, x.stack, x.rows()); err != nil {
		return err
	}
	return in.emitNumbers(x, written{scored: r.scored, RMSE: &r.RMSE}, r.String(), x.stack.Bottom().Schema, models.Nets.Reconstruction)
}

func runPredict(in *invocation) error {
	x, err := in.openInput()
	if err != nil {
		return err
	}
	if x.stack.Classifier == nil {
		return fmt.Errorf("%s is no classifier: train one with --model dbn --label COLUMN", in.Args().First())
	}
	p, err := infer.Predict(in.Context.Context, x.backend, x.stack.Classifier, x.rows())
	if err != nil {
		return err
	}
	result, summary := written{scored: x.scored()}, ""
	if x.rows().Labelled() {
		result.Error = new(p.ErrorRate(x.rows()))
		summary = (&classification{result.scored, *result.Error}).String()
	}
	if out := in.String("out"); out == "" || out == "-" {
		result.Classes = p.Classes
	}
	return in.emit(result, summary, data.CheckClassOutput, func(w io.Writer, name string) error { return data.WriteClasses(w, name, p.Classes, p.Probabilities) })
}
