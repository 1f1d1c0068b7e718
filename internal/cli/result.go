package cli

import (
	"fmt"

	"github.com/harmonium/harmonium/internal/report"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/train"
)

// outcomeOf is the result of train or tune, as it is printed and stored.
type outcomeOf struct {
	*Searched
	trained
}

// Searched is what tune adds. It is exported so that JSON can fill it.
type Searched struct {
	Method    string         `json:"method"`
	Objective string         `json:"objective"`
	Best      report.Trial   `json:"best"`
	Finalists []report.Trial `json:"finalists"`
	Trials    int            `json:"trials"`
	Updates   int64          `json:"updates"`
}

type trained struct {
	provenance
	Out            string          `json:"out"`
	ModelSHA256    string          `json:"model_sha256"`
	Model          models.Kind     `json:"model"`
	Layers         []int           `json:"layers"` // their hidden units
	Settings       map[string]any  `json:"settings"`
	Training       train.Result    `json:"training"`
	Eval           *evaluation     `json:"eval"`
	Reconstruction *reconstruction `json:"reconstruction,omitempty"` // of rows that have no likelihood
	Classification *classification `json:"classification,omitempty"`
}

// scored says which rows a figure is of.
type scored struct {
	Split string `json:"split"` // "all" if the data has only one
	Rows  int    `json:"rows"`
}

func (s scored) String() string {
	if s.Split == "all" {
		return fmt.Sprintf("all %d rows", s.Rows)
	}
	return fmt.Sprintf("%d %s rows", s.Rows, s.Split)
}

type reconstruction struct {
	scored
	RMSE float64 `json:"rmse"`
}

func (r *reconstruction) String() string {
	return fmt.Sprintf("RMSE      %.4f per cell in reconstructing %s\n", r.RMSE, r.scored)
}

type classification struct {
	scored
	Error float64 `json:"error"`
}

func (c *classification) String() string {
	return fmt.Sprintf("Error     %.2f%% of %s get the wrong class\n", 100*c.Error, c.scored)
}

func (o outcomeOf) String() (text string) {
	if s := o.Searched; s != nil && s.Best.Score != nil {
		text = fmt.Sprintf("Winner    %s\n          trial %d of %d by %s, with %s %.4g as a candidate\n", describe(s.Best.Params), s.Best.ID, s.Trials, s.Method, s.Objective, *s.Best.Score)
	} else if o.Settings != nil {
		text = fmt.Sprintf("Settings  %s\n", describe(o.Settings))
	}
	sizes := train.Sizes(o.Layers)
	if sizes == nil {
		sizes = train.Sizes{o.Training.Hidden}
	}
	if text += fmt.Sprintf("Model     %s with %s hidden units", o.Model, sizes); o.Training.Capped {
		text += " (it reached --max-hidden)"
	}
	if text += fmt.Sprintf(", at epoch %d\n", o.Training.Epoch); o.Classification != nil {
		text += o.Classification.String()
	}
	if o.Reconstruction != nil {
		text += o.Reconstruction.String()
	}
	if o.Eval != nil {
		text += o.Eval.String()
	}
	return text
}
