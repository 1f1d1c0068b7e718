package infer_test

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/harmonium/harmonium/graph/cpu"
	"github.com/harmonium/harmonium/internal/conformance"
	"github.com/harmonium/harmonium/models/infer"
)

func TestSamplesOfADBNFollowItsDistribution(t *testing.T) {
	const count = 20000
	for _, kind := range conformance.Kinds() {
		s := conformance.Stack(rand.New(rand.NewPCG(1, 1)), kind, 1.5, 3, 4, 2, 3)
		rows, err := infer.SampleStack(context.Background(), cpu.New(2), s, infer.SampleOptions{Count: count, Steps: 30})
		conformance.Must(t, err)
		miss := conformance.StackDistribution(s)
		for r := range rows.Rows() {
			miss[rows.Row(r)[0]] -= 1.0 / count
		}
		for v, d := range miss {
			if math.Abs(d) > 0.012 {
				t.Errorf("%s: the share of %03b is off by %g", kind, v, d)
			}
		}
	}
}
