package report

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/harmonium/harmonium/metaheur"
)

// Trial is a line of a search's journal. Its parameters are numbers or words.
type Trial struct {
	metaheur.Trial
	Params map[string]any `json:"params"`
}

// searchCharts shows the trials that ran in full. Pruned ones have scores of another scale, and only their
// parameters are marked, along the top.
func (r Run) searchCharts() []Chart {
	if len(r.Trials) == 0 {
		return nil
	}
	scores, best, lowest, highest := Series{Points: true}, Series{Name: "best so far"}, math.Inf(1), math.Inf(-1)
	for _, t := range r.Trials {
		if t.Status == metaheur.StatusOK && t.Score != nil {
			lowest, highest = min(lowest, *t.Score), max(highest, *t.Score)
			scores.Add(float64(t.ID), *t.Score)
		}
		best.Add(float64(t.ID), lowest)
	}
	y := Axis{Label: r.Objective, Log: true}
	charts := []Chart{{Name: "search", Caption: "The trials that were trained in full.", X: Axis{Label: "trial"}, Y: y, Series: []Series{scores, best}}}
	for i, name := range slices.Sorted(maps.Keys(r.Trials[0].Params)) {
		x, scored, others := Axis{Label: name, Log: true}, Series{Points: true}, Series{Points: true}
		for _, t := range r.Trials {
			v, isNumber := t.Params[name].(float64)
			if word := fmt.Sprint(t.Params[name]); !isNumber {
				if !slices.Contains(x.Words, word) {
					x.Words = append(x.Words, word)
				}
				v = float64(slices.Index(x.Words, word))
			}
			if t.Status == metaheur.StatusOK && t.Score != nil {
				scored.Add(v, *t.Score)
			} else {
				others.Add(v, highest+(highest-lowest)/10)
			}
		}
		caption := "The score against " + name + "."
		if others.XYs != nil {
			caption += " Pruned and failed trials are along the top."
		}
		charts = append(charts, Chart{Name: fmt.Sprint("parameter-", i+1), Caption: caption, X: x, Y: y, Series: []Series{scored, others}})
	}
	return charts
}
