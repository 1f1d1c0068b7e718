package experiments

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/graph/cpu"
	"github.com/harmonium/harmonium/internal/conformance"
	"github.com/harmonium/harmonium/internal/journal"
	"github.com/harmonium/harmonium/models/tune"
)

func writeJournal[Job, Result any](t *testing.T, jobs []Job, result func(Job) Result) *journal.Journal {
	j, err := journal.Open(filepath.Join(t.TempDir(), "journal"))
	for _, job := range jobs {
		conformance.Must(t, errors.Join(err, j.Add(job, result(job))))
	}
	return j
}

func allJobs[Job any](runs int, jobsOf func(run int) []Job) (jobs []Job) {
	for run := range runs {
		jobs = append(jobs, jobsOf(run+1)...)
	}
	return jobs
}

func TestTheBestCellsAreThoseThatWilcoxonCannotTellApart(t *testing.T) {
	x := newInfinite(Quick)
	x.sets = "mnist"
	for x.runs = 5; x.runs <= 6; x.runs++ {
		outcome, err := x.Outcome(writeJournal(t, allJobs(x.runs, x.jobs), func(job infiniteJob) infiniteResult {
			nll := 100 + float64(job.Run)
			switch job.cell {
			case cell{"mnist", "rbm", "cd", "pso"}:
			case cell{"mnist", "irbm", "pcd", "bat"}: // better in one run
				nll += float64(job.Run) - 1.5
			default:
				nll += 0.01 * float64(job.Run)
			}
			return infiniteResult{NLL: nll, Seconds: 30}
		}))
		conformance.Must(t, err)
		text := outcome.Page.Markdown()
		if bold := strings.Count(text, "**") / 2; bold != 2*(x.runs-5) || len(outcome.Records) != 30 {
			t.Errorf("%d runs: %d bold cells in %s", x.runs, bold, text)
		}
		if x.runs == 6 && (!strings.Contains(text, "| pso | **103.5 ± 1.9 (124.6 ± 45.0)** |") || !strings.Contains(text, "| random | 0.5 (13.1) |")) {
			t.Error(text)
		}
	}
}

func TestGainAndEpochsWorkedOutByHand(t *testing.T) {
	a := &adaptive{runs: 3, epochs: 3}
	// The third run lacks a job, and so does not count.
	outcome, err := a.Outcome(writeJournal(t, allJobs(3, adaptiveJobs)[:35], func(job adaptiveJob) adaptiveResult {
		if job.Rate == 0 {
			return adaptiveResult{RMSE: []float32{0.5, 0.25, 0.125 * float32(job.Run)}, Seconds: 3}
		}
		return adaptiveResult{RMSE: []float32{1, 1, map[float64]float32{0.1: 1, 0.4: 0.375, 0.7: 0.5}[job.Rate]}, Seconds: 2}
	}))
	conformance.Must(t, err)
	if text := outcome.Page.Markdown(); !strings.Contains(text, "| 0.4 | 1.0000 | 0.3750 | 0.5000 | 0.1875 | 50.00% (9.39%) | 2 (68) | 50.0% (0.7%) |") || !strings.Contains(text, "of 2 runs") {
		t.Error(text)
	}
}

func TestASearchOfThePapersProtocol(t *testing.T) {
	x := &infinite{sets: "mnist-sample", runs: 1, agents: 1, rows: 64, searchEpochs: 1, epochs: 2, evalEvery: 1, aisChains: 2, aisSteps: 2, evalChains: 2, evalSteps: 2}
	lab := Lab{Evaluator: tune.Local(cpu.New(2)), Backend: cpu.New(1), Journal: writeJournal[int, int](t, nil, nil), Progress: func(int, int) {}}
	conformance.Must(t, errors.Join(x.Validate(), x.Run(t.Context(), lab)))
	done, _, err := wholeRuns[infiniteJob, infiniteResult](lab.Journal, 1, x.jobs)
	conformance.Must(t, err)
	// Runs are paired: with one trial, every method tries the same point from the same seed.
	for job, r := range done {
		job.Method = "random"
		if r.NLL != done[job].NLL || r.Updates != [2]int{1, 2} || r.Filters == nil || len(done) != 30 {
			t.Errorf("%+v: NLL %g, updates %v", job, r.NLL, r.Updates)
		}
	}
}
