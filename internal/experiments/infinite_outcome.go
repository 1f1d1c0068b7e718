package experiments

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/harmonium/harmonium/internal/journal"
	"github.com/harmonium/harmonium/internal/report"
)

const (
	significance = 0.05
	// fewestRuns is the fewest pairs with which the Wilcoxon test can reach that.
	fewestRuns = 6
)

// summary is a cell over its runs.
type summary struct {
	cell
	figures
	nlls       []float64 // by run
	unreliable int
	best       bool
	first      infiniteResult
}

func summarise(done map[infiniteJob]infiniteResult, set string, runs int) (cells []summary) {
	for _, c := range cellsOf(set) {
		s := summary{cell: c, first: done[infiniteJob{c, 1}]}
		for run := range runs {
			r := done[infiniteJob{c, run + 1}]
			if s.nlls, s.minutes = append(s.nlls, r.NLL), s.minutes+r.Seconds/60/float64(runs); !r.Reliable {
				s.unreliable++
			}
		}
		if s.nll = stat.Mean(s.nlls, nil); runs > 1 {
			s.deviation = stat.StdDev(s.nlls, nil)
		}
		cells = append(cells, s)
	}
	lowest := slices.MinFunc(cells, byNLL).nlls
	for i, s := range cells {
		cells[i].best = runs >= fewestRuns && Wilcoxon(floats.SubTo(make([]float64, runs), s.nlls, lowest)) >= significance
	}
	return cells
}

func byNLL(a, b summary) int { return cmp.Compare(a.nll, b.nll) }

func (x *infinite) Outcome(j *journal.Journal) (Outcome, error) {
	done, runs, err := wholeRuns[infiniteJob, infiniteResult](j, x.runs, x.jobs)
	if err != nil {
		return Outcome{}, err
	}
	out := Outcome{
		Page:    report.Page{Title: "Passos and Papa: tuning the infinite RBM"},
		Columns: []string{"data", "model", "rule", "method", "runs", "candidate_updates", "winner_updates", "nll", "nll_sd", "unreliable_runs", "best", "minutes", "paper_nll", "paper_nll_sd", "paper_minutes"},
	}
	for _, set := range x.setNames() {
		cells, paper := summarise(done, set, runs), published(set)
		for i, s := range cells {
			record := []any{set, s.Model, s.Rule, s.Method, runs, s.first.Updates[0], s.first.Updates[1], s.nll, s.deviation, s.unreliable, s.best, s.minutes, nil, nil, nil}
			if paper != nil {
				copy(record[len(record)-3:], []any{paper[i].nll, paper[i].deviation, paper[i].minutes})
			}
			out.Records = append(out.Records, record)
		}
		out.Page.Sections = append(out.Page.Sections, x.sections(set, cells, paper)...)
	}
	return out, nil
}

func (x *infinite) sections(set string, cells []summary, paper []figures) []report.Section {
	runs, unreliable := len(cells[0].nlls), 0
	for _, s := range cells {
		unreliable += s.unreliable
	}
	scale := fmt.Sprintf("%d runs of %d agents and %d iterations. A candidate has %d updates and the winner %d, which is scored by %d chains of %d steps.",
		runs, x.agents, x.iterations, cells[0].first.Updates[0], cells[0].first.Updates[1], x.evalChains, x.evalSteps)
	marks := fmt.Sprintf("Bold cells cannot be told from the lowest by Wilcoxon's test at %g.", significance)
	if runs < fewestRuns {
		marks = fmt.Sprintf("With fewer than %d runs, no winner is marked.", fewestRuns)
	}
	table := func(text func(figures) string, mark bool) *report.Table {
		t := &report.Table{Header: []string{"Method"}}
		width := len(cells) / len(paperMethods())
		for i, s := range cells {
			if i < width {
				t.Header = append(t.Header, s.Model+" "+strings.ToUpper(s.Rule))
			}
			if i%width == 0 {
				t.Add(s.Method)
			}
			c := report.Cell{Text: text(s.figures), Strong: mark && s.best}
			if paper != nil {
				c.Text += " (" + text(paper[i]) + ")"
			}
			t.Rows[i/width] = append(t.Rows[i/width], c)
		}
		return t
	}
	names := map[string][3]string{"mnist": {"Table II: ", "Table III: ", "Figs. 5 and 6: "}, "caltech101": {"Table IV: ", "Table V: ", "Figs. 7 and 8: "}}[set]
	return []report.Section{{
		Title: names[0] + "test NLL on " + set, Table: table(func(f figures) string { return fmt.Sprintf("%.1f ± %.1f", f.nll, f.deviation) }, true),
		Text: fmt.Sprintf("Mean ± standard deviation in nats, with the paper's in brackets. %s %s Each NLL is the more cautious of two directions, and %d of the %d are unreliable.", scale, marks, unreliable, runs*len(cells)),
	}, {
		Title: names[1] + "minutes for a search on " + set, Table: table(func(f figures) string { return fmt.Sprintf("%.3g", f.minutes) }, false),
		Text: "The candidates' times are added up. The paper's, in brackets, are from a GTX 970 at its own scale. " + scale,
	}, {Title: names[2] + "reconstructions and filters on " + set, Figures: pictures(cells)}}
}

// pictures shows the first run of each model's best cell.
func pictures(cells []summary) []report.Figure {
	var reconstructions, filters []report.Figure
	for _, model := range paperModels() {
		s := slices.MinFunc(slices.DeleteFunc(slices.Clone(cells), func(s summary) bool { return s.Model != model }), byNLL)
		name, which := s.Set+"-"+model, fmt.Sprintf("%s, by %s and %s: ", model, s.Method, strings.ToUpper(s.Rule))
		reconstructions = append(reconstructions, report.Figure{Name: name + "-reconstructions", Caption: which + "test rows above their reconstructions.", Format: "png", Content: s.first.Reconstructions})
		filters = append(filters, report.Figure{Name: name + "-filters", Caption: which + "weights.", Format: "png", Content: s.first.Filters})
	}
	return append(reconstructions, filters...)
}
