package experiments

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// entry is a line of a journal.
type entry[Job comparable, Result any] struct {
	Job    Job    `json:"job"`
	Result Result `json:"result"`
}

// readJournal also returns the length of the whole lines. A kill can leave a part of one after them.
func readJournal[Job comparable, Result any](path string) (done map[Job]Result, whole int, err error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, 0, err
	}
	done, whole = map[Job]Result{}, bytes.LastIndexByte(text, '\n')+1
	for line := range bytes.Lines(text[:whole]) {
		var e entry[Job, Result]
		if err := json.Unmarshal(line, &e); err != nil {
			return nil, 0, fmt.Errorf("%s, line %d, is damaged (%w): remove that line, and resume", path, len(done)+1, err)
		}
		done[e.Job] = e.Result
	}
	return done, whole, nil
}

// runJobs does the jobs that the journal lacks, so many side by side, and adds each as it ends.
func runJobs[Job comparable, Result any](ctx context.Context, path string, jobs []Job, parallel int, work func(context.Context, Job) (Result, error), progress func(done, total int)) error {
	done, whole, err := readJournal[Job, Result](path)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := os.Truncate(path, int64(whole)); err != nil {
		return err
	}
	jobs = slices.DeleteFunc(slices.Clone(jobs), func(job Job) bool { _, ok := done[job]; return ok })
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	var writing sync.Mutex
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
			writing.Lock()
			defer writing.Unlock()
			finished++
			progress(finished, len(jobs))
			return errors.Join(json.NewEncoder(file).Encode(entry[Job, Result]{job, result}), file.Sync())
		})
	}
	return group.Wait()
}

// wholeRuns reads a journal, and counts the runs, from the first on, whose jobs are all in it.
func wholeRuns[Job comparable, Result any](path string, runs int, jobsOf func(run int) []Job) (done map[Job]Result, whole int, err error) {
	done, _, err = readJournal[Job, Result](path)
	for whole < runs && !slices.ContainsFunc(jobsOf(whole+1), func(job Job) bool { _, ok := done[job]; return !ok }) {
		whole++
	}
	if err == nil && whole == 0 {
		err = errors.New("not one run of every setting has finished yet: go on with --resume")
	}
	return done, whole, err
}

// allJobs lists them run by run, so that an interrupt leaves whole runs.
func allJobs[Job any](runs int, jobsOf func(run int) []Job) (jobs []Job) {
	for run := range runs {
		jobs = append(jobs, jobsOf(run+1)...)
	}
	return jobs
}
