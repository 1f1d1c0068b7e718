package cli_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"image/png"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/internal/cli"
	"github.com/harmonium/harmonium/internal/conformance"
)

func run(ctx context.Context, line string) (status int, stdout, stderr string) {
	var out, errs bytes.Buffer
	status = cli.Run(ctx, strings.Fields(line), strings.NewReader("0,1,1\n1,0,0\n1,1,0\n"), &out, &errs)
	return status, out.String(), errs.String()
}

func succeed(t *testing.T, line string) string {
	t.Helper()
	status, stdout, stderr := run(context.Background(), line)
	if status != 0 {
		t.Fatalf("%s: status %d: %s", line, status, stderr)
	}
	return stdout
}

func result(t *testing.T, line string) (fields map[string]any) {
	t.Helper()
	conformance.Must(t, json.Unmarshal([]byte(succeed(t, line+" --json")), &fields))
	return fields
}

func write(t *testing.T, name, content string) {
	conformance.Must(t, os.WriteFile(name, []byte(content), 0o600))
}

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	conformance.Must(t, err)
	return string(content)
}

// workspace moves to a new folder with rows.csv, whose columns a to d are noisy copies of one bit.
func workspace(t *testing.T) {
	t.Chdir(t.TempDir())
	r, text := rand.New(rand.NewPCG(1, 1)), "id,a,b,c,d\n"
	for i := range 300 {
		text += fmt.Sprint("row", i)
		for range 4 {
			text += fmt.Sprint(",", (i+r.IntN(20)/19)%2)
		}
		text += "\n"
	}
	write(t, "rows.csv", text)
}

const (
	rows  = " --data rows.csv --ignore id"
	quick = " --data mnist-sample --epochs 1 --k 2 --eval-steps 16 --eval-chains 40"
)

func files(t *testing.T) map[string]string {
	all := map[string]string{}
	conformance.Must(t, filepath.WalkDir(".", func(path string, d fs.DirEntry, err error) error {
		if all[path] = ""; err == nil && !d.IsDir() {
			all[path] = read(t, path)
		}
		return err
	}))
	return all
}

func TestTrainEvalAndSample(t *testing.T) {
	workspace(t)
	trained := result(t, "train --lr 0.3"+rows)
	score := trained["eval"].(map[string]any)
	if score["nll"].(float64) > score["baseline_nll"].(float64)-0.8 || score["method"] != "exact" || score["rows"] != 30.0 {
		t.Errorf("%v", trained)
	}
	var stored map[string]any
	conformance.Must(t, json.Unmarshal([]byte(read(t, "runs/train-1/result.json")), &stored))
	if !reflect.DeepEqual(stored, trained) || strings.Count(read(t, "runs/train-1/log.jsonl"), "\n") != 1000 {
		t.Errorf("stored %v", stored)
	}

	// A run knows its data and its split, also from another folder and under another seed.
	t.Chdir("runs")
	if again := result(t, "eval --seed 5 train-1"); again["nll"] != score["nll"] {
		t.Errorf("eval gave %v, and train %v", again, score)
	}
	whole := result(t, "eval train-1/model.safetensors --data ../rows.csv --method ais --chains 50 --steps 300")
	for _, key := range []string{"nll", "nll_stderr", "baseline_nll", "ln_z", "ln_z_low", "ln_z_high", "ln_z_reverse", "ess", "reliable"} {
		if whole[key] == nil || whole["rows"] != 300.0 || whole["steps"] != 300.0 {
			t.Fatalf("%s in %v", key, whole)
		}
	}
	if one := result(t, "eval train-1 --method ais --steps 9 --reverse false"); one["ln_z_reverse"] != nil || one["reliable"] != false {
		t.Errorf("%v", one)
	}

	if lines := strings.Split(succeed(t, "sample train-1 --count 7"), "\n"); len(lines) != 9 || lines[0] != "a,b,c,d" {
		t.Errorf("%q", lines)
	}
	succeed(t, "sample train-1 --count 500 --out drawn.npy")
	if own := result(t, "eval train-1 --data drawn.npy"); own["rows"] != 500.0 || own["nll"].(float64) > 2 {
		t.Errorf("its own samples score %v", own)
	}

	write(t, "../rows.csv", read(t, "../rows.csv")+"late,1,1,1,1\n")
	if status, _, stderr := run(context.Background(), "eval train-1"); status != 1 || !strings.Contains(stderr, "has changed") {
		t.Errorf("on changed data: status %d, %s", status, stderr)
	}
}

