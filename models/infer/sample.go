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

	chainsAtOnce = 1024
)

// SampleOptions says what to draw.
type SampleOptions struct {
	Count int
	Steps int // of Gibbs sampling for each row
	Seed  uint64
	// Given, unless nil, holds cells fixed. Each of its rows gets Count samples, which fill its missing cells.
	Given    *data.Table
	Progress func(done, total int)
}

// Sample draws rows, each from its own Gibbs chain. A chain cools from independent columns to the model
// over the first three quarters of its steps, so that it is not caught near its start.
func Sample(ctx context.Context, b graph.Backend, m *models.Model, o SampleOptions) (*data.Table, error) {
	if err := cmp.Or(m.Validate(), checkCount(o.rows(), m)); err != nil {
		return nil, err
	}
	out, done := m.Schema.NewTable(o.rows()), 0
	if o.Given != nil && o.Given.Grey() {
		out = data.NewGreyTable(o.rows(), m.Visible())
	}
	return out, Stream(ctx, b, m, o, func(batch graph.Matrix) {
		for r := range batch.Rows {
			if batch.Type() == graph.Binary {
				copy(out.Row(done+r), batch.BitRow(r))
			} else {
				out.SetValues(done+r, batch.Slice(r, 1).Floats)
			}
		}
		done += batch.Rows
	})
}

func (o SampleOptions) rows() int {
	if o.Given == nil {
		return o.Count
	}
	return min(o.Count, 1<<30) * o.Given.Rows()
}

// Stream is [Sample] for a caller that takes the rows a batch at a time.
func Stream(ctx context.Context, b graph.Backend, m *models.Model, o SampleOptions, visit func(graph.Matrix)) error {
	if o.Steps = cmp.Or(o.Steps, DefaultSteps); o.Steps < 0 {
		return fmt.Errorf("steps is %d: give at least 1", o.Steps)
	}
	if err := checkCount(o.rows(), m); err != nil {
		return err
	}
	batches := (o.rows() + chainsAtOnce - 1) / chainsAtOnce
	c, err := newChains(b, m, (o.rows()+batches-1)/batches, o.Given)
	if err != nil {
		return err
	}
	defer c.machine.Close()
	for batch := range batches {
		rows := min(c.rows.Rows, o.rows()-batch*c.rows.Rows)
		for r := 0; o.Given != nil && r < c.rows.Rows; r++ {
			models.Fill(c.given, r, o.Given, (batch*c.rows.Rows+r%rows)/o.Count)
		}
		if err := c.run(ctx, graph.Derive(o.Seed, "sample", batch), o.Steps, func(done, total int) {
			if o.Progress != nil {
				o.Progress(batch*total+done, batches*total)
			}
		}); err != nil {
			return err
		}
		visit(c.rows.Slice(0, rows))
	}
	return nil
}

// FillSteps is the usual length of a chain that only fills gaps.
const FillSteps = 200

// Filled returns rows, with their labels, and with one draw for each missing cell.
func Filled(ctx context.Context, b graph.Backend, m *models.Model, rows *data.Table, seed uint64) (*data.Table, error) {
	if rows == nil || rows.Complete() {
		return rows, nil
	}
	out, err := Sample(ctx, b, m, SampleOptions{Count: 1, Steps: FillSteps, Seed: seed, Given: rows})
	if err != nil || !rows.Labelled() {
		return out, err
	}
	labels := make([]string, rows.Rows())
	for r := range labels {
		labels[r] = rows.Label(r)
	}
	return out, out.SetLabels(labels)
}

// SampleStack draws from the top layer as [Sample] does, and then takes one pass down. With cells held fixed,
// it draws from the bottom layer alone.
func SampleStack(ctx context.Context, b graph.Backend, s *models.Stack, o SampleOptions) (*data.Table, error) {
	if err := cmp.Or(s.Validate(), checkCount(o.Count, s.Bottom())); err != nil {
		return nil, err
	}
	if len(s.Layers) == 1 || o.Given != nil {
		return Sample(ctx, b, s.Bottom(), o)
	}
	top, err := Sample(ctx, b, s.Top(), o)
	if err != nil {
		return nil, err
	}
	// The rows are as wide as the top layer, so that is the one to take them in.
	out := s.Bottom().Schema.NewTable(o.Count)
	return out, models.Alone(s.Top()).Tabulate(ctx, b, top, graph.Derive(o.Seed, "down", 0), out, func(n models.Nets, v graph.Tensor) graph.Tensor {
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
