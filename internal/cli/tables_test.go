package cli_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/harmonium/harmonium/internal/conformance"
	"github.com/harmonium/harmonium/models"
)

// survey moves to a new folder with the run "run" on people.csv. In that, a town decides the other columns.
func survey(t *testing.T) {
	t.Chdir(t.TempDir())
	r, text := rand.New(rand.NewPCG(1, 1)), "name,<script>,\"a\"\"b\",height,never,group\n"
	for i := range 400 {
		smokes := []string{"no", "yes", "yes", ""}[max(i%3, 3*(r.IntN(10)/9))]
		text += fmt.Sprintf("p%d,%s,%s,%.2f,0,g%d\n", i, []string{"Oslo", "New York", "=x"}[i%3], smokes, 150+20*float64(i%3)+2*r.NormFloat64(), i%2)
	}
	write(t, "people.csv", text)
	succeed(t, "train --data people.csv --id name --label group --epochs 400 --k 3 --hidden 8 --out run")
}

func table(t *testing.T, line string) [][]string {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(succeed(t, line))).ReadAll()
	conformance.Must(t, err)
	return records
}

func number(t *testing.T, text string) float64 {
	t.Helper()
	v, err := strconv.ParseFloat(text, 64)
	conformance.Must(t, err)
	return v
}

func fails(t *testing.T, line string, status int, want string) {
	t.Helper()
	if got, _, stderr := run(t.Context(), line); got != status || !strings.Contains(stderr, want) {
		t.Errorf("%s: status %d, %s; want %d and %q", line, got, stderr, status, want)
	}
}

func TestAUsersOwnTable(t *testing.T) {
	survey(t)
	write(t, "new.csv", "Height;NAME;never;<script>;\"a\"\"b\"\n150,123456789;=1+1;0;;NA\nNA;b;;new york;yes\n150;odd;0;=x;yes\n170;c;0;Rome;\n")
	filled := table(t, "impute run --data new.csv")
	if got := fmt.Sprint(filled[:2], filled[4]); got != `[[name <script> a"b height never] ['=1+1 Oslo no 150.123456789 0]] [c Rome yes 170 0]` || math.Abs(number(t, filled[2][3])-170) > 4 {
		t.Errorf("imputed %q", filled)
	}
	if p := table(t, "impute run --data new.csv --probabilities"); p[0][3] != "<script>=Oslo" || number(t, p[1][3]) < 0.9 || p[2][2] != "1" {
		t.Errorf("probabilities %q", p)
	}
	if draws := table(t, "impute run --data new.csv --draws 2"); len(draws) != 9 || draws[3][0] != "b" || draws[3][3] == draws[4][3] || draws[2][3] != "150.123456789" {
		t.Errorf("draws %q", draws)
	}
	scores := table(t, "score run --data new.csv")
	if fmt.Sprint(scores[0]) != "[name log_likelihood free_energy]" || number(t, scores[3][1]) > number(t, scores[1][1])-5 || number(t, scores[4][1]) > number(t, scores[1][1])-4 {
		t.Errorf("scores %q", scores)
	}
	for _, row := range table(t, "sample run --count 20 --steps 300 --fix <script>==x")[1:] {
		if row[0] != "'=x" || math.Abs(number(t, row[2])-190) > 30 {
			t.Errorf("drew %q", row)
		}
	}
	if back := table(t, "reconstruct run"); len(back) != 401 || back[2][0] != "p1" || back[2][1] != "New York" {
		t.Errorf("reconstructed %q", back[:3])
	}
	if page := read(t, "run/report.html"); strings.Contains(page, "<script>") || !strings.Contains(page, "&lt;script&gt;=Oslo") {
		t.Error("the report does not keep a name as text")
	}
	fails(t, "sample run --fix height=tall", 2, `"height") is real`)
	write(t, "less.csv", "height,never\n1,0\n")
	fails(t, "score run --data less.csv", 1, `"<script>"`)

	lines := strings.SplitAfter(read(t, "people.csv"), "\n")
	for _, command := range []string{"score run", "score run/model.safetensors", "transform run", "impute run --probabilities"} {
		all := table(t, command+" --data people.csv")
		for _, r := range []int{1, slices.IndexFunc(lines, func(l string) bool { return strings.Contains(l, ",,") })} {
			write(t, "one.csv", lines[0]+lines[r])
			if alone := table(t, command+" --data one.csv"); !slices.Equal(alone[1], all[r]) {
				t.Errorf("%s: %q alone, and %q among the others", command, alone[1], all[r])
			}
		}
	}
}

func TestADBNTakesMixedColumnsAndMissingCells(t *testing.T) {
	survey(t)
	r := result(t, "train --data people.csv --id name --ignore group --label <script> --model dbn --hidden 8,4 --epochs 100 --fine-lr 0.03 --out dbn")
	if r["classification"].(map[string]any)["error"].(float64) > 0.05 || r["eval"].(map[string]any)["bound"] != true {
		t.Errorf("%v", r)
	}
	if classes := table(t, "predict dbn"); classes[2][0] != "p1" || classes[2][1] != "New York" || len(table(t, "sample dbn --steps 9")[1]) != 3 {
		t.Errorf("%q", classes[:3])
	}
}

func TestEverySpellingOfATableGivesTheSameWeights(t *testing.T) {
	t.Chdir(t.TempDir())
	const clean = "1,0,1\n0,1,1\n1,1,0\n0,0,1\n"
	var first *models.Model
	for _, text := range []string{
		clean, "a;b;c\r\n" + strings.NewReplacer(",", ";", "1", "Yes", "0", "No", "\n", "\r\n").Replace(clean),
		strings.NewReplacer(",", " ", "0", "-1").Replace(clean), "0 1:1 3:1\n0 2:1 3:1\n0 1:1 2:1\n0 3:1\n",
	} {
		write(t, "rows", text)
		succeed(t, "train --data rows --epochs 3 --out run --force")
		m, err := models.Load("run/model.safetensors")
		if conformance.Must(t, err); first == nil {
			first = m
		}
		conformance.Near(t, text, m.W, first.W, 0)
	}
}

func TestWideSparseRowsHaveTheirOwnFeatures(t *testing.T) {
	t.Chdir(t.TempDir())
	r, text := rand.New(rand.NewPCG(1, 1)), ""
	for i := range 300 {
		text += fmt.Sprintf("0 %d:1 %d:1 %d:1\n", 1+i%10, 11+i%10, 21+r.IntN(3000))
	}
	write(t, "words.svm", text)
	succeed(t, "train --data words.svm --hidden 16 --epochs 100 --k 1 --valid none --out run")
	features := table(t, "transform run")
	for j, cell := range features[1] {
		if v := number(t, cell); v < 1e-4 || v > 1-1e-4 || cell == features[2][j] {
			t.Fatalf("features %q and %q", features[1], features[2])
		}
	}
}
