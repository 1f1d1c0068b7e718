package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/harmonium/harmonium/metaheur"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/tune"
)

func tuneCommand() *cli.Command {
	const g group = "Search"
	d := tune.Defaults(models.IRBM, 1, 1)
	return command(&cli.Command{
		Name: "tune", Usage: "Search hyper-parameters, then train and evaluate the winner",
		Description: `Searches lr, l1, and hidden or beta where the model has them. Each candidate is trained
briefly; the winner is trained in full and scored on the test rows, or else on the
validation rows. A training flag that you give is fixed and not searched.

  harmonium tune --data mnist-sample
  harmonium tune --data caltech101 --model rbm --method firefly --hidden 300
  harmonium tune --data answers.csv --range lr=0.001:0.1 --range momentum=0:0.9`,
	}, runTune, dataFlags(), []cli.Flag{
		g.choice("method", d.Method, "`"+strings.Join(metaheur.Names(), "|")+"`"),
		g.whole("agents", fmt.Sprint(d.Agents), "`N` candidates in each generation"),
		g.whole("iterations", fmt.Sprint(d.Trials/d.Agents-1), "`N` generations after the first, which is random"),
		g.whole("trials", "agents × (iterations + 1)", "exactly `N` candidates"),
		g.choice("objective", d.Objective, "`valid-nll|train-nll|rmse`"),
		g.list("range", "search a training flag between two values: `NAME=LOW:HIGH`"),
		g.text("preset", "", "`paper` starts from the protocol of Passos and Papa"),
		g.whole("search-epochs", fromData, "`N` epochs for each candidate"),
		g.whole("ais-chains", fmt.Sprint(d.AISChains), "`N` AIS chains to score each candidate"),
		g.whole("ais-steps", fmt.Sprint(d.AISSteps), "`N` AIS steps to score each candidate"),
	}, trainingFlags(models.IRBM, fmt.Sprint(d.Train.K)), runFlags(), computeFlags())
}

// tuned is the result of tune.
type tuned struct {
	Method    string         `json:"method"`
	Objective string         `json:"objective"`
	Best      metaheur.Trial `json:"best"`
	Trials    int            `json:"trials"`
	Updates   int64          `json:"updates"`
	trained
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
	return in.inFolder(settings, func(f folder) error {
		r.announce(f)
		found, err := r.search(f, c)
		if err != nil {
			return err
		}
		result := tuned{Method: c.Method, Objective: c.Objective, Best: found.Best, Trials: len(found.Trials), Updates: found.Updates}
		if result.trained, err = r.fit(f, found.Winner, heldOut(r.set)); err != nil {
			return err
		}
		return r.finish(f, result, fmt.Sprintf("Winner    %s\n          trial %d of %d by %s, with %s %.4g at epoch %d\n%s",
			describe(found.Best.Params), found.Best.ID, result.Trials, c.Method, c.Objective, *found.Best.Score, c.SearchEpochs, result.trained))
	})
}

func (r *run) search(f folder, c tune.Config) (found tune.Result, err error) {
	r.note("searching by %s in %d trials, search-epochs=%d: %s", c.Method, c.Trials, c.SearchEpochs, strings.Join(formatRanges(c.Ranges, 4), " "))
	err = f.journal(trialsFile, func(add func(any) error) error {
		bar := r.progress("searching")
		defer bar.close()
		found, err = tune.Search(r.Context.Context, r.backend, r.set, c, func(t metaheur.Trial) error {
			outcome := "failed: " + t.Error
			if t.Score != nil {
				outcome = fmt.Sprintf("%s %.5g", c.Objective, *t.Score)
			}
			fmt.Fprintf(bar, "trial %d/%d: %s: %s\n", t.ID, c.Trials, describe(t.Params), outcome)
			bar.advance(t.ID, c.Trials)
			return add(t)
		})
		return err
	})
	return found, err
}

// searchConfig applies the flags to the preset, and also returns the run's settings.
func (r *run) searchConfig() (c tune.Config, settings map[string]any, err error) {
	preset := map[string]func(models.Kind, int, int) tune.Config{"": tune.Defaults, "paper": tune.Paper}[r.String("preset")]
	if preset == nil {
		return c, nil, fmt.Errorf("unknown preset %q: the only one is paper", r.String("preset"))
	}
	c = preset(r.kind(), r.set.Train.Rows(), r.set.Train.Columns())
	iterations := c.Trials/c.Agents - 1
	search := map[string]any{
		"method": &c.Method, "agents": &c.Agents, "trials": &c.Trials, "objective": &c.Objective,
		"search-epochs": &c.SearchEpochs, "ais-chains": &c.AISChains, "ais-steps": &c.AISSteps,
	}
	r.overrideTraining(&c.Train)
	c.SearchEpochs = min(c.SearchEpochs, max(c.Train.Epochs, 1))
	r.override(search)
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

// overrules tells whether flag a is on the command line and b only in the config file.
func (in *invocation) overrules(a, b string) bool {
	return in.IsSet(a) && !in.fromFile[a] && in.fromFile[b]
}

// applyRanges drops the ranges of the flags that were given, and adds those of --range.
func (r *run) applyRanges(ranges map[string]tune.Range) error {
	maps.DeleteFunc(ranges, func(name string, _ tune.Range) bool { return r.IsSet(name) })
	for _, text := range r.StringSlice("range") {
		name, bounds, _ := strings.Cut(text, "=")
		from, to, _ := strings.Cut(bounds, ":")
		low, badLow := strconv.ParseFloat(from, 64)
		high, badHigh := strconv.ParseFloat(to, 64)
		switch {
		case badLow != nil || badHigh != nil:
			return fmt.Errorf("--range %q is not NAME=LOW:HIGH, as in lr=0.001:0.1", text)
		case !r.IsSet(name) || r.overrules("range", name):
			ranges[name] = tune.Range{Low: low, High: high}
		case !r.overrules(name, "range"):
			return fmt.Errorf("%s has both a value and a range: give one of them", name)
		}
	}
	return nil
}

// formatRanges writes ranges as --range takes them, to so many digits, or exactly if that is −1.
func formatRanges(ranges map[string]tune.Range, digits int) []string {
	number := func(v float64) string { return strconv.FormatFloat(v, 'g', digits, 64) }
	var texts []string
	for _, name := range slices.Sorted(maps.Keys(ranges)) {
		texts = append(texts, name+"="+number(ranges[name].Low)+":"+number(ranges[name].High))
	}
	return texts
}
