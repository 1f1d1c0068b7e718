package data

import (
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
)

func TestTextAsPeopleSaveIt(t *testing.T) {
	const named = "a,b,c\n1,0,1\n0,1,1\n"
	utf16 := func(order unicode.Endianness) string {
		return must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String("a\tb\tc\r\n1\t0\t1\r\n0\t1\t1\r\n"))
	}
	withNames := map[string]string{
		"clean":              named,
		"gzip":               gzipped(named),
		"BOM":                "\ufeff" + named,
		"UTF-16LE":           utf16(unicode.LittleEndian),
		"UTF-16BE":           utf16(unicode.BigEndian),
		"CR":                 "a,b,c\r1,0,1\r0,1,1\r",
		"pipes":              "a | b | c\n1 | 0 | 1\n0 | 1 | 1\n",
		"quotes":             `"a","b","c"` + "\n" + `"1","0","1"` + "\n" + `"","",""` + "\n" + `"0", "1" ,"1"`,
		"titles":             "Survey, wave 1\nExported 2024-01-05\n\n" + named,
		"padded title":       "Survey,,\n,,\n" + named + ",,\n",
		"Excel's hint":       "sep=;\na;b;c\n1;0;1\n0;1;1\n",
		"comments":           "#made by hand\n# x,y,z\na,b,c\n1,0,1\n# 1,1,1\n#end\n0,1,1\n",
		"trailing":           "a,b,c,\n1,0,1,\n0,1,1,,\n",
		"trailing rows only": "a,b,c\n1,0,1,\n0,1,1,\n",
		"decimal commas":     "a;b;c\n1,0;0,0;1,000\n0,00;1,0;1,0\n",
		"pandas":             ",a,b,c\n7,1,0,1\n3,0,1,1\n",
		"pandas twice":       "Unnamed: 0,a,b,c\n0,True,False,True\n1,False,True,True\n",
		"R write.csv":        `"","a","b","c"` + "\n" + `"1",TRUE,FALSE,TRUE` + "\n" + `"2",FALSE,TRUE,TRUE`,
		"R write.table":      `"a" "b" "c"` + "\n" + `"x y" 1 0 1` + "\n" + `"z" 0 1 1`,
		"R unquoted":         "a b c\n1 1 0 1\n2 0 1 1\n",
	}
	without := map[string]string{
		"amat":           "1 0 1\n0 1 1\n",
		"aligned":        "  1   0\t1 \n  0   1   1\n",
		"no last LF":     "1,0,1\n0,1,1",
		"yes and no":     "Yes,NO,yes\nno,YES,tRuE\n",
		"savetxt":        "# a b c\n1.000000000000000000e+00 0.000000000000000000e+00 1.0e+00\n-0.0 +1 10e-1\n",
		"title":          "My small survey of 2024\n1,0,1\n0,1,1\n",
		"two-word title": "My survey\n1 0 1\n0 1 1\n",
		"pandas":         ",0,1,2\n0,1,0,1\n1,0,1,1\n",
		"pandas unnamed": "0,1,2\n1.0,0.0,1.0\n0.0,1.0,1.0\n",
	}
	for kind, files := range map[string]map[string]string{"a b c": withNames, "": without} {
		for name, content := range files {
			t.Run(kind+"/"+name, func(t *testing.T) {
				set := wantTable(t, content, Source{}, "101 011")
				if got := strings.Join(set.Schema.Names, " "); got != kind || set.Schema.Ignore != nil {
					t.Errorf("schema %+v, want names %q", set.Schema, kind)
				}
			})
		}
	}
}

func TestTextEdges(t *testing.T) {
	for _, c := range []struct{ content, ignore, want, note string }{
		{"1\n0\n\n1\n", "", "1 0 1", "skipped 1 empty"},
		{"0,1\n1,1\n", "", "01 11", "line 1 was read as a row"},
		{",0,1\n0,1,1\n1,0,1\n", "", "11 01", "an index"},
		{"1,0;0,0\n0,0;1,0\n", "", "10 01", ""},
		{"No,a,b,c,2024\n7,1,0,1,1\n", "no", "1011", `left out column 1 ("No")`},
		{"id,0,1,2\nx,1,0,1\n", "id", "101", "header"},
		{"#7,1,0\nx,0,1\n#8,1,1\n", "1", "10 01 11", "left out column 1"},
		{"1,\"x\n# y\",1\n0,\"z\",0\n", "2", "11 00", "column 2"},
		{"   a  b\n0  1  0\n1  0  0\n2  1  1\n", "", "10 00 11", "an index"},
		{" 0 1\n0 1 0\n1 0 0\n2 1 1\n", "", "10 00 11", "an index"},
		{"My data\n0 1 0\n1 0 0\n", "", "010 100", "title"},
		{"EUR HG01 1 0\nAFR HG02 0 1\n", "1,2", "10 01", "column 1, column 2"},
		{"a,\"the\nnote\",b\n1,\"x,\"\"y\"\"\n\n1,0\",0\n0,5\" disk,1\n", "2", "10 01", `"the\nnote"`},
	} {
		set := wantTable(t, c.content, Source{Ignore: strings.FieldsFunc(c.ignore, func(r rune) bool { return r == ',' })}, c.want)
		if !strings.Contains(strings.Join(set.Notes, "\n"), c.note) {
			t.Errorf("%q: notes %q lack %q", c.content, set.Notes, c.note)
		}
	}
}

