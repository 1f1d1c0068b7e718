package journal_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/internal/conformance"
	"github.com/harmonium/harmonium/internal/journal"
)

func open(t *testing.T, path string) *journal.Journal {
	j, err := journal.Open(path)
	conformance.Must(t, err)
	return j
}

func TestAJournalCutAnywhereKeepsItsWholeLines(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	j := open(t, path)
	conformance.Must(t, errors.Join(j.Add("<a>", 0.1), j.Add("a much longer name", 2.0)))
	whole, err := os.ReadFile(path)
	conformance.Must(t, err)
	for n := range len(whole) + 1 {
		conformance.Must(t, os.WriteFile(path, whole[:n], 0o600))
		conformance.Must(t, open(t, path).Add("c", 3.0))
		j, lines := open(t, path), bytes.Count(whole[:n], []byte("\n"))
		var a, b, c float64
		if j.Find("<a>", &a) != (lines > 0) || j.Find("a much longer name", &b) != (lines > 1) || !j.Find("c", &c) || lines > 0 && a != 0.1 || c != 3 {
			t.Fatalf("cut at %d: %g, %g, %g", n, a, b, c)
		}
	}
	conformance.Must(t, os.WriteFile(path, bytes.Replace(whole, []byte("0.1"), []byte("0.2"), 1), 0o600))
	if _, err := journal.Open(path); err == nil || !strings.Contains(err.Error(), "line 1, is damaged") {
		t.Error(err)
	}
}
