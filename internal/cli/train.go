package cli

import (
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/harmonium/harmonium/metaheur"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/train"
	"github.com/harmonium/harmonium/models/tune"
)

// checks is how often a training of the default length scores the validation rows.
const checks = 4

func trainCommand() *cli.Command {
	return command(&cli.Command{
		Name: "train", Usage: "Fit one model",
		Description: `Trains a model, stores it in a run folder, and scores it on the validation rows, or on
those given with --test. Settings that you leave out come from the data. Without --epochs,
short pilot runs adjust --lr and --l1, and the best model on the validation rows is kept.

  harmonium train --data mnist-sample --epochs 20
  harmonium train --data answers.csv --id id --model orbm --out runs/answers
  harmonium train --data mnist-grey --model dbn --hidden 500,500,2000
  harmonium train --config runs/answers/config.toml --seed 2`,
	}, runTrain, dataFlags(), trainingFlags(models.RBM, "10"), runFlags(), computeFlags())
}

func runTrain(in *invocation) error {
	r, err := in.prepareRun()
	if err != nil {
		return err
	}
	c := train.DefaultsFor(in.kind(), r.set.Train)
	if err := in.overrideTraining(&c, r.set.Train.Rows()); err != nil {
		return err
	}
	choose := !in.IsSet("epochs") && r.set.Valid != nil && !r.set.Valid.Grey() && c.Model != models.DBN
	if choose && !in.IsSet("eval-every") {
		c.EvalEvery = (c.Epochs + checks - 1) / checks
	}
	if err := c.Check(r.set); err != nil {
		return usage(err)
	}
	return r.inFolder(r.settings(c.Settings()), func(f folder) error {
		if choose {
			if c, err = r.pilot(f, c); err != nil {
				return err
			}
		}
		split := "valid"
		if in.IsSet("test") {
			split = "test"
		}
		result, err := r.fit(f, c, split)
		if err != nil {
			return err
		}
		return r.finish(f, outcomeOf{trained: result})
	})
}

// pilot adjusts the rate and the penalty, unless they were given, and records the outcome in the config file.
func (r *run) pilot(f folder, c train.Config) (train.Config, error) {
	var found tune.Result
	err := r.withEvaluator(f, r.backend, func(e tune.Evaluator) (err error) {
		found, err = tune.Pilot(r.Context.Context, e, r.set, c, slices.DeleteFunc([]string{"lr", "l1"}, r.IsSet), func(t metaheur.Trial) error {
			r.note("pilot %d: %s: %s", t.ID, describe(t.Params), outcome(t, tune.ValidNLL))
			return nil
		})
		return err
	})
	switch {
	case err == nil:
		return found.Winner, r.writeConfig(f, r.settings(found.Winner.Settings()))
	case r.Err() != nil && !f.has(checkpointFile):
		return c, nil // the training that follows saves its first model, and ends at once
	}
	return c, err
}
