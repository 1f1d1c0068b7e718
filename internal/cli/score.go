package cli

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/models/likelihood"
)

func scoreCommand() *cli.Command {
	const g group = "Rows"
	return command(&cli.Command{
		Name: "score", Usage: "Log-likelihood and free energy of each row: anomaly ranking", ArgsUsage: "MODEL",
		Description: `The rows with the lowest log-likelihood are the least like the training rows. A row with
missing cells is scored on the others. A score does not depend on the other rows.

  harmonium score runs/train-1 --data new-rows.csv --out scores.csv`,
	}, runScore, dataFlags(), rowFlags(".csv, .tsv or .npy"), []cli.Flag{
		g.toggle("likelihood", true, "--likelihood=false gives only the free energy, which needs no ln Z"),
	}, computeFlags())
}

func runScore(in *invocation) error {
	x, err := in.openInput(true)
	if err != nil {
		return err
	}
	names, normalised := []string{"free_energy"}, in.Bool("likelihood") && !x.rows().Grey()
	if normalised {
		names = []string{"log_likelihood", "free_energy"}
	}
	columns := data.Schema{Columns: len(names), Names: names}
	return in.emit(x, data.Output{Schema: columns, View: data.Means}, func(w *data.Writer, result *written) (summary string, err error) {
		var weights []float64
		if x.rows().Grey() {
			summary = fmt.Sprintf("%v, so there is only the bottom layer's free energy\n", likelihood.ErrGrey)
			weights, err = x.stack.Bottom().LogWeights(in.Context.Context, x.backend, x.rows())
		} else {
			weights, err = likelihood.LogWeights(in.Context.Context, x.backend, x.stack, x.rows(), in.seed())
		}
		logZ := 0.0
		if err == nil && normalised {
			logZ, summary, err = in.logZ(x, result)
		}
		if err != nil {
			return "", err
		}
		for r, weight := range weights {
			w.Write(r, []float32{float32(weight - logZ), float32(-weight)}[2-len(names):])
			if !in.Bool("json") || in.toFile() {
				continue
			}
			if result.FreeEnergy = append(result.FreeEnergy, -weight); normalised {
				result.LogLikelihood = append(result.LogLikelihood, weight-logZ)
			}
		}
		return summary, nil
	})
}

// logZ takes a run's own estimate, or else makes one.
func (in *invocation) logZ(x input, into *written) (logZ float64, summary string, err error) {
	var r likelihood.Result
	if stored := folder(in.Args().First()).result().Eval; stored != nil {
		r = stored.Result
	} else {
		bar := in.progress("estimating ln Z")
		defer bar.close()
		r, err = likelihood.LogZ(in.Context.Context, x.backend, x.stack, likelihood.Options{Seed: in.seed(), Known: []*data.Table{x.rows()}, Progress: bar.advance})
	}
	into.LogZ, into.Reliable = new(r.CautiousLogZ()), &r.Reliable
	summary = fmt.Sprintf("Log-likelihoods are in nats, with ln Z = %.4f (%s)\n", *into.LogZ, r.Method)
	if len(x.stack.Layers) > 1 {
		summary += "Those of a DBN are estimates of a lower bound\n"
	}
	if !r.Reliable {
		summary += fmt.Sprintf("Unreliable: %s. The rows' order does not depend on it.\n", r.Doubt)
	}
	return *into.LogZ, summary, err
}
