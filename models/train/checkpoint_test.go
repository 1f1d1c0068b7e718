package train_test

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph/cpu"
	"github.com/harmonium/harmonium/internal/conformance"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/train"
	"github.com/harmonium/harmonium/optim"
)

func TestATrainingStoppedAtEveryChanceEndsAsAnUnbrokenOne(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for i, kind := range append(conformance.Kinds(), models.DBN) {
		teacher := conformance.MixedModel(r, models.RBM, conformance.Columns([]string{"rb3", "bbbb", "b3b", "bb2"}[i]), 2, 1)
		rows, _ := conformance.MixedRows(r, teacher, 141)
		labels := make([]string, rows.Rows())
		for row := range labels {
			labels[row] = fmt.Sprint(rows.At(row, 0))
		}
		conformance.Must(t, rows.SetLabels(labels))
		set := &data.Set{Schema: teacher.Schema, Train: conformance.Hidden(r, rows, 0.05), Valid: rows.Spread(20), Classify: true}
		c := train.DefaultsFor(kind, rows)
		c.Batch, c.K, c.Epochs, c.FineEpochs, c.Hidden, c.MaxHidden, c.Permute = 2, 1, 3, 3, 5, 150, 0.5
		c.Optimizer, c.Rate, c.Rule, c.Temperatures = optim.Names()[i], 0.01, []string{train.PT, train.CD, train.PCD, train.PCD}[i], 2
		if kind != models.DBN {
			c.EvalEvery, c.CheckSteps = 1, 20
		}
		var logs [2][]train.Epoch
		observer := func(n int) train.Observer {
			return train.Observer{Epoch: func(e train.Epoch) error { logs[n] = append(logs[n], e); return nil }}
		}
		want, err := train.Fit(t.Context(), cpu.New(1), set, c, observer(0))
		conformance.Must(t, err)

		var got train.Result
		var saved bytes.Buffer
		stops, logged := 0, 0
		for err = context.Canceled; errors.Is(err, context.Canceled); stops++ {
			ctx, cancel := context.WithCancel(t.Context())
			o := observer(1)
			o.Advance = func(int, int) { cancel() }
			o.Keeper = &train.Keeper{Due: func() bool { return false }, Save: func(c *train.Checkpoint) error {
				saved.Reset()
				logged = len(logs[1])
				return gob.NewEncoder(&saved).Encode(c)
			}}
			if logs[1] = logs[1][:logged]; saved.Len() > 0 {
				conformance.Must(t, gob.NewDecoder(&saved).Decode(&o.Keeper.From))
			}
			got, err = train.Fit(ctx, cpu.New(2), set, c, o)
			if cancel(); stops > 100 {
				t.Fatalf("%s makes no progress", kind)
			}
		}
		conformance.Must(t, err)
		a, failure := got.Stack.MarshalBinary()
		b, err := want.Stack.MarshalBinary()
		if errors.Join(failure, err) != nil || !bytes.Equal(a, b) || got.Epoch != want.Epoch || got.Updates != want.Updates || !reflect.DeepEqual(logs[0], logs[1]) || stops < 9 {
			t.Errorf("%s after %d stops: %+v, want %+v; logs %+v", kind, stops, got, want, logs)
		}
	}
}
