package experiments

import (
	"fmt"
	"slices"

	"github.com/harmonium/harmonium/internal/journal"
	"github.com/harmonium/harmonium/internal/report"
)

// curve is a setting's mean over the runs.
type curve struct {
	rate    float64
	rmse    []float64
	seconds float64
}

func (c curve) last() float64 { return c.rmse[len(c.rmse)-1] }

func (c curve) name() string {
	if c.rate == 0 {
		return "adaptive"
	}
	return fmt.Sprint("rate ", c.rate)
}

func (a *adaptive) Outcome(j *journal.Journal) (Outcome, error) {
	done, runs, err := wholeRuns[adaptiveJob, adaptiveResult](j, a.runs, adaptiveJobs)
	if err != nil {
		return Outcome{}, err
	}
	out := Outcome{Columns: []string{
		"momentum", "runs", "epochs", "rmse_rate_0.1", "rmse_rate_0.4", "rmse_rate_0.7", "rmse_adaptive",
		"gain_percent", "paper_gain_percent", "epochs_to_pass", "paper_epochs_to_pass", "seconds_fixed", "seconds_adaptive",
	}}
	table := &report.Table{Header: []string{"Momentum", "Rate 0.1", "Rate 0.4", "Rate 0.7", "Adaptive", "Gain (paper)", "Epochs to pass (paper)", "Extra time (paper)"}}
	var charts []report.Chart
	var pictures []report.Figure
	for i, momentum := range paperValues() {
		curves := make([]curve, 4)
		for j, rate := range append(paperValues(), 0) {
			if curves[j], err = a.mean(done, adaptiveJob{runs, momentum, rate}); err != nil {
				return out, err
			}
			if picture := done[adaptiveJob{1, momentum, rate}].Picture; picture != nil {
				caption := fmt.Sprintf("Momentum %g, %s: digits, and their reconstructions after %v epochs.", momentum, curves[j].name(), a.stops())
				pictures = append(pictures, report.Figure{Name: fmt.Sprint("reconstructions-", j+1), Caption: caption, Format: "png", Content: picture})
			}
		}
		fixed, ours := curves[:3], curves[3]
		best, seconds := min(fixed[0].last(), fixed[1].last(), fixed[2].last()), (fixed[0].seconds+fixed[1].seconds+fixed[2].seconds)/3
		gain, paperGain, paperEpochs := 100*(1-ours.last()/best), []float64{2.51, 9.39, 14.20}[i], []int{207, 68, 48}[i]
		var passed any
		passedText := "never"
		if epoch := slices.IndexFunc(ours.rmse, func(v float64) bool { return v < best }); epoch >= 0 {
			passed, passedText = epoch+1, fmt.Sprint(epoch+1)
		}
		out.Records = append(out.Records, []any{momentum, runs, a.epochs, fixed[0].last(), fixed[1].last(), fixed[2].last(), ours.last(), gain, paperGain, passed, paperEpochs, seconds, ours.seconds})
		texts := []string{fmt.Sprint(momentum)}
		for _, c := range curves {
			texts = append(texts, fmt.Sprintf("%.4f", c.last()))
		}
		table.Add(append(texts, fmt.Sprintf("%.2f%% (%.2f%%)", gain, paperGain), fmt.Sprintf("%s (%d)", passedText, paperEpochs), fmt.Sprintf("%.1f%% (0.7%%)", 100*(ours.seconds/seconds-1)))...)
		charts = append(charts, errorChart(momentum, curves))
	}
	figures, err := report.Draw(charts...)
	out.Page = report.Page{Title: "Lopes and Ribeiro: the adaptive step size", Sections: []report.Section{
		{Title: "Reconstruction error", Table: table, Text: fmt.Sprintf(
			"The RMSE after %d epochs, as the mean of %d runs; the paper has 1,000 and 30. The gain is over the best fixed rate, whose last RMSE is the one to pass.", a.epochs, runs)},
		{Title: "Fig. 3: the error in training", Figures: figures},
		{Title: "Fig. 4: reconstructions", Figures: pictures},
	}}
	return out, err
}

// mean averages a setting's runs, up to that of last.
func (a *adaptive) mean(done map[adaptiveJob]adaptiveResult, last adaptiveJob) (curve, error) {
	c := curve{rate: last.Rate, rmse: make([]float64, a.epochs)}
	for job := last; job.Run > 0; job.Run-- {
		r := done[job]
		if c.seconds += r.Seconds / float64(last.Run); len(r.RMSE) != a.epochs {
			return c, fmt.Errorf("the journal has %d epochs for %+v, and the settings say %d", len(r.RMSE), job, a.epochs)
		}
		for epoch, v := range r.RMSE {
			c.rmse[epoch] += float64(v) / float64(last.Run)
		}
	}
	return c, nil
}

func errorChart(momentum float64, curves []curve) report.Chart {
	chart := report.Chart{Name: fmt.Sprint("rmse-momentum-", momentum), Caption: fmt.Sprintf("Momentum %g.", momentum), X: report.Axis{Label: "epoch"}, Y: report.Axis{Label: "RMSE"}}
	for _, c := range curves {
		s := report.Series{Name: c.name()}
		for epoch, v := range c.rmse {
			s.Add(float64(epoch+1), v)
		}
		chart.Series = append(chart.Series, s)
	}
	return chart
}
