package cli

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/harmonium/harmonium/internal/experiments"
	"github.com/harmonium/harmonium/internal/journal"
	"github.com/harmonium/harmonium/models/tune"
)

func reproduceCommand() *cli.Command {
	const g, scaled group = "Experiment", "from --scale"
	budget := func(name, usage string) cli.Flag { return g.whole(name, string(scaled), usage) }
	return command(&cli.Command{
		Name: "reproduce", Usage: "A paper's tables and figures", ArgsUsage: "EXPERIMENT",
		Description: `infinite-rbm is Passos and Papa's comparison of search methods, and adaptive-step that of
Lopes and Ribeiro between their step size and fixed rates. Each prints its cost first, and
can be stopped and resumed. Budgets other than --runs and --epochs are for infinite-rbm.

  harmonium reproduce adaptive-step --scale paper --out runs/steps
  harmonium reproduce adaptive-step --out runs/steps --resume
  harmonium reproduce infinite-rbm --data caltech101 --runs 6`,
	}, runReproduce, []cli.Flag{
		g.text("scale", experiments.Quick, "`quick|paper`: minutes, or the whole protocol"),
		budget("runs", "`N` repeats of every setting"),
		budget("epochs", "`N` epochs for each training, or for a search's winner"),
		g.choice("data", "both", "`mnist|caltech101`"),
		budget("rows", "train on at most `N` rows; 0 takes all"),
		budget("agents", "`N` candidates in each generation"),
		budget("iterations", "`N` generations after the first"),
		budget("search-epochs", "`N` epochs for each candidate"),
		budget("eval-every", "keep the best model of every `N` epochs; 0 takes the last"),
		budget("ais-chains", "`N` AIS chains to score a candidate"),
		budget("ais-steps", "`N` AIS steps to score a candidate"),
		budget("eval-chains", "`N` AIS chains to score the winner"),
		budget("eval-steps", "`N` AIS steps to score the winner"),
	}, folderFlags(), coordinatorFlags(), computeFlags())
}

func runReproduce(in *invocation) error {
	name := in.Args().First()
	if err := cmp.Or(in.checkMachines(), in.resume()); err != nil {
		return err
	}
	e, settings, err := in.experiment(name)
	if err != nil {
		return usage(err)
	}
	b, err := in.backend()
	if err != nil {
		return err
	}
	named := "" // sets have their own checksums, so their names will do for one
	if sets, ok := settings["data"].(*string); ok {
		named = *sets
	}
	return in.inFolder(settings, b.Name(), named, func(f folder) error {
		in.note("%s; on %s; writing to %s", e.Cost(), b.Name(), f)
		results, err := journal.Open(f.path(journalFile(name)))
		if err != nil {
			return err
		}
		if err := in.withEvaluator(f, b, func(evaluator tune.Evaluator) error {
			bar := in.progress(name)
			defer bar.close()
			return e.Run(in.Context.Context, experiments.Lab{Evaluator: evaluator, Backend: b, Journal: results, Seed: in.seed(), Progress: bar.advance})
		}); err != nil {
			return err
		}
		return in.finishExperiment(f, name, e, b.Name())
	})
}

// experiment applies the flags to a scale, and also returns the run's settings.
func (in *invocation) experiment(name string) (experiments.Experiment, map[string]any, error) {
	e, err := experiments.New(name, in.String("scale"))
	if err != nil {
		return nil, nil, err
	}
	settings := e.Settings()
	in.override(settings)
	other, _ := experiments.New(experiments.InfiniteRBM, experiments.Quick) // which has every budget
	for _, flag := range slices.Sorted(maps.Keys(other.Settings())) {
		if in.IsSet(flag) && settings[flag] == nil {
			return nil, nil, fmt.Errorf("--%s does not apply to %s", flag, name)
		}
	}
	settings["scale"], settings["seed"] = in.String("scale"), in.Int64("seed")
	return e, settings, e.Validate()
}

// experiment returns the one that the folder holds.
func (f folder) experiment(name string) (experiments.Experiment, error) {
	values, err := readConfig(f.path(configFile))
	if err != nil {
		return nil, err
	}
	e, err := experiments.New(name, experiments.Quick)
	if err != nil {
		return nil, err
	}
	for key, field := range e.Settings() {
		text, err := json.Marshal(values[key])
		if err := cmp.Or(err, json.Unmarshal(text, field)); err != nil {
			return nil, fmt.Errorf("%s: %s: %w", f.path(configFile), key, err)
		}
	}
	return e, e.Validate()
}

func (in *invocation) finishExperiment(f folder, name string, e experiments.Experiment, device string) error {
	outcome, err := f.writeOutcome(name, e)
	if err != nil {
		return err
	}
	rows := make([]map[string]any, len(outcome.Records))
	for i, record := range outcome.Records {
		rows[i] = map[string]any{}
		for j, v := range record {
			rows[i][outcome.Columns[j]] = v
		}
	}
	result := map[string]any{"experiment": name, "version": version(), "device": device, "out": f, "results": rows}
	return cmp.Or(f.write(resultFile, func(w io.Writer) error { return writeJSON(w, result) }), in.print(result, fmt.Sprintf("%s\nSaved in %s\n", outcome.Page.Markdown(), f)))
}

// writeOutcome stores the tables and the report.
func (f folder) writeOutcome(name string, e experiments.Experiment) (experiments.Outcome, error) {
	results, err := journal.Open(f.path(journalFile(name)))
	if err != nil {
		return experiments.Outcome{}, err
	}
	outcome, err := e.Outcome(results)
	if err != nil {
		return outcome, err
	}
	records := [][]string{outcome.Columns}
	for _, record := range outcome.Records {
		cells := make([]string, len(record))
		for i, v := range record {
			if v != nil {
				cells[i] = fmt.Sprint(v)
			}
		}
		records = append(records, cells)
	}
	return outcome, cmp.Or(
		f.write(markdownFile, func(w io.Writer) error { _, err := io.WriteString(w, outcome.Page.Markdown()); return err }),
		f.write(csvFile, func(w io.Writer) error { return csv.NewWriter(w).WriteAll(records) }),
		f.writePage(outcome.Page))
}
