package models_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/internal/conformance"
	"github.com/harmonium/harmonium/models"
)

func TestAStackSurvivesItsFile(t *testing.T) {
	r, path := rand.New(rand.NewPCG(1, 1)), filepath.Join(t.TempDir(), "model")
	s := conformance.Stack(r, models.IRBM, 1, 4, 3, 5)
	s.Bottom().Schema.FullScale = 255
	for _, s.Classifier = range []*models.Classifier{nil, {Stack: conformance.Stack(r, models.ORBM, 1, 4, 3, 5, 2), Classes: []string{"a\"b", "<c>"}}} {
		var file bytes.Buffer
		conformance.Must(t, s.Write(&file))
		conformance.Must(t, os.WriteFile(path, file.Bytes(), 0o600))
		if got, err := models.LoadStack(path); err != nil || !reflect.DeepEqual(got, s) {
			t.Errorf("got %+v, %v", got, err)
		}
		if _, err := models.Load(path); err == nil || !strings.Contains(err.Error(), "LoadStack") {
			t.Errorf("as one model: %v", err)
		}
	}
	s.Layers[1] = conformance.Model(r, models.RBM, 4, 2, 1)
	if err := s.Write(new(bytes.Buffer)); err == nil || !strings.Contains(err.Error(), "layer 2") {
		t.Errorf("layers that do not fit: %v", err)
	}
}
