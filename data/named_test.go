package data

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestMNISTSample(t *testing.T) {
	set := must(Load(t.Context(), Source{Data: "mnist-sample"}))
	if set.Train.Rows() != 4000 || set.Valid.Rows() != 500 || set.Test.Rows() != 500 ||
		*set.Schema.Binarize != 127 || *set.Schema.Image != (Image{Height: 28, Width: 28}) {
		t.Fatalf("got %d, %d and %d rows, %+v", set.Train.Rows(), set.Valid.Rows(), set.Test.Rows(), set.Schema)
	}
	// MNIST's first digit is a 5, whose top stroke is 0 0 3 18 18 18 126 136 175 26 166 255 247 127 0.
	if got := show(set.Train.Slice(0, 1))[150:165]; got != "000000011011100" {
		t.Errorf("the first stroke is %s", got)
	}
	faint := must(Load(t.Context(), Source{Data: "mnist-sample", Binarize: new(0.0)}))
	if got := show(faint.Train.Slice(0, 1))[150:165]; got != "001111111111110" {
		t.Errorf("above 0, the first stroke is %s", got)
	}
	if labels := must(SampleLabels()); len(labels) != 5000 || !slices.Equal(labels[:5], []byte{5, 0, 4, 1, 9}) {
		t.Errorf("%d labels, starting %v", len(labels), labels[:5])
	}
	if !slices.Equal(Names(), []string{"caltech101", "mnist", "mnist-grey", "mnist-sample"}) {
		t.Errorf("names %v", Names())
	}
}

func TestNamedSetLookup(t *testing.T) {
	published := map[string]string{"/train.amat": "1 0\n1 1\n", "/valid.amat": "0 0\n"}
	served, requests := map[string]string{}, 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests++; served[r.URL.Path] == "" {
			w.WriteHeader(http.StatusNotFound)
		}
		must(io.WriteString(w, served[r.URL.Path]))
	}))
	defer server.Close()
	toy := namedSet{image: Image{Height: 1, Width: 2}}
	for _, path := range []string{"/train.amat", "/valid.amat"} {
		toy.files = append(toy.files, remote{server.URL + path, fmt.Sprintf("%x", sha256.Sum256([]byte(published[path])))})
	}
	home, local := t.TempDir(), t.TempDir()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(name, home)
	}
	t.Setenv("HARMONIUM_DATA", local)
	cache := filepath.Join(must(os.UserCacheDir()), "harmonium")
	get := func() (*Set, error) { return load(t.Context(), Source{Data: "toy"}, map[string]namedSet{"toy": toy}) }

	_, err := get()
	wantError(t, err, "404…"+filepath.Join(cache, "train.amat")+"…$HARMONIUM_DATA")
	served["/train.amat"] = "1 0\n"
	_, err = get()
	if wantError(t, err, "SHA-256"); len(must(os.ReadDir(cache))) != 0 {
		t.Error("a failed download left a file behind")
	}

	served, requests = published, 0
	writeFile(t, local, "valid.amat.gz", gzipped(published["/valid.amat"]))
	for range 2 {
		set := must(get())
		if show(set.Train) != "10 11" || show(set.Valid) != "00" || *set.Schema.Image != toy.image || requests != 1 {
			t.Errorf("after %d requests: %s and %s", requests, show(set.Train), show(set.Valid))
		}
	}
	wrong := writeFile(t, local, "train.amat", "1 0\n")
	_, err = get()
	wantError(t, err, wrong+"…SHA-256")
}
