package main

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
)

//go:embed peers.py
var peersScript string

// startPeers returns a function that times each peer once. There are none without a Python.
func startPeers(python string, w work) (round func() map[string]float64, stop func()) {
	if python == "" {
		return func() map[string]float64 { return map[string]float64{} }, func() {}
	}
	cmd := exec.Command(python, "-c", peersScript, string(must(json.Marshal(w))))
	cmd.Stderr = os.Stderr
	requests, answers := must(cmd.StdinPipe()), json.NewDecoder(must(cmd.StdoutPipe()))
	check(cmd.Start())
	round = func() (times map[string]float64) {
		must(fmt.Fprintln(requests))
		check(answers.Decode(&times))
		return times
	}
	return round, func() { check(cmp.Or(requests.Close(), cmd.Wait())) }
}

// comparison returns the peers' cells of a row.
func comparison(times map[string]float64) string {
	best := map[string]float64{}
	for name, t := range times {
		if family, _, _ := strings.Cut(name, "-"); name != ours && name != paired {
			best[family] = min(cmp.Or(best[family], t), t)
		}
	}
	if len(best) == 0 {
		return " | | |"
	}
	ratio := slices.Min(slices.Collect(maps.Values(best))) / times[ours]
	return fmt.Sprintf("%s | %s | %s | %.1f×", figure(best["jax"]), figure(best["torch"]), figure(cmp.Or(best["sklearn"], best["pandas"])), ratio)
}
