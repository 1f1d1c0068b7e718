package experiments

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/journal"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/tune"
)

// Lab is what an experiment runs with.
type Lab struct {
	Evaluator tune.Evaluator
	Backend   graph.Backend // for pictures
	Journal   *journal.Journal
	Seed      uint64
	Progress  func(done, total int)
}

// train carries out a job that must not fail. The model is nil unless the job asks for it.
func (l Lab) train(ctx context.Context, set *data.Set, job tune.Job) (o tune.Outcome, s *models.Stack, err error) {
	switch o, err = l.Evaluator.Evaluate(ctx, set, job); {
	case err == nil && o.Error != "":
		err = errors.New(o.Error)
	case err == nil && job.Keep:
		s = &models.Stack{}
		err = s.UnmarshalBinary(o.Model)
	}
	return o, s, err
}

// runJobs does the jobs that the journal lacks, and adds each as it ends. It begins them run by run, so
// that an interrupt leaves whole runs, and has one going for each slot of the evaluator.
func runJobs[Job, Result any](ctx context.Context, l Lab, runs int, jobsOf func(run int) []Job, work func(context.Context, Job) (Result, error)) error {
	var jobs []Job
	for run := range runs {
		jobs = append(jobs, jobsOf(run+1)...)
	}
	jobs = slices.DeleteFunc(jobs, func(job Job) bool { return l.Journal.Find(job, new(Result)) })
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(l.Evaluator.Slots())
	var counting sync.Mutex
	finished := 0
	for _, job := range jobs {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			result, err := work(ctx, job)
			if err != nil {
				return fmt.Errorf("%+v: %w", job, err)
			}
			counting.Lock()
			defer counting.Unlock()
			finished++
			l.Progress(finished, len(jobs))
			return l.Journal.Add(job, result)
		})
	}
	return group.Wait()
}

// wholeRuns returns the results of the runs, from the first on, whose jobs are all in the journal.
func wholeRuns[Job comparable, Result any](j *journal.Journal, runs int, jobsOf func(run int) []Job) (done map[Job]Result, whole int, err error) {
	done = map[Job]Result{}
	lacks := func(job Job) bool {
		var r Result
		found := j.Find(job, &r)
		done[job] = r
		return !found
	}
	for whole < runs && !slices.ContainsFunc(jobsOf(whole+1), lacks) {
		whole++
	}
	if whole == 0 {
		err = errors.New("not one run of every setting has finished yet: go on with --resume")
	}
	return done, whole, err
}
