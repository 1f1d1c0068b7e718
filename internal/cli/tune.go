package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/harmonium/harmonium/internal/report"
	"github.com/harmonium/harmonium/metaheur"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/train"
	"github.com/harmonium/harmonium/models/tune"
)

func tuneCommand() *cli.Command {
	const g group = "Search"
	d := tune.Defaults(models.IRBM, 1, 1)
	return command(&cli.Command{
		Name: "tune", Usage: "Search hyper-parameters, then train and evaluate the winner",
		Description: `Searches lr, l1, and hidden or beta where the model has them. Very short trainings weed
out candidates, the others are trained for --search-epochs, and the best few again from a
fresh seed. The winner is trained in full and scored on the test rows, or else on the
validation rows. A training flag that you give is fixed and not searched.

  harmonium tune --data mnist-sample
  harmonium tune --data caltech101 --model rbm --method firefly --hidden 300
  harmonium tune --data answers.csv --range lr=0.001:0.1 --range optimizer=sgd:adam`,
	}, runTune, dataFlags(), []cli.Flag{
		g.choice("method", d.Method, "`"+strings.Join(metaheur.Names(), "|")+"`"),
		g.whole("agents", fmt.Sprint(d.Agents), "`N` candidates in each generation"),
		g.whole("iterations", "2 to 6, by their cost", "`N` generations after the first, which is random"),
		g.whole("trials", "agents × (iterations + 1)", "exactly `N` candidates"),
		g.choice("objective", d.Objective+", where the data has one", "`valid-nll|train-nll|rmse|class-error`"),
		g.list("range", "search a training flag between two numbers, `NAME=LOW:HIGH`, or among words, NAME=A:B:C"),
		g.text("preset", "", "`paper` starts from the protocol of Passos and Papa"),
		g.whole("search-epochs", fromData, "`N` epochs for each candidate"),
		g.whole("search-k", "3, or --k if given", "`N` Gibbs steps in a candidate's updates; 0 takes the winner's"),
		g.number("screen", fmt.Sprint(d.Screen), "try each candidate at this `SHARE` of its cost, and go on with the best third; 0 does not"),
		g.whole("finalists", fmt.Sprint(d.Finalists), "train the best `N` again from a fresh seed, and score them with more care"),
		g.whole("ais-chains", fmt.Sprint(d.AISChains), "`N` AIS chains to score each candidate"),
		g.whole("ais-steps", fmt.Sprint(d.AISSteps), "`N` AIS steps to score each candidate"),
	}, trainingFlags(models.IRBM, "up to 10"), runFlags(), coordinatorFlags(), computeFlags())
}

func newTrial(c tune.Config, t metaheur.Trial) report.Trial {
	return report.Trial{Trial: t, Params: c.Values(t.Params)}
}

func outcome(t metaheur.Trial, objective string) string {
	switch t.Status {
	case metaheur.StatusFailed:
		return "failed: " + t.Error
	case metaheur.StatusPruned:
		return "pruned"
	}
	return fmt.Sprintf("%s %.5g", objective, *t.Score)
}

func runTune(in *invocation) error {
	r, err := in.prepareRun()
	if err != nil {
		return err
	}
	c, settings, err := r.searchConfig()
	if err != nil {
		return usage(err)
	}
	return r.inFolder(settings, func(f folder) error {
		var found tune.Result
		err := r.withEvaluator(f, r.backend, func(e tune.Evaluator) (err error) {
			found, err = r.search(f, e, c)
			return err
		})
		if err != nil {
			return err
		}
		result := outcomeOf{Searched: &Searched{
			Method: c.Method, Objective: c.Objective, Best: newTrial(c, found.Best), Finalists: []report.Trial{}, Trials: len(found.Trials), Updates: found.Updates,
		}}
		for _, t := range found.Finalists {
			result.Finalists = append(result.Finalists, newTrial(c, t))
			r.note("finalist, trial %d: %s", t.ID, outcome(t, c.Objective))
		}
		if result.trained, err = r.fit(f, found.Winner, heldOut(r.set)); err != nil {
			return err
		}
		return r.finish(f, result)
	})
}

func (r *run) search(f folder, e tune.Evaluator, c tune.Config) (found tune.Result, err error) {
	r.note("searching by %s in %d trials, search-epochs=%d: %s", c.Method, c.Trials, c.SearchEpochs, strings.Join(formatRanges(c.Ranges, 4), " "))
	err = f.lines(trialsFile, func(w io.Writer) error {
		bar := r.progress("searching")
		defer bar.close()
		found, err = tune.SearchOn(r.Context.Context, e, r.set, c, func(t metaheur.Trial) error {
			shown := newTrial(c, t)
			fmt.Fprintf(bar, "trial %d/%d: %s: %s\n", t.ID, c.Trials, describe(shown.Params), outcome(t, c.Objective))
			bar.advance(t.ID, c.Trials)
			return json.NewEncoder(w).Encode(shown)
		})
		return err
	})
	return found, err
}

// searchConfig applies the flags to the preset, and also returns the run's settings.
func (r *run) searchConfig() (c tune.Config, settings map[string]any, err error) {
	rows, columns := r.set.Train.Rows(), r.set.Train.Columns()
	switch r.String("preset") {
	case "":
		t := train.DefaultsFor(r.kind(), r.set.Train)
		if err := r.overrideTraining(&t, rows); err != nil {
			return c, nil, err
		}
		c = tune.Around(t, rows, columns)
		c.Objective = tune.ObjectiveFor(t, r.set)
		if r.IsSet("k") {
			c.Train.K, c.SearchK = t.K, 0
		}
	case "paper":
		c = tune.Paper(r.kind(), rows, columns)
		if err := r.overrideTraining(&c.Train, rows); err != nil {
			return c, nil, err
		}
	default:
		return c, nil, fmt.Errorf("unknown preset %q: the only one is paper", r.String("preset"))
	}
	iterations := c.Trials/c.Agents - 1
	search := map[string]any{
		"method": &c.Method, "agents": &c.Agents, "trials": &c.Trials, "objective": &c.Objective, "screen": &c.Screen, "finalists": &c.Finalists,
		"search-epochs": &c.SearchEpochs, "search-k": &c.SearchK, "ais-chains": &c.AISChains, "ais-steps": &c.AISSteps,
	}
	c.SearchEpochs = min(c.SearchEpochs, max(c.Train.Epochs, 1))
	r.override(search)
	if !c.Paper {
		iterations = c.Generations(rows, columns) - 1
	}
	r.override(map[string]any{"iterations": &iterations})
	if !r.IsSet("trials") || r.overrules("iterations", "trials") {
		c.Trials = c.Agents * (iterations + 1)
	}
	if err := cmp.Or(r.positive("ais-chains", "ais-steps"), r.applyRanges(c.Ranges)); err != nil {
		return c, nil, err
	}

	settings = r.settings(search, c.Train.Settings())
	maps.DeleteFunc(settings, func(name string, _ any) bool { _, searched := c.Ranges[name]; return searched })
	settings["range"] = formatRanges(c.Ranges, -1)
	if c.Paper {
		settings["preset"] = "paper"
	}
	return c, settings, c.Check(r.set)
}
