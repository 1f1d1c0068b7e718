package data

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func values(t *Table) (all []float32) {
	for r := range t.Rows() {
		row := make([]float32, t.Columns())
		t.Values(r, row)
		all = append(all, row...)
	}
	return all
}

func TestProbabilitiesAndLabelsInEveryFormat(t *testing.T) {
	src := Source{Types: []string{"Probability"}, FullScale: 255, Label: "2"}
	for _, content := range []string{
		"0,7,255\n1,1,0\n51,3,1\n",
		"Scans\r\n\r\nleft;Digit;right\r\n0;7;255,0\r\n1;1;0\r\n51;3;1\r\n",
		idxFile(0x08, []uint32{3, 3}, []uint8{0, 7, 255, 1, 1, 0, 51, 3, 1}),
		npyFile("<f4", "True", "(3, 3)", []float32{0, 1, 51, 7, 1, 3, 255, 0, 1}),
	} {
		set := wantTable(t, content, src, "01 00 00")
		if got := values(set.Train); !slices.Equal(got, []float32{0, 1, 1.0 / 255, 0, 0.2, 1.0 / 255}) || !slices.Equal(set.Train.labels, []string{"7", "1", "3"}) || !set.Classify {
			t.Errorf("%q: %v, labels %q", content, got, set.Train.labels)
		}
	}
}

func TestAModelsSchemaReadsLaterRowsWithOrWithoutLabels(t *testing.T) {
	for first, later := range map[string][2]string{
		"id,a,kind,b\nx,0.5,cat,1\ny,0,dog,1\n": {"B,a\n0.25,1\n", "KIND,b,a\nemu,0.25,1\n"},
		"x,0.5,cat,1\ny,0,dog,1\n":              {"1,0.25\n", "z,1,emu,0.25\n"},
	} {
		schema := must(loadString(t, first, Source{Types: []string{Probability}, Label: "3", Ignore: []string{"1"}})).Schema
		for i, content := range later {
			if rows := wantTable(t, content, Source{Schema: &schema}, "10").Train; !rows.Grey() || len(rows.labels) != i {
				t.Errorf("%q: labels %q", content, rows.labels)
			}
		}
	}
	schema := Schema{Columns: 2, FullScale: 255}
	if rows := wantTable(t, "1,0\n", Source{Schema: &schema}, "10").Train; rows.Grey() {
		t.Error("a file of 0 and 1 was scaled")
	}
	if rows := wantTable(t, "200,9\n", Source{Schema: &schema, Binarize: new(127.0)}, "10").Train; rows.Grey() {
		t.Error("the threshold was not applied")
	}
}

func TestLabelFiles(t *testing.T) {
	const rows = "1,0\n0,1\n1,1\n"
	for content, want := range map[string]string{
		"cat\ndog\nCat\n": "cat dog Cat", "kind\r\ncat\r\n\r\ndog\r\nemu\r\n": "cat dog emu", "0\n5\n0\n4\n": "5 0 4", "0\n1\n1\n": "0 1 1",
		",kind\n0,7\n1,8\n2,9\n": "7 8 9", gzipped(idxFile(0x08, []uint32{3}, []uint8{5, 0, 4})): "5 0 4",
	} {
		set := wantTable(t, rows, Source{Label: writeFile(t, t.TempDir(), "labels", content)}, "10 01 11")
		if got := strings.Join(set.Train.labels, " "); got != want {
			t.Errorf("%q: got %s", content, got)
		}
	}
	for content, want := range map[string]string{"1\n2\n": "2 labels for 3 rows", "4\n1\n2\n3\n": "4 labels", "1,0\n0,1\n0,1\n": "just one", "a\nb\nNA\n": "missing"} {
		_, err := loadString(t, rows, Source{Label: writeFile(t, t.TempDir(), "labels", content)})
		wantError(t, err, want)
	}
}

func TestLevelsAndLabelsStayWithTheirRows(t *testing.T) {
	dir, text := t.TempDir(), ""
	for i := 2; i < 40; i++ {
		text += fmt.Sprintf("%d,%[1]d\n", i)
	}
	src := Source{Data: writeFile(t, dir, "rows.csv", text), Types: []string{Probability}, FullScale: 255, Label: "1"}
	for _, src.Valid = range []string{"0.3", "none", filepath.Join(dir, "rows.csv")} {
		set := must(Load(t.Context(), src))
		set.pool()
		for r, v := range values(set.Train) {
			if want := fmt.Sprintf("%.0f", 255*v); set.Train.Label(r) != want {
				t.Fatalf("row %d of level %s has the label %s", r, want, set.Train.Label(r))
			}
		}
	}
	sample := must(Load(t.Context(), Source{Data: "mnist-sample", Types: []string{Probability}, Label: "label"}))
	if values(sample.Train.Slice(0, 1))[156] != 126.0/255 || sample.Train.Label(0) != "5" || len(sample.Test.Classes()) != 10 {
		t.Error("mnist-sample lost its levels or its labels")
	}
}

func TestClassesMergeSpellings(t *testing.T) {
	rows := NewTable(5, 1)
	if err := rows.SetLabels([]string{"Dog", "3.0", "dog", "3", "cat"}); err != nil || !slices.Equal(rows.Classes(), []string{"3.0", "cat", "Dog"}) {
		t.Errorf("%q, %v", rows.Classes(), err)
	}
}

func TestGreyAndLabelRefusals(t *testing.T) {
	for want, src := range map[string]Source{
		"line 2…128…--full-scale 255": {Types: []string{Probability}}, "probability for grey": {}, "binary, categorical or real": {Types: []string{"grey"}},
		"leave it out": {Types: []string{Probability}, Binarize: new(1.0)}, "needs --type": {FullScale: 255}, "no such file or column": {Label: "kind"},
	} {
		_, err := loadString(t, "0,1\n128,0\n", src)
		wantError(t, err, want)
	}
}

func TestNumbersAreWrittenAsTheyReadBack(t *testing.T) {
	for _, name := range []string{"a.csv", "a.tsv", "a.npy"} {
		var out strings.Builder
		w := must(NewWriter(&out, name, Output{Rows: 2, View: Means, Schema: Schema{Columns: 2, Names: []string{"=a", "b"}}}))
		w.Write(0, []float32{0.2, 1})
		w.Write(0, []float32{0, 0.6})
		if err := w.Flush(); err != nil {
			t.Fatal(err)
		}
		if got := values(wantTable(t, out.String(), Source{Types: []string{Probability}}, "01 01").Train); !slices.Equal(got, []float32{0.2, 1, 0, 0.6}) {
			t.Errorf("%s: %v", name, got)
		}
	}
	for text, want := range map[string]string{"=1+1": "'=1+1", "a,b": `"a,b"`, "-1": "-1", "1,5": `"1,5"`, "yes": "yes", "-": "'-", "+1": "'+1", "@x": "'@x", "": ""} {
		if got := formatText(text); got != want {
			t.Errorf("%q is written as %q, want %q", text, got, want)
		}
	}
}
