package cli_test

import (
	"math"
	"os"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/internal/conformance"
)

// The files in testdata are never made again: they stand for what users have stored.
func TestWhatFormatVersion1StoredStillOpens(t *testing.T) {
	folder := t.TempDir()
	conformance.Must(t, os.CopyFS(folder, os.DirFS("../../testdata/format-1")))
	t.Chdir(folder)
	then := result(t, "tune --resume --out search")["eval"].(map[string]any)["nll"].(float64)
	if now := result(t, "eval search --steps 200")["nll"].(float64); math.Abs(now-then) > 0.1 {
		t.Errorf("the search's NLL was %g, and is %g", then, now)
	}
	if succeed(t, "report search"); !strings.Contains(read(t, "search/report.html"), "Search") {
		t.Error("the report lacks the search")
	}

	if r := result(t, "train --resume --out stopped"); r["training"].(map[string]any)["epoch"] != 40.0 || strings.Count(read(t, "stopped/log.jsonl"), "\n") != 40 {
		t.Errorf("%v", r)
	}

	if scores := table(t, "score mixed.safetensors --data people.csv"); math.Abs(number(t, scores[1][1])+5.38306) > 1e-3 {
		t.Errorf("%q", scores[:2])
	}
	if classes := table(t, "predict classifier.safetensors --data people.csv"); classes[2][1] != "New York" || math.Abs(number(t, classes[2][2])-0.57236) > 1e-3 {
		t.Errorf("%q", classes[:3])
	}
}
