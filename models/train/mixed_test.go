package train_test

import (
	"math/rand/v2"
	"testing"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph/cpu"
	"github.com/harmonium/harmonium/internal/conformance"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/train"
)

// Filling the gaps with zeros or with means would leave the student tenths of a nat behind.
func TestAStudentLearnsAMixedTeacherThroughMissingCells(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 1))
	for _, letters := range []string{"bbbbbb", "3b4b", "r3b"} {
		teacher := conformance.MixedModel(r, models.RBM, conformance.Columns(letters), 2, 1.5)
		rows, logZ := conformance.MixedRows(r, teacher, 6000)
		set := &data.Set{Schema: teacher.Schema, Train: conformance.Hidden(r, rows, 0.3)}
		for i, kind := range conformance.Kinds() {
			c := train.DefaultsFor(kind, set.Train)
			c.Hidden, c.MaxHidden, c.Epochs, c.K, c.L1, c.Beta = 4, 4, 40, 3, 0, 1.3
			c.Rule, c.Temperatures = []string{train.PT, train.PCD, train.PCD}[i], 2
			student := fit(t, cpu.New(1), set, c).Model
			_, studentLogZ := conformance.MixedRows(r, student, 1)
			behind := studentLogZ - logZ
			for row := range 1000 {
				behind += (conformance.Points(teacher, rows, row)[0].LogWeight - conformance.Points(student, rows, row)[0].LogWeight) / 1000
			}
			if behind > 0.04 {
				t.Errorf("%s on %s is %.3f nats behind", kind, letters, behind)
			}
		}
	}
}
