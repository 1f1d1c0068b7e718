package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/harmonium/harmonium/internal/experiments"
)

// The files of a run.
const (
	configFile    = "config.toml"
	modelFile     = "model.safetensors"
	resultFile    = "result.json"
	logFile       = "log.jsonl"
	trialsFile    = "trials.jsonl"
	reportFile    = "report.html"
	figuresFolder = "report-figures"

	// For resuming: how the run was begun, the outcomes of its candidates, and its training in progress.
	startFile      = "start.bin"
	jobsFile       = "jobs.jsonl"
	checkpointFile = "checkpoint.bin"

	lockFile    = ".lock"
	secretFile  = "token"
	queueFolder = ".queue"

	// An experiment also has a journal, under its own name, and these.
	markdownFile = "tables.md"
	csvFile      = "tables.csv"

	// replacedFolder keeps the run that --force replaces, until the new one is whole.
	replacedFolder = "replaced"
)

func journalFile(experiment string) string { return experiment + ".jsonl" }

func runFiles() []string {
	return []string{
		configFile, modelFile, resultFile, logFile, trialsFile, reportFile, figuresFolder, startFile, jobsFile, checkpointFile,
		markdownFile, csvFile, journalFile(experiments.AdaptiveStep), journalFile(experiments.InfiniteRBM),
	}
}

// folder is where a run is stored.
type folder string

func (f folder) path(name ...string) string { return filepath.Join(string(f), filepath.Join(name...)) }

func (f folder) has(name string) bool {
	_, err := os.Lstat(f.path(name))
	return err == nil
}

func (f folder) holdsRun() bool { return slices.ContainsFunc(runFiles(), f.has) }

// result returns what a finished run of train or tune found, or else nothing.
func (f folder) result() (r outcomeOf) {
	if text, err := os.ReadFile(f.path(resultFile)); err != nil || json.Unmarshal(text, &r) != nil {
		return outcomeOf{}
	}
	return r
}

func (in *invocation) makeFolder() (folder, error) {
	if out := in.String("out"); out != "" {
		return folder(out), os.MkdirAll(out, 0o777)
	}
	return folder("runs").newChild(in.Command.Name)
}

// newChild makes the first of name-1, name-2, … that does not exist.
func (f folder) newChild(name string) (folder, error) {
	if err := os.MkdirAll(string(f), 0o777); err != nil {
		return "", err
	}
	for n := 1; ; n++ {
		child := f.path(fmt.Sprintf("%s-%d", name, n))
		if err := os.Mkdir(child, 0o777); !errors.Is(err, fs.ErrExist) {
			return folder(child), err
		}
	}
}

// setAside moves the folder's run, if it has one, to a new folder within it.
func (f folder) setAside() (folder, error) {
	if !f.holdsRun() {
		return "", nil
	}
	old, err := f.newChild(replacedFolder)
	for _, name := range runFiles() {
		if err == nil && f.has(name) {
			err = os.Rename(f.path(name), old.path(name))
		}
	}
	return old, err
}

func (f folder) write(name string, content func(io.Writer) error) error {
	return replaceFile(f.path(name), true, content)
}

// lines runs work with a file that is written anew, and that others can follow as it grows.
func (f folder) lines(name string, work func(io.Writer) error) error {
	return writeFile(f.path(name), true, work)
}