func TestImagesAndStandardInput(t *testing.T) {
	workspace(t)
	succeed(t, "train --out digits --hidden 9"+quick)
	succeed(t, "sample digits --count 4 --steps 5 --out grid.png")
	if picture, err := png.Decode(strings.NewReader(read(t, "grid.png"))); err != nil || picture.Bounds().Dx() < 56 {
		t.Errorf("%v, %v", picture, err)
	}
	if r := result(t, "train --data - --valid none --epochs 2 --device reference"); r["eval"] != nil || r["device"] != "reference" {
		t.Errorf("%v", r)
	}
}

func TestThreadsAndRepeatsChangeNoByte(t *testing.T) {
	workspace(t)
	for _, model := range []string{"rbm", "orbm", "irbm"} {
		for command, names := range map[string][]string{
			"train --hidden 150": {"model.safetensors", "log.jsonl"},
			"tune --hidden 100 --agents 3 --trials 5 --ais-steps 16": {"model.safetensors", "trials.jsonl"},
		} {
			name := strings.Fields(command)[0]
			first := fmt.Sprint(name, model, 1)
			for _, threads := range []int{1, 2, 5} {
				out, line := fmt.Sprint(name, model, threads), command+quick+" --model "+model
				if threads == 5 {
					line = name + " --config " + first + "/config.toml"
				}
				succeed(t, fmt.Sprintf("%s --threads %d --out %s", line, threads, out))
				for _, file := range append(names, "config.toml") {
					if read(t, out+"/"+file) != read(t, first+"/"+file) {
						t.Errorf("%s/%s differs from that of one thread", out, file)
					}
				}
			}
		}
	}
}

func TestTuneFixesWhatIsGivenAndSearchesTheRest(t *testing.T) {
	workspace(t)
	write(t, "tune.toml", "\ufeffmodel = 'oRBM'\r\nl1 = 0.5\r\ntrials = 50\r\nrange = ['lr=0.1:0.2', 'momentum=0:0.5']\r\nepochs = 1e1\r\n")
	r := result(t, "tune --config tune.toml --lr 0.3 --l1 0 --agents 2 --iterations 2 --screen 0 --finalists 0 --out t"+rows)
	params := r["best"].(map[string]any)["params"].(map[string]any)
	if len(params) != 3 || params["momentum"] == nil || params["hidden"] == nil || params["beta"] == nil || r["trials"] != 6.0 || r["updates"] != 300.0 {
		t.Errorf("%v", r)
	}
	if config := read(t, "t/config.toml"); !strings.Contains(config, "lr = 0.3\n") || !strings.Contains(config, "l1 = 0.0\n") {
		t.Error(config)
	}
	if text := succeed(t, "tune --preset paper --trials 2 --epochs 2"+rows); !strings.Contains(text, "train-nll") || !strings.Contains(text, "Baseline") {
		t.Error(text)
	}
}

func TestTrainChoosesItsSettingsAndItsConfigRepeatsThem(t *testing.T) {
	workspace(t)
	status, stdout, stderr := run(context.Background(), "train --out chosen"+rows)
	if status != 0 || !strings.Contains(stdout, "Settings  ") || !strings.Contains(stderr, "pilot 5: l1=") || strings.Count(read(t, "chosen/log.jsonl"), "valid_nll") != 4 {
		t.Fatalf("status %d: %s%s", status, stderr, stdout)
	}
	if _, _, stderr := run(context.Background(), "train --config chosen/config.toml --out again"); strings.Contains(stderr, "pilot") || read(t, "again/model.safetensors") != read(t, "chosen/model.safetensors") {
		t.Errorf("the repeat differs: %s", stderr)
	}
	if given := result(t, "train --lr 0.25 --rule pt"+rows)["settings"].(map[string]any); given["lr"] != 0.25 || given["k"] != 1.0 {
		t.Errorf("%v", given)
	}
}

