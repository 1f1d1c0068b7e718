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
	"strings"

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

	// An experiment also has a journal, under its own name, and these.
	markdownFile = "tables.md"
	csvFile      = "tables.csv"

	// replacedFolder keeps the run that --force replaces, until the new one is whole.
	replacedFolder = "replaced"
)

func journalFile(experiment string) string { return experiment + ".jsonl" }

func runFiles() []string {
	return []string{
		configFile, modelFile, resultFile, logFile, trialsFile, reportFile, figuresFolder,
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

// dataSHA256 returns the checksum of a finished run's data, or else "".
func (f folder) dataSHA256() string {
	var p provenance
	if text, err := os.ReadFile(f.path(resultFile)); err != nil || json.Unmarshal(text, &p) != nil {
		return ""
	}
	return p.DataSHA256
}

// checkFolder refuses, before any work, a folder that holds a run.
func (in *invocation) checkFolder() error {
	if f := folder(in.String("out")); f != "" && f.holdsRun() && !in.Bool("force") {
		return fmt.Errorf("%s already holds a run: choose another --out, or replace it with --force", f)
	}
	return nil
}

// inFolder makes the run's folder, writes the settings, and runs work. If that fails, a run that was
// there before is not lost.
func (in *invocation) inFolder(settings map[string]any, work func(folder) error) error {
	f, err := in.makeFolder()
	if err != nil {
		return err
	}
	old, err := f.setAside()
	if err != nil {
		return err
	}
	if err = in.writeConfig(f, settings); err == nil {
		err = work(f)
	}
	if old != "" && err == nil {
		return os.RemoveAll(string(old))
	}
	if old != "" {
		in.note("the run that was to be replaced is in %s", old)
	}
	return err
}

func (in *invocation) writeConfig(f folder, settings map[string]any) error {
	return f.write(configFile, func(w io.Writer) error {
		_, err := fmt.Fprintf(w, "# Repeat with: harmonium %s --config %s\n", strings.Join(append([]string{in.Command.Name}, in.Args().Slice()...), " "), configFile)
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

// write makes a file appear whole or not at all.
func (f folder) write(name string, content func(io.Writer) error) error {
	partial := f.path(name + ".partial")
	if err := writeFile(partial, content); err != nil {
		_ = os.Remove(partial) // the first error is the one to report
		return err
	}
	return os.Rename(partial, f.path(name))
}

func writeFile(path string, content func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(content(file), file.Close())
}

// journal runs work with a function that adds a line of JSON to a file at once.
func (f folder) journal(name string, work func(add func(any) error) error) error {
	return writeFile(f.path(name), func(w io.Writer) error { return work(json.NewEncoder(w).Encode) })
}
