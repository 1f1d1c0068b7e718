package cpu_test

import (
	"fmt"
	"reflect"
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
	for _, c := range append(conformance.Ops(), conformance.Programs()...) {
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
