package cpu_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/cpu"
	"github.com/harmonium/harmonium/internal/conformance"
)

func TestEveryInstructionSetAgreesWithTheReference(t *testing.T) {
	var backends []graph.Backend
	for _, b := range cpu.All(2) {
		t.Log(b.Name())
		backends = append(backends, b)
	}
	conformance.Run(t, backends...)
}

func TestThreadsChangeNoBit(t *testing.T) {
	size := conformance.Size{Rows: 150, Cols: 333, Units: 211}
	for _, c := range conformance.Cases() {
		want := c.States(t, cpu.New(1), size)
		for _, threads := range []int{2, 5} {
			t.Run(fmt.Sprint(c.Name, threads), func(t *testing.T) {
				if !reflect.DeepEqual(c.States(t, cpu.New(threads), size), want) {
					t.Error("the states differ from those of one thread")
				}
			})
		}
	}
}

// Random expressions find what the fixed cases do not: mistakes in fusing, scheduling and reusing memory.
func TestRandomProgramsAgreeWithTheReference(t *testing.T) {
	for seed := range uint64(300) {
		c := conformance.Random(seed)
		r := rand.New(rand.NewPCG(seed, 0))
		size := conformance.Size{Rows: 1 + r.IntN(90), Cols: 1 + r.IntN(90), Units: 1 + r.IntN(40)}
		if seed%4 == 0 { // stages of equal height can then be merged
			size.Cols = size.Rows
		}
		t.Run(fmt.Sprint(seed, size), func(t *testing.T) { c.Compare(t, size, cpu.New(3)) })
	}
}

func TestMisuseIsAnError(t *testing.T) {
	p := graph.New("p")
	p.Output("y", p.Input("x", graph.Shape{Rows: 2, Cols: 2}, graph.Real))
	m, err := cpu.New(1).Compile(p)
	conformance.Must(t, err)
	for name, err := range map[string]error{
		"unknown state": m.Set("z", graph.RowVector(1)),
		"wrong shape":   m.Get("y", graph.RowVector(1)),
		"short feed":    m.Run(graph.Clock{}, 2, p.NewFeed(1)),
	} {
		if err == nil {
			t.Errorf("%s: no error", name)
		}
	}
	huge := graph.New("huge")
	huge.State("x", graph.Shape{Rows: 1 << 20, Cols: 1 << 20}, graph.Real)
	if _, err := cpu.New(1).Compile(huge); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("4 TiB of state: %v", err)
	}
}
