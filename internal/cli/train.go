package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/train"
)

func trainCommand() *cli.Command {
	return command(&cli.Command{
		Name: "train", Usage: "Fit one model",
		Description: `Trains a model, stores it in a run folder, and scores it on the validation rows, or on
those given with --test.

  harmonium train --data mnist-sample --epochs 20
  harmonium train --data answers.csv --ignore id --model orbm --out runs/answers
  harmonium train --config runs/answers/config.toml --seed 2`,
	}, runTrain, dataFlags(), trainingFlags(models.RBM, "10"), runFlags(), computeFlags())
}

func runTrain(in *invocation) error {
	r, err := in.prepareRun()
	if err != nil {
		return err
	}
	c := train.Defaults(in.kind(), r.set.Train.Rows(), r.set.Train.Columns())
	in.overrideTraining(&c)
	if err := c.Check(r.set); err != nil {
		return usage(err)
	}
	return in.inFolder(r.settings(c.Settings()), func(f folder) error {
		r.announce(f)
		split := "valid"
		if in.IsSet("test") {
			split = "test"
		}
		result, err := r.fit(f, c, split)
		if err != nil {
			return err
		}
		return r.finish(f, result, result.String())
	})
}
