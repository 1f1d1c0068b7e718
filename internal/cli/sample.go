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
  harmonium sample runs/train-1 --out digits.png`,
	}, runSample, []cli.Flag{
		&cli.IntFlag{Category: string(g), Name: "count", Value: 100, Usage: "`N` rows"},
		g.whole("steps", fmt.Sprint(infer.DefaultSteps), "`N` Gibbs steps for each row"),
		g.choice("out", "CSV on standard output", "a `FILE`: .csv, .tsv, .amat, .npy or .png"),
	}, computeFlags())
}

// sampled is the result of sample. It holds the rows if no file does.
type sampled struct {
	Count   int      `json:"count"`
	Columns int      `json:"columns"`
	Names   []string `json:"names,omitempty"`
	Out     string   `json:"out,omitempty"`
	Rows    [][]int8 `json:"rows,omitempty"`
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
	bar := in.progress("sampling")
	rows, err := infer.SampleStack(in.Context.Context, b, s, infer.SampleOptions{Count: in.Int("count"), Steps: in.Int("steps"), Seed: in.seed(), Progress: bar.advance})
	bar.close()
	if err != nil {
		return err
	}
	result := sampled{Count: rows.Rows(), Columns: rows.Columns(), Names: m.Schema.Names, Out: out}
	write := func(w io.Writer) error { return data.Write(w, out, rows, m.Schema) }
	switch {
	case out != "":
		if err := writeFile(out, write); err != nil {
			return err
		}
	case in.Bool("json"):
		result.Rows = cells(rows)
	default:
		return write(in.App.Writer)
	}
	return in.print(result, fmt.Sprintf("Wrote %d rows to %s\n", rows.Rows(), out))
}

func cells(t *data.Table) [][]int8 {
	rows := make([][]int8, t.Rows())
	for r := range rows {
		rows[r] = make([]int8, t.Columns())
		for c := range rows[r] {
			if t.At(r, c) {
				rows[r][c] = 1
			}
		}
	}
	return rows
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
