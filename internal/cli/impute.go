package cli

import (
	"cmp"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/models/infer"
)

func imputeCommand() *cli.Command {
	const g group = "Rows"
	return command(&cli.Command{
		Name: "impute", Usage: "Fill missing cells, by default with the most likely values", ArgsUsage: "MODEL",
		Description: `Each missing cell gets its most likely value given the rest of its row, or its mean in a real
column. The other cells stay as they are. A DBN uses its bottom layer.

  harmonium impute runs/train-1 --data survey.csv --out filled.csv
  harmonium impute runs/train-1 --data survey.csv --draws 5`,
	}, runImpute, dataFlags(), rowFlags(".csv, .tsv, .fasta, .npy or .png"), []cli.Flag{
		g.toggle("probabilities", false, "write the probability of each binary column and of each category"),
		g.whole("draws", "none", "write `N` random completions of each row, one after another"),
		g.whole("steps", fmt.Sprint(infer.FillSteps), "`N` Gibbs steps for each draw"),
	}, computeFlags())
}

func runImpute(in *invocation) error {
	if in.Bool("probabilities") && in.IsSet("draws") {
		return usagef("--probabilities and --draws ask for different outputs: give one of them")
	}
	if err := cmp.Or(in.positive("draws", "steps"), in.needsFile()); err != nil {
		return err
	}
	x, err := in.openInput(true)
	if err != nil {
		return err
	}
	m, draws := x.stack.Bottom(), in.Int("draws")
	o := data.Output{Schema: x.set.Schema, Keep: true, Rows: draws * x.rows().Rows()}
	if in.Bool("probabilities") {
		o.View = data.Probabilities
	}
	return in.emit(x, o, func(w *data.Writer, _ *written) (string, error) {
		if draws == 0 {
			return "", m.Expect(in.Context.Context, x.backend, x.rows(), in.seed(), inTurn(w, 1))
		}
		chains := infer.SampleOptions{Count: draws, Steps: cmp.Or(in.Int("steps"), infer.FillSteps), Seed: in.seed(), Given: x.rows()}
		return "", infer.Stream(in.Context.Context, x.backend, m, chains, inTurn(w, draws))
	})
}
