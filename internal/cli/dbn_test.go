package cli_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/internal/conformance"
)

// pets writes rows whose two grey levels give away their class.
func pets(t *testing.T) {
	t.Chdir(t.TempDir())
	text := "id,Kind,left,<script>\n"
	for i := range 200 {
		text += fmt.Sprintf("row%d,%s,%d,%d\n", i, []string{"cat", "=dog"}[i%2], 200*(i%2)+i%50, 255-200*(i%2)-i%30)
	}
	write(t, "pets.csv", text)
}

const petRows = " --data pets.csv --ignore id --label kind --type probability --full-scale 255"

func TestAClassifierFromATableOfGreyLevels(t *testing.T) {
	pets(t)
	r := result(t, "train --model dbn --hidden 6,5 --epochs 20 --fine-lr 0.05 --fine-epochs 30 --out run"+petRows)
	if r["eval"] != nil || r["classification"].(map[string]any)["error"] != 0.0 || r["reconstruction"] == nil || fmt.Sprint(r["layers"]) != "[6 5]" {
		t.Errorf("%v", r)
	}
	succeed(t, "train --config run/config.toml --out again")
	if read(t, "again/model.safetensors") != read(t, "run/model.safetensors") {
		t.Error("the config file gave another model")
	}
	write(t, "new.csv", "<SCRIPT>;left\n250;3\n10;240\n")
	if got := succeed(t, "predict run/model.safetensors --data new.csv"); !strings.HasPrefix(got, "class,probability\ncat,") || !strings.Contains(got, "\n'=dog,") {
		t.Error(got)
	}
	if own := result(t, "predict run --split valid"); own["error"] != 0.0 || own["rows"] != 20.0 || len(own["classes"].([]any)) != 20 {
		t.Errorf("%v", own)
	}
	if features := succeed(t, "transform run --data new.csv"); !strings.HasPrefix(features, "h1,h2,h3,h4,h5\n") || strings.Count(features, "\n") != 3 {
		t.Error(features)
	}
	if again := result(t, "reconstruct run --split valid --out back.npy"); again["rmse"] != r["reconstruction"].(map[string]any)["rmse"] || len(read(t, "back.npy")) != 128+20*2*4 {
		t.Errorf("%v", again)
	}
	if status, _, stderr := run(context.Background(), "eval run"); status != 1 || !strings.Contains(stderr, "--binarize") {
		t.Errorf("a likelihood of grey levels: status %d, %s", status, stderr)
	}
	if bound := succeed(t, "eval run --binarize 127"); !strings.Contains(bound, "at most") || !strings.HasPrefix(succeed(t, "sample run --count 2"), "left,<script>\n") {
		t.Error(bound)
	}
}

func TestTuneSearchesADBN(t *testing.T) {
	pets(t)
	r := result(t, "tune --model dbn --layer orbm --range layers=1:3 --trials 6 --epochs 4 --fine-epochs 4"+petRows)
	if params := r["best"].(map[string]any)["params"].(map[string]any); r["objective"] != "class-error" || float64(len(r["layers"].([]any))) != params["layers"] || params["beta"] == nil {
		t.Errorf("%v", r)
	}
	write(t, "dbn.toml", "model = 'dbn'\nhidden = [3, 2]\nlabel = 'none'\nignore = ['id', 'kind']\nbinarize = 127\n")
	if r := result(t, "tune --config dbn.toml --data pets.csv --trials 2 --epochs 2"); r["objective"] != "valid-nll" || r["eval"].(map[string]any)["bound"] != true {
		t.Errorf("%v", r)
	}
}

func TestReportsStandAloneAndKeepTextAsText(t *testing.T) {
	pets(t)
	succeed(t, "tune --model irbm --trials 6 --epochs 4 --range optimizer=sgd:adaptive --out run"+petRows)
	page := read(t, "run/report.html")
	if strings.Contains(page, "<script>") || !strings.Contains(page, "&lt;script&gt;") || strings.Contains(page, `="http`) {
		t.Error(page)
	}
	for _, name := range []string{"means", "free-energy", "growth", "depths", "search", "parameter-4"} {
		if !strings.Contains(read(t, "run/report-figures/"+name+".svg"), "<svg") {
			t.Errorf("%s is no picture", name)
		}
	}
	conformance.Must(t, os.Remove("run/report.html"))
	if succeed(t, "report run"); read(t, "run/report.html") != page {
		t.Error("the report came out differently")
	}
	conformance.Must(t, os.Remove("pets.csv"))
	if succeed(t, "report run"); !strings.Contains(read(t, "run/report.html"), "no longer at hand") {
		t.Error("the report does not say that the data is gone")
	}
	succeed(t, "train --out digits --hidden 9"+quick)
	if page := read(t, "digits/report.html"); strings.Count(page, "data:image/png") != 3 {
		t.Error("a report on pictures lacks some")
	}
}

func TestAnExperimentIsResumedAndNeverMixed(t *testing.T) {
	t.Chdir(t.TempDir())
	const line = "reproduce adaptive-step --out x"
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	if status, _, stderr := run(ctx, line+" --runs 1 --epochs 3"); status != 130 || !strings.Contains(stderr, "--resume") {
		t.Fatalf("status %d: %s", status, stderr)
	}
	succeed(t, line+" --resume")
	first := read(t, "x/adaptive-step.jsonl")
	r := result(t, line+" --resume --runs 2")
	if all := read(t, "x/adaptive-step.jsonl"); !strings.HasPrefix(all, first) || strings.Count(all, "\n") != 24 || len(r["results"].([]any)) != 3 {
		t.Errorf("%v", r)
	}
	tables := read(t, "x/tables.csv")
	conformance.Must(t, os.Remove("x/tables.csv"))
	if succeed(t, "report x"); read(t, "x/tables.csv") != tables || !strings.Contains(read(t, "x/report.html"), "Fig. 4") {
		t.Error(tables)
	}
	for line, want := range map[string]string{
		line: "--force", line + " --resume --epochs 4": "epochs = 3", line + " --resume --seed 2": "seed = 1", line + " --force --agents 2": "does not apply",
		"reproduce infinite-rbm --out x --resume": "a run of harmonium reproduce adaptive-step", "reproduce": "an experiment", "reproduce all": "unknown experiment", "reproduce infinite-rbm --runs 0": "runs is 0",
	} {
		if status, _, stderr := run(context.Background(), line); status == 0 || !strings.Contains(stderr, want) {
			t.Errorf("%s: status %d, %s", line, status, stderr)
		}
	}
}
