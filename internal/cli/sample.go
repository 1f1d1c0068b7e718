package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/models/infer"
)

func sampleCommand() *cli.Command {
	const g group = "Sampling"
	return command(&cli.Command{
		Name: "sample", Usage: "Draw new rows, as a table or a PNG grid", ArgsUsage: "MODEL",
		Description: `MODEL is a model file or a run folder. Each row comes from its own Gibbs chain.

  harmonium sample runs/train-1 --count 5
  harmonium sample runs/train-1 --out digits.png
  harmonium sample runs/train-1 --fix smoker=yes --fix age=40`,
	}, runSample, []cli.Flag{
		&cli.IntFlag{Category: string(g), Name: "count", Value: 100, Usage: "`N` rows"},
		g.whole("steps", fmt.Sprint(infer.DefaultSteps), "`N` Gibbs steps for each row"),
		g.list("fix", "hold a column at a value, as `COLUMN=VALUE`"),
		g.choice("out", "CSV on standard output", "a `FILE`: .csv, .tsv, .amat, .fasta, .npy or .png"),
	}, computeFlags())
}

// sampled is the result of sample. It holds the rows if no file does.
type sampled struct {
	Count   int      `json:"count"`
	Columns int      `json:"columns"`
	Names   []string `json:"names,omitempty"`
	Out     string   `json:"out,omitempty"`
	Rows    [][]any  `json:"rows,omitempty"`
}

func runSample(in *invocation) error {
	b, err := in.backend()
	if err := cmp.Or(err, in.positive("count", "steps")); err != nil {
		return err
	}
	s, err := in.model()
	if err != nil {
		return err
	}
	m := s.Bottom()
	out, err := in.outFile()
	if err := cmp.Or(usage(data.CheckOutput(out, m.Schema)), err); err != nil {
		return err
	}
	var given *data.Table
	if in.IsSet("fix") {
		if given, err = m.Schema.Given(in.StringSlice("fix")); err != nil {
			return usage(err)
		}
	}
	bar := in.progress("sampling")
	rows, err := infer.SampleStack(in.Context.Context, b, s, infer.SampleOptions{Count: in.Int("count"), Steps: in.Int("steps"), Seed: in.seed(), Given: given, Progress: bar.advance})
	bar.close()
	if err != nil {
		return err
	}
	result := sampled{Count: rows.Rows(), Columns: m.Schema.Columns, Names: m.Schema.Names, Out: out}
	write := func(w io.Writer) error { return data.Write(w, out, rows, m.Schema) }
	switch {
	case out != "":
		if err := replaceFile(out, false, write); err != nil {
			return err
		}
	case in.Bool("json"):
		for r := range rows.Rows() {
			result.Rows = append(result.Rows, rows.Cells(r))
		}
	default:
		return write(in.App.Writer)
	}
	return in.print(result, fmt.Sprintf("Wrote %d rows to %s\n", rows.Rows(), out))
}

// outFile returns the file that --out names, or "" for standard output.
func (in *invocation) outFile() (string, error) {
	out := in.String("out")
	if out == "" || out == "-" {
		return "", nil
	}
	if _, err := os.Stat(filepath.Dir(out)); err != nil {
		return out, fmt.Errorf("cannot write %s: %w", out, err)
	}
	return out, nil
}
