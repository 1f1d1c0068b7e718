package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/internal/experiments"
	"github.com/harmonium/harmonium/internal/report"
	"github.com/harmonium/harmonium/models"
)

func reportCommand() *cli.Command {
	return command(&cli.Command{
		Name: "report", Usage: "Write a run's HTML report again", ArgsUsage: "RUN",
		Description: `Every run of train, tune and reproduce ends by writing report.html in its folder. This does
the same for an older or an interrupted run.

  harmonium report runs/train-1`,
	}, runReport, dataFlags(), computeFlags())
}

func runReport(in *invocation) error {
	f := folder(in.Args().First())
	if !f.has(configFile) {
		return fmt.Errorf("%s is not a run folder: it has no %s", f, configFile)
	}
	if err := in.reportAgain(f); err != nil {
		return err
	}
	return in.print(map[string]string{"report": f.path(reportFile)}, fmt.Sprintf("Wrote %s\n", f.path(reportFile)))
}

func (in *invocation) reportAgain(f folder) error {
	for _, name := range []string{experiments.AdaptiveStep, experiments.InfiniteRBM} {
		if f.has(journalFile(name)) {
			e, err := f.experiment(name)
			if err == nil {
				_, err = f.writeOutcome(name, e)
			}
			return err
		}
	}
	b, err := in.backend()
	if err != nil {
		return err
	}
	s, err := in.model()
	if err != nil {
		return err
	}
	given := in.IsSet("data")
	set, err := in.modelData(s.Bottom(), false)
	if err != nil && given {
		return err
	} else if err != nil {
		in.note("the report goes without the data: %v", err)
	}
	return in.writeRunReport(b, f, s, set)
}

// writeRunReport reads the rest from the folder. set may be nil.
func (in *invocation) writeRunReport(b graph.Backend, f folder, s *models.Stack, set *data.Set) (err error) {
	r := report.Run{Title: fmt.Sprintf("Harmonium: %s", s.Kind()), Stack: s, Summary: "The run did not finish."}
	if set != nil {
		r.Rows = cmp.Or(set.Valid, set.Train)
	}
	if r.Settings, err = readConfig(f.path(configFile)); err != nil {
		return err
	}
	var results []outcomeOf
	if err := errors.Join(readAll(f.path(resultFile), &results), readAll(f.path(logFile), &r.Epochs), readAll(f.path(trialsFile), &r.Trials)); err != nil {
		return err
	}
	if r.Objective, _ = r.Settings["objective"].(string); results != nil {
		results[0].Settings = nil // which have their own table
		r.Summary = results[0].String()
	}
	page, err := r.Page(in.Context.Context, b)
	if err != nil {
		return err
	}
	return f.writePage(page)
}

// readAll appends the JSON values of a file, if it exists. A kill may have cut the last one short.
func readAll[T any](path string, values *[]T) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	for decoder := json.NewDecoder(file); ; {
		var v T
		if err := decoder.Decode(&v); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s is damaged: %w", path, err)
		}
		*values = append(*values, v)
	}
}

func (f folder) writePage(page report.Page) error {
	figures := folder(f.path(figuresFolder))
	err := os.MkdirAll(string(figures), 0o777)
	for _, s := range page.Sections {
		for _, figure := range s.Figures {
			err = errors.Join(err, os.WriteFile(figures.path(figure.Name+"."+figure.Format), figure.Content, 0o666))
		}
	}
	return cmp.Or(err, f.write(reportFile, page.WriteHTML))
}
