package cli

import (
	"cmp"
	"errors"
	"fmt"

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
sampling (AIS) in both directions, and the worse NLL is the result. That of a DBN is an
upper bound.

  harmonium eval runs/train-1
  harmonium eval runs/train-1 --steps 100000 --json
  harmonium eval model.safetensors --data new-rows.csv`,
	}, runEval, dataFlags(), []cli.Flag{
		splitFlag(g),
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
	if err := cmp.Or(in.positive("chains", "steps", "max-steps"), usage(o.Validate())); err != nil {
		return err
	}
	x, err := in.openInput(false)
	if err != nil {
		return err
	}
	e, err := in.evaluate(x.backend, x.stack, x.set, x.split, o)
	if errors.Is(err, likelihood.ErrGrey) {
		return fmt.Errorf("%w: make them 0 and 1 with --binarize THRESHOLD, or see their error with harmonium reconstruct", err)
	} else if err != nil {
		return err
	}
	return in.print(struct {
		*evaluation
		provenance
	}{e, newProvenance(x.backend, x.set)}, e.String())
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

func (in *invocation) evaluate(b graph.Backend, s *models.Stack, set *data.Set, split string, o likelihood.Options) (*evaluation, error) {
	bar := in.progress("evaluating")
	defer bar.close()
	if m := s.Bottom(); m.Means == nil {
		m.Means = models.Means(set.Train)
	}
	o.Known, o.Progress = []*data.Table{set.Train, set.Valid}, bar.advance
	result, err := likelihood.EvaluateStack(in.Context.Context, b, s, splitOf(set, split), o)
	return &evaluation{result, splitName(set, split)}, err
}

func (e *evaluation) String() string {
	rows, bound := scored{e.Split, e.Rows}, map[bool]string{true: "at most "}[e.Bound]
	text := fmt.Sprintf("NLL       %s%.3f ± %.3f nats per row, on %s\nBaseline  %.3f nats per row, with independent columns\n", bound, e.NLL, e.Stderr, rows, e.Baseline)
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
