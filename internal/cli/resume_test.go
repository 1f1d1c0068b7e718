package cli_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/harmonium/harmonium/internal/cli"
	"github.com/harmonium/harmonium/internal/conformance"
)

// TestMain lets the test binary stand in for the program.
func TestMain(m *testing.M) {
	if line := os.Getenv("HARMONIUM_TEST_LINE"); line != "" {
		os.Exit(cli.Run(context.Background(), strings.Fields(line), os.Stdin, os.Stdout, os.Stderr))
	}
	os.Exit(m.Run())
}

// spawn starts a process, and returns the function that kills it.
func spawn(t *testing.T, line string) (kill func()) {
	self, err := os.Executable()
	process := exec.Command(self)
	process.Env = append(os.Environ(), "HARMONIUM_TEST_LINE="+line)
	conformance.Must(t, errors.Join(err, process.Start()))
	kill = func() { _, _ = process.Process.Kill(), process.Wait() }
	t.Cleanup(kill)
	return kill
}

// await waits for a file to have so many lines.
func await(t *testing.T, name string, lines int) {
	t.Helper()
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(2 * time.Millisecond) {
		if text, err := os.ReadFile(name); err == nil && strings.Count(string(text), "\n") >= lines {
			return
		}
	}
	t.Fatalf("%s never had %d lines", name, lines)
}

func wantSame(t *testing.T, a, b string, names ...string) {
	t.Helper()
	for _, name := range append(names, "model.safetensors", "log.jsonl", "config.toml") {
		if read(t, a+"/"+name) != read(t, b+"/"+name) {
			t.Errorf("%s differs between %s and %s", name, a, b)
		}
	}
}

const search = "tune" + rows + " --agents 3 --search-epochs 200 --epochs 20 --screen 0"

func TestASearchThatIsKilledOrExtendedEndsAsAnUnbrokenOne(t *testing.T) {
	workspace(t)
	want := result(t, search+" --trials 6 --out whole")
	kill := spawn(t, search+" --trials 6 --out killed --threads 1")
	await(t, "killed/trials.jsonl", 2)
	kill()
	if got := result(t, "tune --resume --out killed"); got["updates"] != want["updates"] || strings.Count(read(t, "killed/jobs.jsonl"), "\n") != 9 {
		t.Errorf("resumed as %v, want %v", got, want)
	}
	wantSame(t, "whole", "killed", "trials.jsonl")
	succeed(t, search+" --trials 4 --out longer")
	succeed(t, "tune --resume --out longer --iterations 1")
	wantSame(t, "whole", "longer", "trials.jsonl")

	before := files(t)
	if again := result(t, "tune --config whole/config.toml --resume --out whole"); fmt.Sprint(again) != fmt.Sprint(want) {
		t.Errorf("a finished run gave %v", again)
	}
	fails(t, "tune --resume --out whole --method bat", 2, "method = pso, not bat")
	fails(t, "tune --resume --out whole --trials 5", 2, "only be extended")
	fails(t, "train --resume --out whole", 1, "a run of harmonium tune")
	if fmt.Sprint(files(t)) != fmt.Sprint(before) {
		t.Error("a refusal changed a file")
	}
	write(t, "rows.csv", read(t, "rows.csv")+"more,1,1,1,1\n")
	fails(t, "tune --resume --out whole", 1, "data has changed")
}