func TestBadText(t *testing.T) {
	const rows = "0,1,0\n1,1,0\n"
	for content, want := range map[string]string{
		"":                        "no rows",
		"a,b\n":                   "no rows",
		rows + "0,128,1\n":        `standard input: line 3, column 2: "128"…--binarize THRESHOLD…--ignore 2`,
		"a,b\n\n0,0.5\n":          `line 3, column 2 ("b"): "0.5"…--ignore "b"`,
		rows + "1.0,0.5,1.0\n":    `line 3, column 2: "0.5"`,
		rows + "1.0,2.0,1.0\n":    `line 3, column 2: "2.0"`,
		rows + "1.5,1.5,1.5\n":    `line 3, column 1: "1.5"`,
		rows + "1.0,1.0;1.0\n":    "line 3 has 2 cells",
		rows + "1,2,1\n":          `line 3, column 2: "2"`,
		rows + "#7,1\n":           "line 3 has 2 cells",
		rows + "1,inf,0\n":        "not finite",
		rows + "1,0x1p0,0\n":      "not a plain number",
		rows + "1,0":              "line 3 has 2 cells, but line 1 has 3",
		rows + "1,0,1,1\n":        "line 3 has 4 cells",
		rows + "1,\"0,1\n":        "line 3, column 2…quote",
		"a\tb\n1,000\t0\n":        `"1,000" is not a plain number`,
		"a,b\n" + rows:            "line 2 has 3 cells, but line 1 has 2",
		"a,b,c\nx,y,z\n" + rows:   `line 2, column 1 ("a"): "x"`,
		"PK\x03\x04":              "zip",
		"\x89HDF\r\n\x1a\n\x00":   "neither text",
		gzipped(rows + rows)[:20]: "ends too early",
	} {
		_, err := loadString(t, content, Source{})
		wantError(t, err, want)
	}
}

func TestBadFirstRowIsNeitherHeaderNorTitle(t *testing.T) {
	for _, first := range []string{
		"0,x,1", "x,y,1", "x,NA,NA", "2,3,4", "1,2,3", "x,5,7", "true,maybe,no",
		"1,0", "1", "x,1", "1;0;1", "1 0 1", "101", "1O1", "1,0,1,1",
	} {
		_, err := loadString(t, first+"\n0,1,0\n1,1,0\n1,1,1\n", Source{})
		wantError(t, err, "line 1")
	}
	for first, want := range map[string]string{"NA,NA,NA": "? ? ?", ",1,0": "? 1 0", "#N/A,0,1": "? 0 1", "0,1,": "0 1 ?"} {
		wantCells(t, first+"\n0,1,0\n1,1,0\n1,1,1\n", Source{}, want+" / 0 1 0 / 1 1 0 / 1 1 1")
	}
	wantCells(t, "ann,EUR,NA\nbob,AFR,1\n", Source{Ignore: []string{"1", "2"}}, "? / 1")
	_, err := loadString(t, "x,y,200\n3,4,5\n", Source{Binarize: new(3.0)})
	wantError(t, err, "line 1, column 1")
	_, err = loadString(t, "0,1,2\n3,4,5\n", Source{Binarize: new(3.0)})
	wantError(t, err, "line 1…row or a header")
}

func TestLineEndsAcrossReads(t *testing.T) {
	lines := newLineReader(iotest.OneByteReader(strings.NewReader("ab\r\n\r\nc\rd\n\re")))
	var got []string
	for l, err := lines.next(); err == nil; l, err = lines.next() {
		got = append(got, string(l.text))
	}
	if want := []string{"ab", "", "c", "d", "", "e"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// endless repeats its text for ever.
type endless string

func (e endless) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat(string(e), len(p)/len(e))), nil
}

func TestTextLimits(t *testing.T) {
	for want, r := range map[string]io.Reader{
		"32 MiB":           endless("1"),
		"empty or comment": endless("\n"),
		"1048576 columns":  strings.NewReader(strings.Repeat("1,", maxColumns+5)),
	} {
		_, err := Load(t.Context(), Source{Data: "-", Stdin: r})
		wantError(t, err, "limit…"+want)
	}
}

func BenchmarkText(b *testing.B) {
	for name, cells := range map[string][2]string{"digits": {"0", "1"}, "decimals": {"0.0", "1.0"}, "words": {"False", "True"}} {
		random := rand.New(rand.NewPCG(1, 1))
		var text strings.Builder
		for i := range 2000 * 784 {
			text.WriteString(cells[bit(random.IntN(8) == 0)])
			text.WriteByte(",\n"[bit(i%784 == 783)])
		}
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(text.Len()))
			for b.Loop() {
				must(loadString(b, text.String(), Source{}))
			}
		})
	}
}
