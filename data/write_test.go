package data

import (
	"bytes"
	"image/color"
	"image/png"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func randomTable(random *rand.Rand) *Table {
	t := NewTable(1+random.IntN(70), 1+random.IntN(1+random.IntN(200)))
	for r := range t.Rows() {
		for c := range t.Columns() {
			t.Set(r, c, random.IntN(2) == 0)
		}
	}
	return t
}

func TestRoundTrip(t *testing.T) {
	awkward := []string{
		"a", "A", "=1+1", "+x", "-x", "@x", "'=x", "'q'", "'", "", "0", "2.5", "yes", "NA", "#", "# x", "x y", "x,y", "x;y", "x\ty",
		`a"b`, `"`, "two\nlines", "<script>", "é", pandasIndex, "|",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		table, s := randomTable(random), Schema{}
		name := []string{"-", "t.csv", "t.TSV", "t.txt", "t.amat", "t.npy"}[random.IntN(6)]
		if name != "t.npy" && random.IntN(2) == 0 {
			for range table.Columns() {
				s.Names = append(s.Names, awkward[random.IntN(len(awkward))])
			}
		}
		var out strings.Builder
		if err := Write(&out, name, table, s); err != nil {
			t.Fatal(err)
		}
		set, err := loadString(t, out.String(), Source{})
		if err != nil {
			t.Fatalf("%s with names %q: %v", name, s.Names, err)
		}
		// Comparing words also shows that unused bits are zero.
		if !slices.Equal(set.Train.words, table.words) || set.Schema.Columns != table.Columns() || !slices.Equal(set.Schema.Names, s.Names) {
			t.Fatalf("%s with names %q came back as %+v:\n%s", name, s.Names, set.Schema, out.String())
		}
	}
}

func TestNamesStayTextInASpreadsheet(t *testing.T) {
	var out strings.Builder
	err := Write(&out, "", NewTable(1, 4), Schema{Names: []string{"=1+1", "@x", `a"b`, "plain"}})
	if want := "'=1+1,'@x,\"a\"\"b\",plain\n0,0,0,0\n"; err != nil || out.String() != want {
		t.Errorf("got %q, %v", out.String(), err)
	}
}

func TestPNG(t *testing.T) {
	table := must(FromRows([][]int{{0, 0, 0, 0}, {1, 1, 0, 1}}))
	for want, shape := range map[string]*Image{
		"+++++++ +..+##+ +..+.#+ +++++++":     nil,
		"+++++++ +..+#.+ +..+##+ +++++++":     {Height: 2, Width: 2, ColumnMajor: true},
		"+++++++++++ +....+##.#+ +++++++++++": {Height: 1, Width: 4},
	} {
		var out bytes.Buffer
		if err := Write(&out, "t.png", table, Schema{Image: shape}); err != nil {
			t.Fatal(err)
		}
		picture := must(png.Decode(&out))
		lines := make([]string, picture.Bounds().Dy())
		for y := range lines {
			for x := range picture.Bounds().Dx() {
				lines[y] += string(".+#"[color.GrayModel.Convert(picture.At(x, y)).(color.Gray).Y/100])
			}
		}
		if got := strings.Join(lines, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestRefusedOutput(t *testing.T) {
	for name, want := range map[string]string{"t.png": "t.png…5 columns…square", "t.xlsx": "t.xlsx….npy"} {
		wantError(t, CheckOutput(name, Schema{Columns: 5}), want)
		wantError(t, Write(io.Discard, name, NewTable(1, 5), Schema{}), want)
	}
	wantError(t, Write(io.Discard, "", NewTable(1, 5), Schema{Names: []string{"a"}}), "5 columns with 1 names")
}

func TestSequencesRefuseProbabilities(t *testing.T) {
	set := must(loadString(t, ">a\nAC\n>b\nCA\n", Source{}))
	_, err := NewWriter(io.Discard, "t.fasta", Output{Schema: set.Schema, View: Probabilities})
	wantError(t, err, "t.fasta…probabilities….csv")
}
