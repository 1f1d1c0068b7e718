package cli

import (
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/optim"
)

// group makes the flags under one heading of the help. Most defaults belong to the library, and some
// depend on the data, so a flag only describes its own.
type group string

func (g group) text(name, value, usage string) cli.Flag {
	return &cli.StringFlag{Category: string(g), Name: name, Value: value, Usage: usage}
}

func (g group) choice(name, fallback, usage string) cli.Flag {
	return &cli.StringFlag{Category: string(g), Name: name, DefaultText: fallback, Usage: usage}
}

func (g group) whole(name, fallback, usage string) cli.Flag {
	return &cli.IntFlag{Category: string(g), Name: name, DefaultText: fallback, Usage: usage}
}

func (g group) number(name, fallback, usage string) cli.Flag {
	return &cli.Float64Flag{Category: string(g), Name: name, DefaultText: fallback, Usage: usage}
}

func (g group) toggle(name string, value bool, usage string) cli.Flag {
	return &cli.BoolFlag{Category: string(g), Name: name, Value: value, Usage: usage}
}

func (g group) list(name, usage string) cli.Flag {
	return &cli.StringSliceFlag{Category: string(g), Name: name, Usage: usage}
}

const general group = "General"

const fromData = "from the data"

func outputFlags() []cli.Flag {
	return []cli.Flag{
		general.toggle("json", false, "print the result as one JSON object"),
		general.text("config", "", "a TOML `FILE` with flags as keys; the command line overrides it"),
	}
}

func deviceFlags() []cli.Flag {
	return append(outputFlags(),
		general.text("device", "auto", "`auto|cpu|cuda|reference`"),
		general.whole("threads", "every core", "`N` threads; results do not depend on it"),
	)
}

func computeFlags() []cli.Flag {
	return append(deviceFlags(), &cli.Int64Flag{Category: string(general), Name: "seed", Value: 1, Usage: "the same `SEED` gives the same bytes"})
}

func dataFlags() []cli.Flag {
	const g group = "Data"
	return []cli.Flag{
		g.text("data", "", "a `FILE` (text, libsvm, FASTA, .npy, .npz, IDX or .mat, gzipped or not), - for standard input, or "+strings.Join(data.Names(), ", ")),
		g.choice("valid", "the source's own, or a seeded tenth", "validation rows: a `FILE`, a fraction, or none"),
		g.choice("test", "the source's own", "a `FILE` of test rows"),
		g.number("binarize", "none", "numbers above this `THRESHOLD`, such as 127 or 0.5, are 1"),
		g.list("type", "binary, categorical or real, as `COLUMN=TYPE` or alone for all columns; or probability, for values from 0 to --full-scale (default: inferred)"),
		g.number("full-scale", "1", "the `VALUE`, such as 255, that stands for a probability of 1"),
		g.choice("label", "none, but for mnist-grey", "the `COLUMN` or the file that holds each row's class; a DBN learns to predict it"),
		g.choice("id", "none", "the `COLUMN` that names each row; it comes back in the output"),
		g.list("ignore", "leave out a `COLUMN`, by name or position from 1"),
	}
}

func trainingFlags(kind models.Kind, k string) []cli.Flag {
	const m, t, d group = "Model", "Training", "DBN"
	return []cli.Flag{
		m.text("model", string(kind), "`rbm|orbm|irbm|dbn`: plain, ordered, infinite, or a stack"),
		m.choice("hidden", fromData, "`N` hidden units, or for a DBN a list such as 500,500,2000"),
		m.whole("max-hidden", fromData, "an iRBM stops growing at `N` units"),
		m.number("beta", "1.01", "the `PENALTY` on each unit of an ordered model; above 1 for an iRBM"),
		m.number("growth", "4", "an iRBM that keeps gaining units multiplies them by this `FACTOR`; 1 adds them one by one"),
		m.number("permute", "0", "keep shuffling this first `SHARE` of an ordered model's units"),
		t.choice("rule", "pcd", "`cd|pcd|pt`: chains start at each batch, persist, or also swap with hotter ones"),
		t.whole("temperatures", "10", "`N` sets of chains for --rule pt"),
		t.whole("k", k+", or 1 for pt", "`N` Gibbs steps in each update"),
		t.whole("batch", "64", "at most `N` rows in each update, and N persistent chains"),
		t.whole("epochs", fromData, "`N` passes over the training rows"),
		t.choice("optimizer", "sgd", "`"+strings.Join(optim.Names(), "|")+"`"),
		t.number("lr", fromData, "the learning `RATE`"),
		t.choice("schedule", "linear", "`constant|linear`: linear takes the rate down to zero"),
		t.number("momentum", "0", "SGD's momentum, Adam's β₁ or the adaptive step's α, a `FRACTION`"),
		t.number("up", "1.2", "the `FACTOR` on an adaptive step whose gradient keeps its sign"),
		t.number("down", "0.8", "the `FACTOR` on one whose gradient changes sign"),
		t.number("floor", "1, or 0.1 for cd on all rows at once", "the least `MULTIPLE` of --lr that an adaptive step can be"),
		t.number("ceiling", "4, or 100 for cd on all rows at once", "the greatest such `MULTIPLE`"),
		t.number("l1", fromData, "the `WEIGHT` of the L1 penalty"),
		t.number("l2", "0", "the `WEIGHT` of the L2 penalty"),
		t.number("average", "0.2", "the model is a mean of the weights over about this last `SHARE` of training"),
		t.toggle("center", true, "centre the gradient; --center=false does not"),
		t.whole("eval-every", "4 times in train without --epochs, else never", "score the validation rows every `N` epochs, and keep the best model"),
		d.choice("layer", "rbm", "`rbm|orbm|irbm`: the kind of each layer"),
		d.whole("layers", "2", "`N` layers, unless --hidden lists them"),
		d.whole("fine-epochs", fromData, "`N` epochs of back-propagation on the labels"),
		d.number("fine-lr", "0.002", "Adam's `RATE` in those"),
		d.number("dropout", "0.3", "the `SHARE` of hidden units that each row goes without in those"),
	}
}
