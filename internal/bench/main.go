// Command bench times the product at many kinds of work, and with -python sets the peers' times beside them.
package main

import (
	"cmp"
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

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/cpu"
	"github.com/harmonium/harmonium/graph/device"
)

//go:embed peers.py
var peersScript string

// Like the peers, each row is timed a few times, and the best counts.
const repeats = 3

func main() {
	var b bench
	flag.StringVar(&b.digits, "data", "mnist-sample", "the digits: a file or a named set")
	flag.StringVar(&b.program, "program", "", "the harmonium binary, for the rows that time a command")
	flag.IntVar(&b.chains, "chains", 256, "chains in AIS and sampling")
	python := flag.String("python", "", "a Python with JAX, PyTorch, scikit-learn and pandas")
	only := flag.String("only", "", "a regular expression for the rows to run")
	profile := flag.String("profile", "", "a file for a CPU profile")
	where := flag.String("device", "cpu", "cpu or cuda")
	flag.Parse()
	if *profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}
	b.folder = must(os.MkdirTemp("", "bench"))
	defer os.RemoveAll(b.folder)

	fmt.Printf("%s on %s, in µs\n\n", b.digits, must(device.Open(*where, 0)).Name())
	fmt.Println("| Work | Harmonium | JAX | PyTorch | Other | Ratio |\n|---|--:|--:|--:|--:|--:|")
	for _, w := range b.table() {
		w.Device = *where
		backend := w.backend()
		if !must(regexp.MatchString(*only, w.Name)) || backend == nil || w.command && b.program == "" {
			continue
		}
		job, times := b.prepare(&w, backend), make([]float64, repeats)
		for i := range times {
			times[i] = job()
		}
		fmt.Printf("| %s | %s | %s |\n", w.Name, figure(slices.Min(times)), w.compare(*python, slices.Min(times)))
	}
}

// backend returns nil if the row does not apply to this machine.
func (w work) backend() graph.Backend {
	if !w.AVX2 {
		return must(device.Open(w.Device, w.Threads))
	}
	if all := cpu.All(w.Threads); w.Device == "cpu" && all[0].Name() == "cpu/avx512" {
		return all[1]
	}
	return nil
}

// compare runs the peers, and returns the rest of the row.
func (w work) compare(python string, ours float64) string {
	times := map[string]float64{}
	if python != "" {
		cmd := exec.Command(python, "-", string(must(json.Marshal(w))))
		cmd.Stdin, cmd.Stderr = strings.NewReader(peersScript), os.Stderr
		check(json.Unmarshal(must(cmd.Output()), &times))
	}
	if len(times) == 0 {
		return " | | |"
	}
	best := map[string]float64{}
	for name, t := range times {
		family, _, _ := strings.Cut(name, "-")
		best[family] = min(cmp.Or(best[family], t), t)
	}
	ratio := slices.Min(slices.Collect(maps.Values(times))) / ours
	return fmt.Sprintf("%s | %s | %s | %.1f×", figure(best["jax"]), figure(best["torch"]), figure(cmp.Or(best["sklearn"], best["pandas"])), ratio)
}

func figure(microseconds float64) string {
	switch {
	case microseconds == 0:
		return ""
	case microseconds < 100:
		return fmt.Sprintf("%.1f", microseconds)
	}
	return fmt.Sprintf("%.0f", microseconds)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
