package report

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models/infer"
)

const (
	across = 10 // pictures in a line
	// Tables are compared on so many rows, and on the pairs of so many columns.
	comparedRows, comparedColumns, listedColumns = 1000, 40, 20
)

// sample draws up to count rows, with no more Gibbs steps than a small part of the training took.
func (r Run) sample(ctx context.Context, b graph.Backend, count int) (*data.Table, error) {
	const fewestSteps, mostSteps, stepsPerUpdate, work = 20, 1000, 32, 5e10
	top, steps := r.Stack.Top(), 0
	if len(r.Epochs) > 0 {
		steps = min(stepsPerUpdate*r.Epochs[len(r.Epochs)-1].Updates, int(work/float64(top.Visible()*top.Hidden()+1e5)))
	}
	count = min(count, max(steps/(mostSteps/4), across*across))
	return infer.SampleStack(ctx, b, r.Stack, infer.SampleOptions{Count: count, Steps: min(max(steps/count, fewestSteps), mostSteps)})
}

func (r Run) modelSection(ctx context.Context, b graph.Backend) (Section, error) {
	if shape := r.Stack.Bottom().Schema.Image; shape != nil && !r.Stack.Bottom().Schema.Mixed() {
		return r.pictures(ctx, b, *shape)
	}
	s := Section{Title: "Data and samples"}
	if r.Rows == nil {
		s.Text = "The data is no longer at hand. To compare it with samples, write the report again with --data."
		return s, nil
	}
	samples, err := r.sample(ctx, b, comparedRows)
	if err != nil {
		return s, err
	}
	rows := r.Rows.Spread(comparedRows)
	s.Text = fmt.Sprintf("%d rows of data against %d that short chains drew from the model. A good model's points lie on the line.", rows.Rows(), samples.Rows())
	dataMeans, dataPairs := moments(rows)
	drawnMeans, drawnPairs := moments(samples)
	s.Table = &Table{Header: []string{"Column", "Mean in the data", "Mean in the samples"}}
	schema := r.Stack.Bottom().Schema
	names := schema.UnitNames()
	for _, span := range schema.Spans() {
		for u := span.First; u < min(span.End, listedColumns); u++ {
			own := func(mean float64) string { return fmt.Sprintf("%.4g", span.Mean+cmp.Or(span.Scale, 1)*mean) }
			s.Table.Add(names[u], own(dataMeans[u]), own(drawnMeans[u]))
		}
	}
	s.Figures, err = Draw(
		against("means", "The mean of each column or category. Real columns are standardised.", dataMeans, drawnMeans),
		against("correlations", fmt.Sprintf("The correlation of each pair among the first %d columns or categories.", min(rows.Columns(), comparedColumns)), dataPairs, drawnPairs))
	return s, err
}

func (r Run) pictures(ctx context.Context, b graph.Backend, shape data.Image) (s Section, err error) {
	s.Title = "Pictures"
	add := func(name, caption string, rows *data.Table, across int) {
		if err == nil {
			f := Figure{Name: name, Caption: caption, Format: "png"}
			f.Content, err = Picture(rows, shape, across)
			s.Figures = append(s.Figures, f)
		}
	}
	add("filters", "The weights of hidden units: white is positive.", Filters(r.Stack.Bottom(), across*across), across)
	samples, failure := r.sample(ctx, b, across*across)
	if failure != nil {
		return s, failure
	}
	if add("samples", "Samples, each from its own short chain.", samples, across); r.Rows == nil {
		return s, err
	}
	rows := r.Rows.Spread(across * across / 2)
	both, failure := Reconstructions(ctx, b, rows, r.Stack)
	if failure != nil {
		return s, failure
	}
	n := min(across, rows.Rows())
	add("reconstructions", "Lines of data, each above its reconstructions.", Interleaved(both, n), n)
	return s, err
}

// moments returns the units' means, and the correlations of the first ones: NaN if one is constant. Missing
// cells are left out.
func moments(rows *data.Table) (means, pairs []float64) {
	means = rows.Sums()
	for u, n := range rows.Observed() {
		means[u] /= float64(n)
	}
	n, values := min(rows.Columns(), comparedColumns), make([]float32, rows.Columns())
	columns, there := make([][]float64, n), make([][]float64, n)
	for r := range rows.Rows() {
		rows.Values(r, values)
		for c := range columns {
			if columns[c], there[c] = append(columns[c], float64(values[c])), append(there[c], 1); rows.Missing(r, c) {
				there[c][r] = 0
			}
		}
	}
	both := make([]float64, rows.Rows())
	for c, x := range columns {
		for d, y := range columns[:c] {
			pairs = append(pairs, stat.Correlation(x, y, floats.MulTo(both, there[c], there[d])))
		}
	}
	return means, pairs
}

func against(name, caption string, x, y []float64) Chart {
	points, line, low, high := Series{Points: true}, Series{}, math.Inf(1), math.Inf(-1)
	for i := range x {
		points.Add(x[i], y[i])
	}
	for _, p := range points.XYs {
		low, high = min(low, p.X, p.Y), max(high, p.X, p.Y)
	}
	line.Add(low, low)
	line.Add(high, high)
	return Chart{Name: name, Caption: caption, X: Axis{Label: "data"}, Y: Axis{Label: "samples"}, Series: []Series{points, line}}
}
