package cli

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/likelihood"
)

func evalCommand() *cli.Command {
	const g group = "Evaluation"
	return command(&cli.Command{
		Name: "eval", Usage: "Negative log-likelihood (NLL) with its uncertainty", ArgsUsage: "MODEL",
		Description: `MODEL is a model file or a run folder; a run folder knows its own data. A small model's
partition function is enumerated. Otherwise it is estimated by annealed importance
sampling (AIS) in both directions, and the worse NLL is the result.

  harmonium eval runs/train-1
  harmonium eval runs/train-1 --steps 100000 --json
  harmonium eval model.safetensors --data new-rows.csv`,
	}, runEval, dataFlags(), []cli.Flag{
		g.choice("split", "test, else valid, else all rows", "`train|valid|test`"),
		g.text("method", likelihood.Auto, "`auto|exact|ais`"),
		g.whole("chains", fmt.Sprint(likelihood.DefaultChains), "`N` AIS chains in each direction"),
		g.whole("steps", defaultSteps(), "`N` AIS temperatures"),
		g.whole("max-steps", "from the model's size", "the most, `N`, to which AIS is lengthened if --steps is not given"),
		g.toggle("reverse", true, "also anneal down from the rows; --reverse=false does not"),
	}, computeFlags())
}

func defaultSteps() string {
	return fmt.Sprintf("%d, and more until the directions agree", likelihood.FirstSteps)
}

func runEval(in *invocation) error {
	o := likelihood.Options{Method: in.String("method"), Chains: in.Int("chains"), Steps: in.Int("steps"), MaxSteps: in.Int("max-steps"), ForwardOnly: !in.Bool("reverse"), Seed: in.seed()}
	b, err := in.backend()
	if err := cmp.Or(err, in.positive("chains", "steps", "max-steps"), usage(o.Validate())); err != nil {
		return err
	}
	split := in.String("split")
	if split != "" && !slices.Contains(splitNames(), split) {
		return usagef("unknown split %q: choose train, valid or test", split)
	}
	m, err := in.model()
	if err != nil {
		return err
	}
	set, err := in.evalData(m)
	if err != nil {
		return err
	}
	if split = cmp.Or(split, heldOut(set)); splitOf(set, split) == nil {
		if in.IsSet("split") {
			return fmt.Errorf("%s has no %s rows: give them with --%[2]s FILE, or leave out --split", in.String("data"), split)
		}
		split = "train"
	}
	e, err := in.evaluate(b, m, set, split, o)
	if err != nil {
		return err
	}
	return in.print(struct {
		*evaluation
		provenance
	}{e, newProvenance(b, set)}, e.String())
}

// model reads the model that the command's argument names.
func (in *invocation) model() (*models.Model, error) {
	path := in.Args().First()
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = folder(path).path(modelFile)
	}
	return models.Load(path)
}

// evalData loads the data that the flags name, or else a run's own data, split as it was then.
func (in *invocation) evalData(m *models.Model) (*data.Set, error) {
	f := folder(in.Args().First())
	if in.IsSet("data") || !f.has(configFile) {
		source := in.source()
		source.Schema, source.Whole = &m.Schema, in.String("split") != "valid" && !in.IsSet("valid")
		return in.load(source)
	}
	values, err := readConfig(f.path(configFile))
	if err != nil {
		return nil, err
	}
	if values["data"] == "-" {
		return nil, usagef("%s was trained on standard input: give the rows to score with --data", f)
	}
	seed, _ := values["seed"].(int64)
	sameFiles := !in.IsSet("valid") && !in.IsSet("test")
	maps.DeleteFunc(values, func(key string, _ any) bool { return key != "data" && key != "valid" && key != "test" })
	if err := in.apply(f.path(configFile), values); err != nil {
		return nil, err
	}
	source := in.source()
	source.Schema, source.Seed = &m.Schema, uint64(seed)
	set, err := in.load(source)
	// Other rows would be split differently, and training rows would pass for held-out ones.
	if then := f.dataSHA256(); err == nil && sameFiles && then != "" && then != set.SHA256 {
		return nil, fmt.Errorf("the data in %s has changed since the run %s: give the rows to score with --data", source.Data, f)
	}
	return set, err
}

func splitNames() []string { return []string{"train", "valid", "test"} }

func splitOf(set *data.Set, name string) *data.Table {
	return map[string]*data.Table{"train": set.Train, "valid": set.Valid, "test": set.Test}[name]
}

// heldOut names the rows that have had the least influence on a model.
func heldOut(set *data.Set) string {
	if set.Test != nil {
		return "test"
	}
	return "valid"
}

// provenance says what a result came from.
type provenance struct {
	Version    string `json:"version"`
	Device     string `json:"device"`
	DataSHA256 string `json:"data_sha256"`
}

func newProvenance(b graph.Backend, set *data.Set) provenance {
	return provenance{version(), b.Name(), set.SHA256}
}

// evaluation is the score of one split.
type evaluation struct {
	likelihood.Result
	Split string `json:"split"` // "all" if the data has only one
}

func (in *invocation) evaluate(b graph.Backend, m *models.Model, set *data.Set, split string, o likelihood.Options) (*evaluation, error) {
	bar := in.progress("evaluating")
	defer bar.close()
	if m.Means == nil {
		m.Means = models.Means(set.Train)
	}
	o.Known, o.Progress = []*data.Table{set.Train, set.Valid}, bar.advance
	result, err := likelihood.Evaluate(in.Context.Context, b, m, splitOf(set, split), o)
	if set.Valid == nil && set.Test == nil {
		split = "all"
	}
	return &evaluation{result, split}, err
}

func (e *evaluation) String() string {
	rows := fmt.Sprintf("%d %s rows", e.Rows, e.Split)
	if e.Split == "all" {
		rows = fmt.Sprintf("all %d rows", e.Rows)
	}
	text := fmt.Sprintf("NLL       %.3f ± %.3f nats per row, on %s\nBaseline  %.3f nats per row, with independent columns\n", e.NLL, e.Stderr, rows, e.Baseline)
	if e.Annealing == nil {
		return text + fmt.Sprintf("ln Z      %.4f, exact\n", e.LogZ)
	}
	text += fmt.Sprintf("ln Z      %.2f (%.2f to %.2f) by AIS: %d steps, %d chains, %.1f effective\n", e.LogZ, e.LogZLow, e.LogZHigh, e.Steps, e.Chains, e.ESS)
	if e.NLLReverse != nil {
		text += fmt.Sprintf("          the NLL is %.2f forwards and %.2f in reverse\n", e.NLLForward, *e.NLLReverse)
	}
	if !e.Reliable {
		text += fmt.Sprintf("Unreliable: %s. The NLL is the most cautious figure; eval with more --steps narrows it.\n", e.Doubt)
	}
	return text
}