func TestAnInterruptedTrainingGoesOnUnlessItsFolderIsDamagedOrInUse(t *testing.T) {
	workspace(t)
	const line = "train" + rows + " --model irbm --epochs 3000 --k 1 --eval-every 100"
	succeed(t, line+" --out whole")
	ctx, cancel := context.WithCancel(t.Context())
	stopped := make(chan string)
	go func() { _, _, stderr := run(ctx, line+" --out run"); stopped <- stderr }()
	await(t, "run/log.jsonl", 150)
	if cancel(); !strings.Contains(<-stopped, "go on with: harmonium train --resume --out run") {
		t.Error("it does not say how to go on")
	}
	lock := flock.New("run/.lock")
	conformance.Must(t, lock.Lock())
	fails(t, "train --resume --out run", 1, "in use")
	fails(t, line+" --force --out run", 1, "in use")
	conformance.Must(t, lock.Close())
	damage := func(name, line string) {
		good := read(t, name)
		write(t, name, good[:len(good)-40]+string([]byte{good[len(good)-40] ^ 1})+good[len(good)-39:])
		fails(t, line, 1, name+" is damaged")
		write(t, name, good)
	}
	damage("run/checkpoint.bin", "train --resume --out run")
	damage("run/start.bin", "train --resume --out run")
	fails(t, "train --resume --out run --lr 0.01", 2, "lr = ")
	succeed(t, line+" --batch 64 --resume --out run")
	wantSame(t, "whole", "run")
	damage("run/model.safetensors", "eval run")
}

func TestAFailedWriteLeavesTheLastCheckpoint(t *testing.T) {
	workspace(t)
	const line = "train" + rows + " --epochs 1000000 --out run --resume"
	interrupt := func() (int, string) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_ = os.Remove("run/log.jsonl")
		go func() { await(t, "run/log.jsonl", 1); cancel() }()
		status, _, stderr := run(ctx, line)
		return status, stderr
	}
	interrupt()
	good := read(t, "run/checkpoint.bin")
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("there is no device that is always full")
	}
	conformance.Must(t, os.Symlink("/dev/full", "run/checkpoint.bin.partial"))
	if status, stderr := interrupt(); status != 1 || !strings.Contains(stderr, "no space left") || read(t, "run/checkpoint.bin") != good {
		t.Errorf("status %d, %s", status, stderr)
	}
}

func TestWorkersGiveTheLocalResultThoughTheCoordinatorIsKilled(t *testing.T) {
	workspace(t)
	t.Setenv("HARMONIUM_TOKEN", "")
	free, err := net.Listen("tcp", "127.0.0.1:0")
	conformance.Must(t, errors.Join(err, free.Close()))
	address := free.Addr().String()
	succeed(t, search+" --trials 9 --out local")
	kill := spawn(t, search+" --trials 9 --out spread --listen "+address)
	await(t, "spread/token", 1)
	secret := strings.TrimSpace(read(t, "spread/token"))
	write(t, "secret", secret)
	spawn(t, "worker --threads 1 --token-file secret --nats nats://"+address)
	await(t, "spread/trials.jsonl", 2)
	fails(t, "worker --nats nats://"+address, 1, "secret")
	kill()
	status, stdout, stderr := run(t.Context(), "tune --resume --out spread --listen "+address)
	wantSame(t, "local", "spread", "trials.jsonl")
	if conformance.Must(t, os.Remove("secret")); status != 0 || strings.Contains(fmt.Sprint(files(t), stdout, stderr), secret) {
		t.Errorf("status %d, or the secret was left behind: %s", status, stderr)
	}
}

func TestARunRemovesNoSecretButItsOwn(t *testing.T) {
	workspace(t)
	write(t, "token", "mine")
	if succeed(t, "train --epochs 1 --out ."+rows); read(t, "token") != "mine" {
		t.Error("the file was changed")
	}
}

func TestAnExperimentKeepsItsSearchesWhenItGetsMoreRuns(t *testing.T) {
	t.Chdir(t.TempDir())
	ctx, cancel := context.WithCancel(t.Context())
	go func() { await(t, "x/config.toml", 1); cancel() }()
	run(ctx, "reproduce infinite-rbm --data mnist-sample --iterations 3 --out x")
	fails(t, "reproduce infinite-rbm --resume --out x --iterations 4", 2, "iterations = 3")
	fails(t, "reproduce infinite-rbm --resume --out x --data mnist", 1, "data has changed")
	ctx, cancel = context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	run(ctx, "reproduce infinite-rbm --resume --out x --runs 3")
	if config := read(t, "x/config.toml"); !strings.Contains(config, "iterations = 3") || !strings.Contains(config, "runs = 3") {
		t.Error(config)
	}
}
