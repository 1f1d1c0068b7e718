package infer

import (
	"cmp"
	"context"
	"fmt"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
)

const (
	// DefaultSteps is the length of each sample's chain unless another is given.
	DefaultSteps = 2000
	maxCells     = 1 << 33

	chainsAtOnce, stepsAtOnce = 1024, 64
)

// SampleOptions says what to draw.
type SampleOptions struct {
	Count    int
	Steps    int // of Gibbs sampling for each row
	Seed     uint64
	Progress func(done, total int)
}

// Sample draws independent rows, each from its own Gibbs chain. A chain cools from independent
// columns to the model over the first half of its steps, so that it is not caught near its start.
func Sample(ctx context.Context, b graph.Backend, m *models.Model, o SampleOptions) (*data.Table, error) {
	if err := cmp.Or(m.Validate(), checkCount(o.Count, m)); err != nil {
		return nil, err
	}
	if o.Steps = cmp.Or(o.Steps, DefaultSteps); o.Steps < 0 {
		return nil, fmt.Errorf("steps is %d: give at least 1", o.Steps)
	}
	batches := (o.Count + chainsAtOnce - 1) / chainsAtOnce
	drawn := graph.NewMatrix(graph.Shape{Rows: (o.Count + batches - 1) / batches, Cols: m.Visible()}, graph.Binary)

	p := graph.New("sample")
	v, t := p.State("v", drawn.Shape, graph.Binary), p.Input("t", graph.Shape{Rows: 1, Cols: 1}, graph.Real)
	v.Becomes(m.Declare(p).Tempered(t, p.Variable("base", m.Base())).GibbsStep(v))
	machine, err := b.Compile(p)
	if err != nil {
		return nil, err
	}
	defer machine.Close()

	out, feed := data.NewTable(o.Count, m.Visible()), p.NewFeed(stepsAtOnce)
	for batch := range batches {
		// Step 0 is at temperature 0, and so forgets the last batch.
		for first := 0; first <= o.Steps; first += stepsAtOnce {
			n := min(stepsAtOnce, o.Steps+1-first)
			for i := range n {
				feed["t"].Floats[i] = min(2*float32(first+i)/float32(o.Steps), 1)
			}
			if err := cmp.Or(ctx.Err(), machine.Run(graph.Clock{Seed: graph.Derive(o.Seed, "sample", batch), Step: uint64(first)}, n, feed)); err != nil {
				return nil, err
			}
			if o.Progress != nil {
				o.Progress(batch*(o.Steps+1)+first+n, batches*(o.Steps+1))
			}
		}
		if err := machine.Get("v", drawn); err != nil {
			return nil, err
		}
		for r := range min(drawn.Rows, o.Count-batch*drawn.Rows) {
			copy(out.Row(batch*drawn.Rows+r), drawn.BitRow(r))
		}
	}
	return out, nil
}

// SampleStack draws from the top layer as [Sample] does, and then takes one pass down.
func SampleStack(ctx context.Context, b graph.Backend, s *models.Stack, o SampleOptions) (*data.Table, error) {
	if err := cmp.Or(s.Validate(), checkCount(o.Count, s.Bottom())); err != nil {
		return nil, err
	}
	top, err := Sample(ctx, b, s.Top(), o)
	if err != nil || len(s.Layers) == 1 {
		return top, err
	}
	// The rows are as wide as the top layer, so that is the one to take them in.
	return models.Alone(s.Top()).Tabulate(ctx, b, top, graph.Derive(o.Seed, "down", 0), graph.Binary, func(n models.Nets, v graph.Tensor) graph.Tensor {
		var below models.Nets
		for i, m := range s.Layers[:len(s.Layers)-1] {
			below = append(below, m.DeclareAs(v.Program(), models.Prefix(i+1)))
		}
		return append(below, n[0]).Down(v)
	})
}

func checkCount(count int, m *models.Model) error {
	if most := maxCells / int64(max(m.Visible(), 64)); count < 1 || int64(count) > most {
		return fmt.Errorf("count is %d: give 1 to %d", count, most)
	}
	return nil
}