func TestTuneSearchesWords(t *testing.T) {
	workspace(t)
	r := result(t, "tune --range optimizer=adam:adagrad --range center=false:true --trials 12 --epochs 10 --out words"+rows)
	best := r["best"].(map[string]any)["params"].(map[string]any)
	if used := r["settings"].(map[string]any); used["optimizer"] != best["optimizer"] || fmt.Sprint(used["center"]) != best["center"] || len(r["finalists"].([]any)) != 3 {
		t.Errorf("%v", r)
	}
	succeed(t, "tune --config words/config.toml --out again")
	if trials := read(t, "words/trials.jsonl"); trials != read(t, "again/trials.jsonl") || strings.Count(trials, `"pruned"`) != 8 || !strings.Contains(trials, `"optimizer":"adam"`) {
		t.Error(trials)
	}
}

func TestBadInputGetsOneErrorAndChangesNothing(t *testing.T) {
	workspace(t)
	succeed(t, "train --epochs 1 --out run"+rows)
	write(t, "grey.csv", "0,1\n1,1\n0,128\n")
	write(t, "ragged.csv", "0,1,1\n1,1,0\n0,1\n")
	write(t, "narrow.csv", "0,1,1\n1,1,0\n")
	write(t, "key.toml", "epoch = 3\n")
	write(t, "value.toml", "epochs = 'many'\n")
	write(t, "syntax.toml", "k = 1\nmodel = rbm\n")
	write(t, "cut.safetensors", read(t, "run/model.safetensors")[:500])
	before := files(t)
	const force = " --out run --force"
	for _, c := range []struct {
		line   string
		status int
		want   string
	}{
		{"train --data grey.csv" + force, 1, "--binarize"},
		{"train --data ragged.csv" + force, 1, "line 3"},
		{"train --data absent.csv" + force, 1, "absent.csv"},
		{"train --out run" + rows, 1, "--force"},
		{"train" + force, 2, "--data"},
		{"train --model irbm --beta 1" + rows + force, 2, "beta > 1"},
		{"tune --beta 0.5" + rows + force, 2, "beta > 1"},
		{"train --model dbm" + rows, 2, "unknown model"},
		{"train --epoch 3" + rows + force, 2, `"epochs"`},
		{"train --epochs many" + rows, 2, "many"},
		{"train --batch 0" + rows, 2, "batch is 0"},
		{"train --hidden 2000000000" + rows, 2, "hidden is"},
		{"train --binarize" + rows, 2, "needs a value"},
		{"train --device cuda" + rows, 1, "make cuda"},
		{"train rows.csv", 2, "--data"},
		{"train --config key.toml" + rows + force, 2, `key.toml: unknown key "epoch"`},
		{"train --config value.toml" + rows, 2, "epochs cannot be"},
		{"train --config syntax.toml" + rows, 2, "line 2"},
		{"tune --range lr=1" + rows, 2, "NAME=LOW:HIGH"},
		{"tune --range lr=0.5:0.1" + rows, 2, "lr"},
		{"tune --range lr=0.1:0.5 --lr 0.2" + rows, 2, "both"},
		{"tune --range lr=0.1:0.2:0.3" + rows, 2, "NAME=LOW:HIGH"},
		{"tune --range rule=cd:gibbs" + rows, 2, "unknown rule"},
		{"train --rule pt --temperatures 1" + rows, 2, "temperatures is 1"},
		{"train --average 2" + rows, 2, "average is 2"},
		{"train --hidden 5,5" + rows, 2, "--model dbn"},
		{"train --model dbn --hidden 5,many" + rows, 2, "500,500,2000"},
		{"train --model dbn --layer dbn" + rows, 2, "cannot be a DBN"},
		{"train --model dbn --eval-every 1" + rows, 2, "eval-every"},
		{"train --label kind" + rows, 1, "no such file or column"},
		{"tune --objective class-error" + rows, 2, "labels"},
		{"predict run", 1, "no classifier"},
		{"transform run --out run/model.safetensors", 2, ".csv"},
		{"report rows.csv", 1, "not a run folder"},
		{"tune --valid none" + rows, 2, "validation rows"},
		{"eval", 2, "model file"},
		{"eval run --data narrow.csv", 1, "3"},
		{"eval run --split test", 1, "no test rows"},
		{"eval run --steps 0", 2, "--steps"},
		{"eval cut.safetensors" + rows, 1, "cut short"},
		{"sample run --out run/model.safetensors", 2, ".csv"},
		{"sample run --out absent/rows.csv", 1, "absent"},
		{"graph --stage all", 2, "unknown stage"},
		{"trian", 2, "unknown command"},
		{"--seed 1 train", 2, "after the command"},
	} {
		status, stdout, stderr := run(context.Background(), c.line)
		lines := strings.Split(strings.TrimSpace(stderr), "\n")
		if last := lines[len(lines)-1]; status != c.status || stdout != "" || strings.Count(stderr, "harmonium: ") != 1 || !strings.Contains(last, c.want) {
			t.Errorf("%s: status %d, output %q, error %q; want %d and %q", c.line, status, stdout, stderr, c.status, c.want)
		}
	}
	if !reflect.DeepEqual(files(t), before) {
		t.Error("files were changed")
	}
}

