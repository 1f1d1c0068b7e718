package data

import (
	"archive/zip"
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

// spell shows a table's cells, with ? for those that are missing.
func spell(t *Table) string {
	var rows []string
	for r := range t.Rows() {
		cells := t.Cells(r)
		for c, span := range t.Schema().Spans() {
			if t.Missing(r, span.First) {
				cells[c] = "?"
			}
		}
		rows = append(rows, strings.Trim(fmt.Sprint(cells), "[]"))
	}
	return strings.Join(rows, " / ")
}

func wantCells(t *testing.T, content string, src Source, want string) *Set {
	t.Helper()
	set, err := loadString(t, content, src)
	if err != nil {
		t.Fatalf("%q: %v", content, err)
	}
	if got := spell(set.Train); !strings.EqualFold(got, want) {
		t.Fatalf("%q: got %s, want %s; notes %q", content, got, want, set.Notes)
	}
	return set
}

func npzFile(arrays ...string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for i := 0; i < len(arrays); i += 2 {
		must(must(w.Create(arrays[i] + ".npy")).Write([]byte(arrays[i+1])))
	}
	w.Close()
	return out.String()
}

const mixed = "id,size,town,smoker\na,1.5,New York,yes\nb,-2.25,Oslo,\nc,NA,Oslo,no\nd,3,,no\n"

func TestAMixedTableAsPeopleSaveIt(t *testing.T) {
	clean := wantCells(t, mixed, Source{ID: "id"}, "1.5 New York yes / -2.25 Oslo ? / ? Oslo no / 3 ? no")
	for name, content := range map[string]string{
		"Excel in Europe": "\ufeffPeople;;;\r\n;;;\r\nID;Size;Town;Smoker\r\na;1,5;New York;TRUE\r\nb;-2,25;Oslo;#N/A\r\nc;;OSLO;FALSE\r\nd;3;;FALSE\r\n;;;\r\n",
		"pandas":          ",id,size,town,smoker\n0,a,1.5,New York,1.0\n1,b,-2.25,Oslo,\n2,c,,Oslo,0.0\n3,d,3.0,,0.0\n",
		"R":               `"id" "size" "town" "smoker"` + "\n" + `"1" "a" 1.5 "New York" "yes"` + "\n" + `"2" "b" -2.25 "Oslo" NA` + "\n" + `"3" "c" NA "Oslo" "no"` + "\n" + `"4" "d" 3 NA "no"`,
		"tabs and spins":  gzipped("# note\nid\tsize\ttown\tsmoker\na\t1.5e0\tNew York\t+1\nb\t-2.25\t Oslo.\tNone\n\nc\tNaN\toslo\t-1\nd\t3\t?\t-1\n"),
	} {
		set, err := loadString(t, content, Source{ID: "id"})
		if err != nil || !reflect.DeepEqual(values(set.Train), values(clean.Train)) || !reflect.DeepEqual(set.Train.gaps, clean.Train.gaps) || set.Train.ID(3) != "d" {
			t.Errorf("%s: %v, %+v", name, err, set)
		}
	}
	if size := clean.Schema.Types[0]; size.Mean != 0.75 || math.Abs(size.Scale-math.Sqrt(4.875)) > 1e-12 {
		t.Errorf("standardised by %+v", size)
	}
}

func TestTypesThatAreInferred(t *testing.T) {
	for content, want := range map[string]string{
		"1,NA,0\n1,,1\n0,1,\n#N/A,0,1\n":                                             "1 ? 0 / 1 ? 1 / 0 1 ? / ? 0 1",
		"a,b\n1,\n0,\n1,1\n":                                                         "1 ? / 0 ? / 1 1",
		"5.1,3.5,setosa\n4.9,3,virginica\n":                                          "5.1 3.5 setosa / 4.9 3 virginica",
		"land,2020,2021\nx,1.5,2\nx,3,4\n":                                           "x 1.5 2 / x 3 4",
		"p;x;s\ne;x;y\np;b;s\n":                                                      "p x s / e x y / p b s",
		"colour shape\nred round\nblue flat\n":                                       "red round / blue flat",
		"age,sex\nage 25 to 30,m\nage 31 to 40,f\n":                                  "age 25 to 30 m / age 31 to 40 f",
		"cover,ok\nNone,yes\nFull,maybe\nNone,no\n":                                  "None yes / Full maybe / None no",
		">s1 first\nAC-\nt\n\n>s2\nAN.G\n":                                           "A C - T / A ? - G",
		">s1\nLN\n>s2\nXE\n":                                                         "L N / ? E",
		"# made by hand\n+1 1:1 3:1\n-1\n2 qid:7 2:1 # x":                            "1 0 1 / 0 0 0 / 0 1 0",
		"1 0:2.5 1:1\n0 0:-4\n":                                                      "2.5 1 / -4 0",
		npyFile("<f4", "True", "(2, 2)", []float32{1, float32(math.NaN()), 2.5, -1}): "1 2.5 / ? -1",
		npzFile("y", npyFile("|u1", "False", "(1,)", []uint8{7}), "X", npyFile(">i2", "False", "(1, 2)", []int16{1, -1})): "1 -1",
	} {
		wantCells(t, content, Source{}, want)
	}
	set := must(loadString(t, "q,age,gene\n2,31,AA\n10,47,Aa\n2,52,aa\n10,68,AA\n", Source{}))
	if got := fmt.Sprint(set.Schema.UnitNames()); got != "[q=2 q=10 age gene=AA gene=Aa gene=aa]" {
		t.Error(got)
	}
}

func TestTypesThatAreAmbiguous(t *testing.T) {
	names := ""
	for i := range 9 {
		names += fmt.Sprintf("%d,n%d,1.5\n", i+1, i)
	}
	for content, want := range map[string]string{
		"0,128,255\n0,0,7\n":         `line 1, column 2: "128"…--binarize…--type real`,
		"a,b\n0.2,0.9\n0.5,1\n":      `line 2, column 1 ("a"): "0.2"…probability`,
		"a,b\n1.5,0\n2.5,1\n3.5,7\n": `line 4, column 2 ("b"): "7" is not 0 or 1`,
		"a,b\n1.5,x\nabc,x\n":        `line 3, column 1 ("a"): "abc"…--type "a"=categorical`,
		"n,name,x\n" + names:         `"2" may be an id…--id "n"`,
		"x,name\n" + strings.NewReplacer(",1.5", "", ",n", ".5,n").Replace(names): `"n0" is one of 9 different texts…--id "name"`,
		"a,b\nx,1.5\nx,2.5\nTotal,4\n\n":                                          "line 4…totals",
		"a;b\n1,5;28.271\n":                                                       `"28.271"…thousands`,
		">a\nACG\n>b\nAC\n":                                                       `"b" has 2 residues…align`,
		"1 1:1\n1 3:1 2:1\n":                                                      `line 2: "2:1"`,
		"1 1:1\n1 99999999:1\n":                                                   "line 2…limit",
		npzFile("indptr", "", "a", ""):                                            "sparse",
		npzFile("a", npyFile("|u1", "False", "(9999999999, 99)", []uint8{1})): "limit",
	} {
		_, err := loadString(t, content, Source{})
		wantError(t, err, want)
	}
	_, err := loadString(t, "5.1,3.5\n", Source{Types: []string{Binary}})
	wantError(t, err, `line 1, column 1: "5.1"…--binarize…--type real`)
	wantCells(t, "0,1,2\n1.5,0,7\n", Source{Types: []string{Real}}, "1.5 0 7")
	wantCells(t, "zip,n,g\n01234,0,200\n7,3,9\n", Source{Types: []string{"zip=categorical", "2=real"}, Binarize: new(127.0)}, "01234 0 1 / 7 3 0")
}

func TestLaterFilesAreReadByTheModelsTypes(t *testing.T) {
	schema := must(loadString(t, mixed, Source{ID: "id"})).Schema
	set := wantCells(t, "smoker,town,ID,size,more\nTRUE,oslo,=1+1,1,x\n,Rome,z,0,y\n", Source{Schema: &schema}, "1 Oslo yes / 0 ? ?")
	if got := schema.Surprise(set.Train, 1); got != math.Log(6) || schema.Surprise(set.Train, 0) != 0 {
		t.Errorf("an unknown category costs %g", got)
	}
	for view, want := range map[View]string{
		Likeliest:     "id,size,town,smoker\nz,0,Rome,yes\n",
		Probabilities: "id,size,\"town=New York\",town=Oslo,smoker\nz,0,0.25,0.75,0.625\n",
	} {
		var out strings.Builder
		w := must(NewWriter(&out, "", Output{Schema: schema, View: view, Rows: 1, From: set.Train, Keep: true}))
		if w.Write(1, []float32{9, 0.25, 0.75, 0.625}); w.Flush() != nil || out.String() != want {
			t.Errorf("got %q, want %q", out.String(), want)
		}
	}
	for content, want := range map[string]string{"size,town\n1,Oslo\n": `lacks…"smoker"`, "size,town,smoker\nbig,Oslo,no\n": `"big"`, "size,town,smoker\n1,Oslo,2\n": `"2" is not 0 or 1`} {
		_, err := loadString(t, content, Source{Schema: &schema})
		wantError(t, err, want)
	}
	if got := spell(must(schema.Given([]string{"Town=oslo", "3=no"}))); got != "? Oslo no" {
		t.Error(got)
	}
	_, err := schema.Given([]string{"town=Rome"})
	wantError(t, err, `no category "Rome"…"Oslo"`)
}

func TestRandomTablesSurviveWritingAndSending(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 50 {
		s := Schema{Columns: 2 + r.IntN(70)}
		for c := range s.Columns {
			s.Names = append(s.Names, fmt.Sprint("c ", c))
			s.Types = append(s.Types, []Column{{Type: Binary}, {Type: Binary, Categories: []string{"No", "Yes"}}, {Type: Real, Mean: 1e9, Scale: 0.5}, {Type: Categorical, Categories: []string{"-", "2", "=a", `b,"c"`}}}[r.IntN(4)])
		}
		table, units := s.NewTable(1+r.IntN(5)), make([]float32, s.Units())
		for row := range table.Rows() {
			clear(units)
			for _, span := range s.Spans() {
				units[span.First+r.IntN(span.End-span.First)] = map[string]float32{Binary: float32(r.IntN(2)), Real: r.Float32(), Categorical: 1}[span.Type]
			}
			table.SetValues(row, units)
		}
		var text, encoded bytes.Buffer
		var sent *Table
		if err := errors.Join(Write(&text, "", table, s), gob.NewEncoder(&encoded).Encode(table), gob.NewDecoder(&encoded).Decode(&sent)); err != nil {
			t.Fatal(err)
		}
		wantCells(t, text.String(), Source{Schema: &s}, spell(table))
		if !reflect.DeepEqual(values(sent), values(table)) {
			t.Fatalf("%s arrived as %s", spell(table), spell(sent))
		}
	}
}
