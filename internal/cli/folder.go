package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/pelletier/go-toml/v2"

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

// checkFolder refuses a folder that holds a run.
func (in *invocation) checkFolder() error {
	if f := folder(in.String("out")); f != "" && f.holdsRun() && !in.Bool("force") && in.resumed == nil {
		return fmt.Errorf("%s already holds a run: go on with --resume, replace it with --force, or choose another --out", f)
	}
	return nil
}

// lock keeps other processes out of a folder until this command ends, however it ends.
func (in *invocation) lock(f folder) error {
	if in.held != nil {
		return nil
	}
	in.held = flock.New(f.path(lockFile))
	locked, err := in.held.TryLock()
	if errors.Is(err, errors.ErrUnsupported) {
		in.note("%s cannot be locked on this file system: let no other process write to it", f)
		return nil
	} else if err == nil && !locked {
		return fmt.Errorf("%s is in use by another process: wait for it, or choose another --out", f)
	}
	return err
}

// inFolder makes the run's folder, records how the run was begun, and runs work. If that fails, a run that
// was there before is not lost. checksum is that of the data.
func (in *invocation) inFolder(settings map[string]any, device, checksum string, work func(folder) error) error {
	f, err := in.makeFolder()
	if err != nil {
		return err
	}
	if err := cmp.Or(in.lock(f), in.checkFolder()); err != nil {
		return err
	}
	var old folder
	if in.start = in.newStart(settings, device, checksum); in.resumed == nil {
		old, err = f.setAside()
	} else if err = in.checkResumed(); err == nil && in.start.Finished {
		return in.printFinished(f)
	}
	if err != nil {
		return err
	}
	if err = f.seal(startFile, in.start); err == nil && (in.extends() || !f.has(configFile)) {
		err = in.writeConfig(f, settings)
	}
	if err == nil {
		err = work(f)
	}
	if in.start.Finished = true; err == nil {
		err = f.seal(startFile, in.start)
	}
	if err == nil {
		return cmp.Or(os.RemoveAll(f.path(checkpointFile)), os.RemoveAll(f.path(secretFile)), os.RemoveAll(string(old)))
	}
	if old != "" {
		in.note("the run that was to be replaced is in %s", old)
	}
	if _, failedToWrite := errors.AsType[*fs.PathError](err); (failedToWrite || in.Err() != nil) && f.has(startFile) {
		in.note("go on with: %s --resume --out %s", in.commandLine(), f)
	}
	return err
}

func (in *invocation) commandLine() string {
	return strings.Join(append([]string{"harmonium", in.Command.Name}, in.Args().Slice()...), " ")
}

func (in *invocation) writeConfig(f folder, settings map[string]any) error {
	return f.write(configFile, func(w io.Writer) error {
		_, err := fmt.Fprintf(w, "# Repeat with: %s --config %s\n", in.commandLine(), configFile)
		return errors.Join(err, toml.NewEncoder(w).Encode(settings))
	})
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