func TestForceKeepsTheOldRunUntilTheNewOneIsWhole(t *testing.T) {
	workspace(t)
	succeed(t, "tune --trials 1 --epochs 1 --out run"+rows)
	write(t, "run/notes.txt", "mine")
	succeed(t, "train --epochs 1 --out run --force"+rows)
	after := files(t)
	if _, stale := after[filepath.Join("run", "trials.jsonl")]; stale || after[filepath.Join("run", "report-figures", "search.svg")] != "" || read(t, "run/notes.txt") != "mine" {
		t.Errorf("%d files, stale trials: %t", len(after), stale)
	}
	model := read(t, "run/model.safetensors")
	status, _, stderr := run(context.Background(), "train --lr 1e6 --l2 1 --out run --force"+rows)
	if _, err := os.Stat("run/model.safetensors"); status != 1 || err == nil || read(t, "run/replaced-1/model.safetensors") != model {
		t.Errorf("status %d: %s", status, stderr)
	}
}

// interrupter cancels a context when the program announces the training.
type interrupter struct{ cancel func() }

func (i interrupter) Write(line []byte) (int, error) {
	if bytes.HasPrefix(line, []byte("training")) {
		i.cancel()
	}
	return len(line), nil
}

func TestAnInterruptSavesTheModel(t *testing.T) {
	workspace(t)
	ctx, cancel := context.WithCancel(context.Background())
	if status := cli.Run(ctx, strings.Fields("train --out run"+rows), nil, new(bytes.Buffer), interrupter{cancel}); status != 130 {
		t.Errorf("status %d", status)
	}
	succeed(t, "eval run")
}

func TestGraphAndHelp(t *testing.T) {
	for _, model := range []string{"rbm", "orbm", "irbm"} {
		for _, stage := range []string{"free-energy", "gibbs", "train", "ais"} {
			line := "graph --model " + model + " --stage " + stage
			if dot := succeed(t, line); !strings.HasPrefix(dot, "digraph") || !strings.Contains(dot, `"W\n784×500"`) {
				t.Errorf("%s: %s", line, dot)
			}
			if plan := succeed(t, line+" --format plan --columns 9"); !strings.Contains(plan, "product(") || !strings.Contains(plan, "64×9") {
				t.Errorf("%s: %s", line, plan)
			}
			if source := succeed(t, line+" --format cuda"); !strings.Contains(source, "__global__") || !strings.Contains(source, "grid of 64") {
				t.Errorf("%s: %s", line, source)
			}
		}
	}
	for _, command := range []string{"tune", "train", "eval", "sample", "transform", "reconstruct", "score", "impute", "predict", "graph", "reproduce", "report", "worker"} {
		if help := succeed(t, command+" x --help"); !strings.Contains(help, "  harmonium "+command+" ") {
			t.Errorf("no example in %s", help)
		}
	}
}
