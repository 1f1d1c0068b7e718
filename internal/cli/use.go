package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"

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
		Description: `Passes each row up to its features and down again, and writes the probability of each binary
column, the likeliest category, and the mean of a real column.

  harmonium reconstruct runs/train-1 --out digits.png`,
	}, runReconstruct, dataFlags(), rowFlags(".csv, .tsv, .npy or .png"), computeFlags())
}

func predictCommand() *cli.Command {
	return command(&cli.Command{
		Name: "predict", Usage: "Classes from a DBN classifier", ArgsUsage: "MODEL",
		Description: `MODEL comes from train --model dbn with --label. Writes each row's class and its probability,
and gives the share that is wrong if the rows have labels.

  harmonium predict runs/train-1 --data new-rows.csv --out classes.csv`,
	}, runPredict, dataFlags(), rowFlags(".csv, .tsv or .npy"), computeFlags())
}

// written is the result of a command that writes a line for each row.
type written struct {
	scored
	Out   string   `json:"out,omitempty"`
	RMSE  *float64 `json:"rmse,omitempty"`
	Error *float64 `json:"error,omitempty"`
	// These are here if no file holds them.
	Classes       []string  `json:"classes,omitempty"`
	LogLikelihood []float64 `json:"log_likelihood,omitempty"`
	FreeEnergy    []float64 `json:"free_energy,omitempty"`
	// Of score.
	LogZ     *float64 `json:"ln_z,omitempty"`
	Reliable *bool    `json:"reliable,omitempty"`
}

func (in *invocation) toFile() bool { return in.String("out") != "" && in.String("out") != "-" }

// needsFile refuses --json for rows that JSON has no place for.
func (in *invocation) needsFile() error {
	if in.Bool("json") && !in.toFile() {
		return usagef("with --json, the rows need a file: give --out")
	}
	return nil
}

// emit has write send rows to the file of --out or, unless JSON is wanted, to standard output. In that case the
// summary goes to standard error. write completes the result.
func (in *invocation) emit(x input, o data.Output, write func(*data.Writer, *written) (summary string, err error)) error {
	out, err := in.outFile()
	if err := cmp.Or(usage(data.CheckOutput(out, o.Schema)), err); err != nil {
		return err
	}
	result, summary := written{scored: x.scored(), Out: out}, ""
	o.From, o.Rows = x.rows(), cmp.Or(o.Rows, result.Rows)
	o.Schema.ID = x.set.Schema.ID
	content := func(w io.Writer) error {
		rows, err := data.NewWriter(w, out, o)
		if err == nil {
			summary, err = write(rows, &result)
		}
		if err != nil {
			return err
		}
		return rows.Flush()
	}
	switch {
	case out != "":
		err = replaceFile(out, false, content)
	case in.Bool("json"):
		err = content(io.Discard)
	default:
		err = content(in.App.Writer)
		fmt.Fprint(in.App.ErrWriter, summary)
		return err
	}
	if err != nil {
		return err
	}
	return in.print(result, summary+fmt.Sprintf("Wrote %d rows to %s\n", o.Rows, out))
}

// inTurn returns a function that writes batches, with so many lines for each row of the input.
func inTurn(w *data.Writer, lines int) func(graph.Matrix) {
	done := 0
	return func(batch graph.Matrix) {
		units := graph.NewMatrix(graph.Shape{Rows: 1, Cols: batch.Cols}, graph.Real)
		for r := range batch.Rows {
			if batch.Type() == graph.Real {
				units = batch.Slice(r, 1)
			} else {
				units.CopyFrom(batch.Slice(r, 1))
			}
			w.Write(done/lines, units.Floats)
			done++
		}
	}
}

func runTransform(in *invocation) error {
	if err := in.needsFile(); err != nil {
		return err
	}
	x, err := in.openInput(true)
	if err != nil {
		return err
	}
	columns := data.Schema{Columns: x.stack.Top().Hidden()}
	for j := range columns.Columns {
		columns.Names = append(columns.Names, fmt.Sprint("h", j+1))
	}
	return in.emit(x, data.Output{Schema: columns, View: data.Means}, func(w *data.Writer, _ *written) (string, error) {
		return "", x.stack.MapRows(in.Context.Context, x.backend, x.rows(), in.seed(), models.Nets.Features, inTurn(w, 1))
	})
}

func runReconstruct(in *invocation) error {
	x, err := in.openInput(true)
	if err != nil {
		return err
	}
	return in.emit(x, data.Output{Schema: x.set.Schema, View: data.Means}, func(w *data.Writer, result *written) (string, error) {
		var misses infer.Misses
		write := inTurn(w, 1)
		err := x.stack.MapRows(in.Context.Context, x.backend, x.rows(), in.seed(), models.Nets.Reconstruction, func(batch graph.Matrix) {
			misses.Add(x.rows(), batch)
			write(batch)
		})
		result.RMSE = new(misses.RMSE())
		return (&reconstruction{result.scored, *result.RMSE}).String(), err
	})
}

func runPredict(in *invocation) error {
	x, err := in.openInput(true)
	if err != nil {
		return err
	}
	if x.stack.Classifier == nil {
		return fmt.Errorf("%s is no classifier: train one with --model dbn --label COLUMN", in.Args().First())
	}
	classes := x.stack.Classifier.Classes
	columns := data.Schema{Columns: 2, Names: []string{"class", "probability"}, Types: []data.Column{{Type: data.Categorical, Categories: classes}, {Type: data.Binary}}}
	return in.emit(x, data.Output{Schema: columns, View: data.Means}, func(w *data.Writer, result *written) (string, error) {
		p, err := infer.Predict(in.Context.Context, x.backend, x.stack.Classifier, x.rows())
		units := make([]float32, len(classes)+1)
		for r, class := range p.Classes {
			clear(units)
			units[slices.Index(classes, class)], units[len(classes)] = 1, p.Probabilities[r]
			w.Write(r, units)
		}
		if !in.toFile() {
			result.Classes = p.Classes
		}
		if err != nil || !x.rows().Labelled() {
			return "", err
		}
		result.Error = new(p.ErrorRate(x.rows()))
		return (&classification{result.scored, *result.Error}).String(), nil
	})
}
