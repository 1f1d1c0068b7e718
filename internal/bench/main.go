// Command bench times training and AIS, and with -python sets the peers' times beside them.
package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/device"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/likelihood"
	"github.com/harmonium/harmonium/models/train"
	"github.com/harmonium/harmonium/optim"
)

//go:embed peers.py
var peersScript string

// Like the peers, each job is timed a few times, and the best counts.
const repeats = 3

type bench struct {
	backend                        graph.Backend
	set                            *data.Set
	hidden, updates, chains, steps int
}

// job is one row of the table. run returns how many updates or steps it made.
type job struct {
	name  string
	peers string // the arguments that make the peers do the same, if they can
	run   func() (int, error)
}

func main() {
	name := flag.String("data", "mnist-sample", "a file or a named set")
	python := flag.String("python", "", "a Python with JAX, PyTorch and scikit-learn")
	only := flag.String("only", "", "a regular expression for the rows to run")
	profile := flag.String("profile", "", "a file for a CPU profile")
	threads := flag.Int("threads", 0, "threads, or 0 for every core")
	hidden := flag.Int("hidden", 500, "hidden units")
	updates := flag.Int("updates", 1500, "updates in a training, rounded up to whole epochs")
	chains := flag.Int("chains", 256, "AIS chains")
	steps := flag.Int("steps", 1000, "AIS steps")
	where := flag.String("device", "cpu", "cpu or cuda")
	flag.Parse()
	set := must(data.Load(context.Background(), data.Source{Data: *name}))
	b := bench{must(device.Open(*where, *threads)), set, *hidden, *updates, *chains, *steps}
	if *profile != "" {
		must(0, pprof.StartCPUProfile(must(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}

	fmt.Printf("%s, %d×%d, %s; µs per update or step\n\n", *name, set.Train.Columns(), b.hidden, b.backend.Name())
	fmt.Println("| Work | harmonium | Peers | Ratio to the fastest |\n|---|---|---|---|")
	for _, j := range b.jobs() {
		if !must(regexp.MatchString(*only, j.name)) {
			continue
		}
		ours, peers := j.time(), " | "
		if *python != "" && j.peers != "" {
			peers = b.compare(*python, j, ours)
		}
		fmt.Printf("| %s | %.1f | %s |\n", j.name, ours, peers)
	}
}

func (b bench) jobs() []job {
	var trained *models.Model
	anneal := func(kind models.Kind) func() (int, error) {
		return func() (int, error) {
			if trained == nil || trained.Kind != kind { // this falls into the first, slowest timing
				trained = b.fit(b.config(kind, 10)).Model
			}
			_, err := likelihood.Evaluate(context.Background(), b.backend, trained, b.set.Train.Select([]int{0}),
				likelihood.Options{Method: likelihood.AIS, Chains: b.chains, Steps: b.steps, ForwardOnly: true})
			return b.steps, err
		}
	}
	fit := func(c train.Config) func() (int, error) {
		return func() (int, error) { return b.fit(c).Updates, nil }
	}
	plain := func(kind models.Kind, k int) train.Config {
		c := b.config(kind, k)
		c.Center, c.Average, c.Config = false, 0, optim.Config{Optimizer: optim.SGD, Rate: 0.05, Schedule: optim.Constant}
		return c
	}
	adagrad := b.config(models.RBM, 10)
	adagrad.Optimizer, adagrad.Rate = optim.Adagrad, 0.01
	return []job{
		{"RBM, PCD-10", "train --k 10", fit(plain(models.RBM, 10))},
		{"oRBM, PCD-10", "train --k 10 --model orbm", fit(plain(models.ORBM, 10))},
		{"RBM, PCD-1", "train --k 1", fit(plain(models.RBM, 1))},
		{"oRBM, PCD-1", "train --k 1 --model orbm", fit(plain(models.ORBM, 1))},
		{"RBM, AIS", fmt.Sprint("ais --batch ", b.chains), anneal(models.RBM)},
		{"oRBM, AIS", fmt.Sprint("ais --model orbm --batch ", b.chains), anneal(models.ORBM)},
		{"RBM, PCD-10, centred with L1", "", fit(b.config(models.RBM, 10))},
		{"RBM, PCD-10, centred ADAGRAD with L1", "", fit(adagrad)},
		{"iRBM, PCD-10, centred with L1", "", fit(b.config(models.IRBM, 10))},
	}
}

func (b bench) config(kind models.Kind, k int) train.Config {
	c := train.Defaults(kind, b.set.Train.Rows(), b.set.Train.Columns())
	c.Hidden, c.MaxHidden, c.K, c.Epochs = b.hidden, b.hidden, k, c.EpochsFor(b.updates, b.set.Train.Rows())
	return c
}

func (b bench) fit(c train.Config) train.Result {
	return must(train.Fit(context.Background(), b.backend, b.set, c, train.Observer{}))
}

// time returns microseconds per update or step, with compiling and all else that the call does.
func (j job) time() float64 {
	times := make([]float64, repeats)
	for i := range times {
		start := time.Now()
		n := must(j.run())
		times[i] = float64(time.Since(start).Microseconds()) / float64(n)
	}
	return slices.Min(times)
}

// compare runs the peers, and returns the last two cells of the row.
func (b bench) compare(python string, j job, ours float64) string {
	where, _, _ := strings.Cut(b.backend.Name(), "/")
	args := fmt.Sprintf("- %s --visible %d --hidden %d --device %s", j.peers, b.set.Train.Columns(), b.hidden, where)
	cmd := exec.Command(python, strings.Fields(args)...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(peersScript), os.Stderr
	var times map[string]float64
	must(0, json.Unmarshal(must(cmd.Output()), &times))
	if len(times) == 0 {
		return "none ran | "
	}
	var cells []string
	for _, name := range slices.Sorted(maps.Keys(times)) {
		cells = append(cells, fmt.Sprintf("%s %.0f", name, times[name]))
	}
	return fmt.Sprintf("%s | %.1f×", strings.Join(cells, ", "), slices.Min(slices.Collect(maps.Values(times)))/ours)
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
