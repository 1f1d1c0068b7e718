package train_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/cpu"
	"github.com/harmonium/harmonium/internal/conformance"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/infer"
	"github.com/harmonium/harmonium/models/likelihood"
	"github.com/harmonium/harmonium/models/train"
)

func TestEachLayerIsTrainedOnTheProbabilitiesBelow(t *testing.T) {
	set, truth := teacher()
	for _, kind := range conformance.Kinds() {
		c := train.Defaults(models.DBN, 3000, 7)
		c.Layer, c.Sizes, c.Beta, c.Rate, c.Epochs = kind, train.Sizes{6, 5}, 1.1, 0.3, 30
		r := fit(t, cpu.New(1), set, c)
		first := fit(t, cpu.New(1), set, c.Stacked()[0])
		features := data.NewGreyTable(set.Train.Rows(), first.Hidden)
		err := first.Stack.Tabulate(context.Background(), cpu.New(1), set.Train, 0, features, models.Nets.Features)
		conformance.Must(t, err)
		second := fit(t, cpu.New(1), &data.Set{Train: features}, c.Stacked()[1])
		if !reflect.DeepEqual(r.Stack.Layers, []*models.Model{first.Model, second.Model}) || r.Updates != 2*first.Updates {
			t.Errorf("%s: the stack is not its layers, trained in turn", kind)
		}
		score, err := likelihood.EvaluateStack(context.Background(), cpu.New(1), r.Stack, set.Valid, likelihood.Options{})
		if best := truth.NLL(set.Valid); err != nil || score.NLL > (best+score.Baseline)/2 {
			t.Errorf("%s: %+v, %v; the teacher has %g", kind, score, err, best)
		}
	}
}

func TestGreyRowsOfZerosAndOnesTrainAsBitsDo(t *testing.T) {
	set, _ := teacher()
	grey, values := data.NewGreyTable(set.Train.Rows(), 7), make([]float32, 7)
	for r := range grey.Rows() {
		set.Train.Values(r, values)
		grey.SetValues(r, values)
	}
	c := train.Defaults(models.RBM, 3000, 7)
	c.Epochs, c.Batch, c.K = 1, 1000, 1
	for _, c.Rule = range []string{train.CD, train.PCD} {
		conformance.Near(t, c.Rule, fit(t, cpu.New(1), &data.Set{Train: grey}, c).Model.W, fit(t, cpu.New(1), set, c).Model.W, 1e-6)
	}
}

// Adam's first mean is the gradient itself.
func TestFineTuningFollowsTheGradientOfTheLoss(t *testing.T) {
	for _, kind := range conformance.Kinds() {
		r := rand.New(rand.NewPCG(2, 2))
		s := conformance.Stack(r, kind, 1, 4, 3, 3, 2)
		run := func() map[string]graph.Matrix {
			p := train.FineProgram(s, train.Config{FineRate: 0.01}, 2)
			feed := p.NewFeed(1)
			feed["data"].Bits[0], feed["data"].Bits[1], feed["targets"].Bits[0], feed["targets"].Bits[1] = 5, 14, 1, 2
			copy(feed["row shares"].Floats, []float32{0.5, 0.5})
			return conformance.Execute(t, cpu.New(1), p, 1, feed)
		}
		got := run()
		for i, m := range s.Layers {
			for name, values := range map[string]graph.Matrix{"W": m.W, "b": m.B} {
				want := graph.NewMatrix(values.Shape, graph.Real)
				for k, v := range values.Floats {
					for _, step := range []float32{0.01, -0.01} {
						values.Floats[k] = v + step
						want.Floats[k] -= run()["sum of losses"].Floats[0] / step / 2
					}
					values.Floats[k] = v
				}
				conformance.Near(t, fmt.Sprint(kind, i, name), got[models.Prefix(i)+name+" mean"], want, 1e-3)
			}
		}
	}
}

// No line separates the parity of two columns, so the hidden layers must learn it.
func TestAClassifierLearnsParity(t *testing.T) {
	rows, labels := data.NewTable(256, 4), make([]string, 256)
	for r := range labels {
		rows.Row(r)[0], labels[r] = uint64(r%16), []string{"even", "odd", "Odd", "EVEN"}[r%4]
	}
	conformance.Must(t, rows.SetLabels(labels))
	for _, kind := range conformance.Kinds() {
		c := train.Defaults(models.DBN, 256, 4)
		c.Layer, c.Layers, c.Epochs, c.FineEpochs, c.FineRate, c.Dropout = kind, 1, 30, 300, 0.05, 0.05
		var last train.Epoch
		r, err := train.Fit(context.Background(), cpu.New(1), &data.Set{Train: rows, Valid: rows, Classify: true}, c, train.Observer{Epoch: func(e train.Epoch) error { last = e; return nil }})
		conformance.Must(t, err)
		p, err := infer.Predict(context.Background(), cpu.New(1), r.Stack.Classifier, rows)
		if err != nil || p.ErrorRate(rows) > 0 || len(r.Stack.Classifier.Classes) != 2 || last.Layer != 2 || math.IsNaN(last.Loss) || last.Updates != r.Updates {
			t.Errorf("%s: error rate %g, %v; the last epoch was %+v", kind, p.ErrorRate(rows), err, last)
		}
	}
}
