// Command bench times the product at many kinds of work, and with -python sets the peers' times beside them.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime/pprof"
	"slices"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/cpu"
	"github.com/harmonium/harmonium/graph/device"
)

// The product and the peers take turns, so that a machine whose speed drifts treats them alike.
const repeats = 5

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
	gains := ""
	for _, w := range b.table() {
		w.Device = *where
		if !must(regexp.MatchString(*only, w.Name)) || w.backend() == nil || w.command && b.program == "" {
			continue
		}
		t := b.measure(w, *python)
		fmt.Printf("| %s | %s | %s |\n", w.Name, figure(t[ours]), comparison(t))
		if t[paired] > 0 {
			gains += fmt.Sprintf("\n%s: two threads are %.2f× as fast.", w.Name, t[ours]/t[paired])
		}
	}
	fmt.Println(gains)
}

// The names of our times, beside those of the peers.
const ours, paired = "harmonium", "harmonium on two threads"

// measure returns median times. Work for one thread is also timed on two.
func (b bench) measure(w work, python string) map[string]float64 {
	jobs := map[string]func() float64{ours: b.prepare(&w, w.backend())}
	if two := w; w.Threads == 1 {
		two.Threads = 2
		jobs[paired] = b.prepare(&two, two.backend())
	}
	peers, stop := startPeers(python, w)
	defer stop()
	times := map[string][]float64{}
	for range repeats {
		round := peers()
		for name, job := range jobs {
			round[name] = job()
		}
		for name, t := range round {
			times[name] = append(times[name], t)
		}
	}
	medians := map[string]float64{}
	for name, all := range times {
		medians[name] = slices.Sorted(slices.Values(all))[repeats/2]
	}
	return medians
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
