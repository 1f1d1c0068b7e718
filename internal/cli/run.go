package cli

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/infer"
	"github.com/harmonium/harmonium/models/likelihood"
	"github.com/harmonium/harmonium/models/train"
)

const runGroup group = "Run"

func folderFlags() []cli.Flag {
	return []cli.Flag{
		runGroup.choice("out", "a new one under runs/", "the run's `FOLDER`"),
		runGroup.toggle("force", false, "replace the run in that folder"),
		runGroup.toggle("resume", false, "go on with the run in that folder; more --trials of tune, or --runs of reproduce, extend it"),
	}
}

func runFlags() []cli.Flag {
	return append(folderFlags(),
		runGroup.whole("eval-chains", fmt.Sprint(likelihood.DefaultChains), "`N` AIS chains for the final score"),
		runGroup.whole("eval-steps", defaultSteps(), "`N` AIS steps for the final score"),
	)
}

// run is what train and tune have in common.
type run struct {
	*invocation
	backend graph.Backend
	set     *data.Set
	scoring likelihood.Options
}

func (in *invocation) prepareRun() (*run, error) {
	if err := cmp.Or(in.checkMachines(), in.resume()); err != nil {
		return nil, err
	}
	b, err := in.backend()
	r := &run{invocation: in, backend: b, scoring: likelihood.Options{Chains: likelihood.DefaultChains}}
	in.override(r.scoringSettings())
	if err := cmp.Or(err, in.positive("eval-chains", "eval-steps"), usage(r.scoring.Validate())); err != nil {
		return nil, err
	}
	r.set, err = in.load(in.source())
	return r, err
}

func (r *run) scoringSettings() map[string]any {
	return map[string]any{"eval-chains": &r.scoring.Chains, "eval-steps": &r.scoring.Steps}
}

// settings returns all that is needed to repeat the run from any working folder.
func (r *run) settings(groups ...map[string]any) map[string]any {
	all := r.scoringSettings()
	if r.scoring.Steps == 0 {
		delete(all, "eval-steps")
	}
	for _, g := range groups {
		maps.Copy(all, g)
	}
	all["model"], all["seed"], all["device"] = r.kind(), r.Int64("seed"), r.String("device")
	for _, name := range []string{"data", "valid", "test", "label", "id", "binarize", "full-scale", "type", "ignore"} {
		switch {
		case !r.IsSet(name):
		case name == "type" || name == "ignore":
			all[name] = r.StringSlice(name)
		case slices.Contains(fileFlags(), name):
			all[name] = absolute(r.String(name))
		default:
			all[name] = r.Value(name)
		}
	}
	return all
}

// fileFlags can name the files that a run's checksum covers.
func fileFlags() []string { return []string{"data", "valid", "test", "label"} }

func isFile(value string) bool {
	info, err := os.Stat(value)
	return err == nil && !info.IsDir() && !slices.Contains(append(data.Names(), "-", "none"), value)
}

// absolute leaves a value that names no file as it is.
func absolute(value string) string {
	if path, err := filepath.Abs(value); err == nil && isFile(value) {
		return path
	}
	return value
}

func (r *run) inFolder(settings map[string]any, work func(folder) error) error {
	return r.invocation.inFolder(settings, r.backend.Name(), r.set.SHA256, func(f folder) error {
		r.announce(f)
		return work(f)
	})
}

// announce says what the run works on.
func (r *run) announce(f folder) {
	var parts []string
	for _, name := range splitNames() {
		if rows := splitOf(r.set, name); rows != nil {
			parts = append(parts, fmt.Sprintf("%d %s", rows.Rows(), name))
		}
	}
	r.note("%s rows of %d columns; on %s; writing to %s", strings.Join(parts, ", "), r.set.Schema.Columns, r.backend.Name(), f)
}

// fit trains a model, stores it, and scores it on a split if the data has that.
func (r *run) fit(f folder, c train.Config, split string) (trained, error) {
	result := trained{provenance: newProvenance(r.backend, r.set), Out: string(f), Model: c.Model, Settings: r.inEffect(c)}
	r.note("training the %s: %s", c.Model, describe(result.Settings))
	err := f.observer(c, func(o train.Observer) (err error) {
		bar := r.progress("training")
		defer bar.close()
		o.Advance = bar.advance
		result.Training, err = train.Fit(r.Context.Context, r.backend, r.set, c, o)
		return err
	})
	s := result.Training.Stack
	if s == nil || err != nil && f.has(resultFile) { // an unfinished model never replaces a finished one
		return result, err
	}
	sum := sha256.New()
	if failure := cmp.Or(os.RemoveAll(f.path(resultFile)), f.write(modelFile, func(w io.Writer) error { return s.Write(io.MultiWriter(w, sum)) })); failure != nil {
		return result, failure
	}
	result.ModelSHA256 = hex.EncodeToString(sum.Sum(nil))
	for _, m := range s.Layers {
		result.Layers = append(result.Layers, m.Hidden())
	}
	if r.scoring.Seed = c.Seed; err == nil && splitOf(r.set, split) != nil {
		err = r.judge(&result, s, split)
	}
	if err != nil {
		r.note("the model after %d whole epochs is saved in %s", result.Training.Epoch, f)
	}
	return result, err
}

// judge scores a split in the ways that suit it and the model.
func (r *run) judge(result *trained, s *models.Stack, split string) (err error) {
	rows := splitOf(r.set, split)
	if s.Classifier != nil && rows.Labelled() {
		p, err := infer.Predict(r.Context.Context, r.backend, s.Classifier, rows)
		if err != nil {
			return err
		}
		result.Classification = &classification{scored{split, rows.Rows()}, p.ErrorRate(rows)}
	}
	if !rows.Grey() {
		result.Eval, err = r.evaluate(r.backend, s, r.set, split, r.scoring)
		return err
	}
	result.Reconstruction = &reconstruction{scored: scored{split, rows.Rows()}}
	result.Reconstruction.RMSE, err = infer.StackRMSE(r.Context.Context, r.backend, s, rows)
	return err
}

// finish stores and prints the result, and writes the report.
func (r *run) finish(f folder, result outcomeOf) error {
	if err := f.write(resultFile, func(w io.Writer) error { return writeJSON(w, result) }); err != nil {
		return err
	}
	return cmp.Or(r.print(result, result.String()+fmt.Sprintf("Saved in  %s\n", f)), r.writeRunReport(r.backend, f, result.Training.Stack, r.set))
}

// describe lists settings, or pointers to them, as name=value in the order of their names.
func describe[V any](settings map[string]V) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		value := reflect.Indirect(reflect.ValueOf(settings[name])).Interface()
		if f, ok := value.(float64); ok {
			value = fmt.Sprintf("%.5g", f)
		}
		parts = append(parts, fmt.Sprintf("%s=%v", name, value))
	}
	return strings.Join(parts, " ")
}
