package cli

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
)

// input is a stored model with the rows that it is to work on.
type input struct {
	backend graph.Backend
	stack   *models.Stack
	set     *data.Set
	split   string
}

func splitFlag(g group) cli.Flag {
	return g.choice("split", "test, else valid, else all rows", "`train|valid|test`")
}

// openInput loads them. A command that writes a line for each row takes a single file whole.
func (in *invocation) openInput(eachRow bool) (x input, err error) {
	if x.split = in.String("split"); x.split != "" && !slices.Contains(splitNames(), x.split) {
		return x, usagef("unknown split %q: choose train, valid or test", x.split)
	}
	if x.backend, err = in.backend(); err != nil {
		return x, err
	}
	if x.stack, err = in.model(); err != nil {
		return x, err
	}
	if x.set, err = in.modelData(x.stack.Bottom(), eachRow); err != nil {
		return x, err
	}
	if x.split = cmp.Or(x.split, heldOut(x.set)); x.rows() == nil {
		if in.IsSet("split") {
			return x, fmt.Errorf("%s has no %s rows: give them with --%[2]s FILE, or leave out --split", in.String("data"), x.split)
		}
		x.split = "train"
	}
	return x, nil
}

func (x input) rows() *data.Table { return splitOf(x.set, x.split) }

func (x input) scored() scored { return scored{splitName(x.set, x.split), x.rows().Rows()} }

// splitName is "all" if the data has only one split.
func splitName(set *data.Set, split string) string {
	if set.Valid == nil && set.Test == nil {
		return "all"
	}
	return split
}

// model reads the model that the command's argument names.
func (in *invocation) model() (*models.Stack, error) {
	if info, err := os.Stat(in.Args().First()); err == nil && info.IsDir() {
		return folder(in.Args().First()).model()
	}
	return models.LoadStack(in.Args().First())
}

// model refuses a file that is not the one which the run wrote.
func (f folder) model() (*models.Stack, error) {
	s, err := models.LoadStack(f.path(modelFile))
	if then := f.result().ModelSHA256; err == nil && then != "" {
		raw, err := os.ReadFile(f.path(modelFile))
		if err != nil || fmt.Sprintf("%x", sha256.Sum256(raw)) != then {
			return nil, cmp.Or(err, fmt.Errorf("%s is damaged, or has been changed since the run: restore it, or give its own path to use it as it is", f.path(modelFile)))
		}
	}
	return s, err
}

// modelData loads the data that the flags name, or else a run's own data, split as it was then.
func (in *invocation) modelData(m *models.Model, eachRow bool) (*data.Set, error) {
	f := folder(in.Args().First())
	if in.IsSet("data") || !f.has(configFile) {
		source := in.source()
		source.Schema, source.Whole, source.NoChecksum = &m.Schema, in.String("split") != "valid" && !in.IsSet("valid"), eachRow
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
	sameFiles := !in.IsSet("valid") && !in.IsSet("test") && !in.IsSet("label")
	maps.DeleteFunc(values, func(key string, _ any) bool { return !slices.Contains(fileFlags(), key) })
	if err := in.apply(f.path(configFile), values); err != nil {
		return nil, err
	}
	source := in.source()
	source.Schema, source.Seed, source.Whole = &m.Schema, uint64(seed), eachRow && !in.IsSet("split")
	set, err := in.load(source)
	// Other rows would be split differently, and training rows would pass for held-out ones.
	if then := f.result().DataSHA256; err == nil && sameFiles && then != "" && then != set.SHA256 {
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
