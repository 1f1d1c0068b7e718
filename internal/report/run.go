package report

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot/plotter"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/train"
)

// Run is what a run folder holds.
type Run struct {
	Title, Summary string
	Settings       map[string]any
	Epochs         []train.Epoch
	Trials         []Trial
	Objective      string
	Stack          *models.Stack
	// Rows are some of the data, held out if possible, or nil if it is no longer at hand.
	Rows *data.Table
}

// Page draws the report of a run.
func (r Run) Page(ctx context.Context, b graph.Backend) (Page, error) {
	page := Page{Title: r.Title, Summary: r.Summary}
	model, err := r.modelSection(ctx, b)
	if err != nil {
		return page, err
	}
	ordered, err := r.depthCharts(ctx, b)
	if err != nil {
		return page, err
	}
	page.Sections = []Section{model}
	for _, part := range []struct {
		title  string
		charts []Chart
	}{{"Training", append(r.learningCharts(), ordered...)}, {"Search", r.searchCharts()}} {
		figures, err := Draw(part.charts...)
		if err != nil {
			return page, err
		}
		if figures != nil {
			page.Sections = append(page.Sections, Section{Title: part.title, Figures: figures})
		}
	}
	settings := &Table{Header: []string{"Flag", "Value"}}
	for _, name := range slices.Sorted(maps.Keys(r.Settings)) {
		settings.Add(name, fmt.Sprint(r.Settings[name]))
	}
	page.Sections = append(page.Sections, Section{Title: "Settings", Table: settings})
	return page, nil
}

func (r Run) learningCharts() (charts []Chart) {
	chart := func(name, label, caption string, value func(train.Epoch) (float64, bool)) {
		c, layer := Chart{Name: name, Caption: caption, X: Axis{Label: "epoch"}, Y: Axis{Label: label}}, -1
		for _, e := range r.Epochs {
			y, ok := value(e)
			if !ok {
				continue
			}
			if e.Layer != layer {
				layer, c.Series = e.Layer, append(c.Series, Series{})
			}
			s := &c.Series[len(c.Series)-1]
			if s.Add(float64(e.Epoch), y); 0 < layer && layer <= len(r.Stack.Layers) {
				s.Name = fmt.Sprint("layer ", layer)
			}
		}
		charts = append(charts, c)
	}
	optional := func(v *float64) (float64, bool) {
		if v == nil {
			return 0, false
		}
		return *v, true
	}
	fine := func(e train.Epoch) bool { return e.Layer > len(r.Stack.Layers) }
	chart("valid-nll", "nats per row", "The NLL of the validation rows, by a short estimate.", func(e train.Epoch) (float64, bool) { return optional(e.ValidNLL) })
	chart("free-energy", "nats per row", "The training rows' mean free energy. It lacks ln Z, so lower need not be better.", func(e train.Epoch) (float64, bool) { return e.FreeEnergy, !fine(e) })
	chart("loss", "cross-entropy", "The loss of fine-tuning, with dropout.", func(e train.Epoch) (float64, bool) { return e.Loss, fine(e) })
	chart("valid-error", "share of rows", "Wrong classes among the validation rows.", func(e train.Epoch) (float64, bool) { return optional(e.ValidError) })
	if r.Stack.Bottom().Kind == models.IRBM {
		chart("growth", "hidden units", "The growth of the iRBM.", func(e train.Epoch) (float64, bool) { return float64(e.Hidden), !fine(e) })
		for i, s := range charts[len(charts)-1].Series {
			charts[len(charts)-1].Series[i].XYs = append(plotter.XYs{{X: 0, Y: 1}}, s.XYs...)
		}
	}
	return charts
}

// depthCharts shows how many of an ordered model's units the rows use.
func (r Run) depthCharts(ctx context.Context, b graph.Backend) ([]Chart, error) {
	m := r.Stack.Bottom()
	if m.Kind == models.RBM || r.Rows == nil {
		return nil, nil
	}
	const averaged, shown = 200, 3
	rows, mean := r.Rows.Spread(averaged), make([]float64, m.Hidden())
	c := Chart{Name: "depths", Caption: "P(z | v), the number of units in use: for three rows, and the mean over many.", X: Axis{Label: "z"}, Y: Axis{Label: "probability"}, LegendLeft: true}
	curve := func(name string, p []float64) {
		s := Series{Name: name}
		for j, v := range p {
			s.Add(float64(j+1), v)
		}
		c.Series = append(c.Series, s)
	}
	err := m.MapRows(ctx, b, rows, models.Net.Depths, func(batch graph.Matrix) {
		for i := range batch.Rows {
			p := batch.Slice(i, 1).Float64s()
			if floats.AddScaled(mean, 1/float64(rows.Rows()), p); len(c.Series) < shown {
				curve("", p)
			}
		}
	})
	curve("mean", mean)
	return []Chart{c}, err
}
