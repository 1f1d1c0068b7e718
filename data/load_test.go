package data

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestModelSchemaReadsLaterData(t *testing.T) {
	trained := func(content string, src Source) *Schema {
		s, stored := must(loadString(t, content, src)).Schema, new(Schema)
		if err := json.Unmarshal(must(json.Marshal(s)), stored); err != nil || !reflect.DeepEqual(s, *stored) {
			t.Fatalf("JSON turned %+v into %+v: %v", s, stored, err)
		}
		return stored
	}
	named := trained("id,a,b\nx,200,3\n", Source{Ignore: []string{" ID"}, Binarize: new(127.0)})
	unnamed := trained(",0,1,2\n0,1,9,0\n", Source{Ignore: []string{"3"}})
	for _, c := range []struct {
		schema        *Schema
		content, want string
	}{
		{named, "id,a,b\ny,128,127\nz,1,255\n", "10 01"},
		{named, " B ,note,A\n0,hello,255\n", "10"},
		{named, "a,b\n1,0\n0,1\n", "10 01"}, // its own samples
		{named, "1,0\n", "10"},
		{named, "a,b\nyes,200\nno,1\n", "11 00"},
		{unnamed, "1,9,0\n", "10"},
		{unnamed, ",0,1,2\n5,1,9,0\n", "10"},
		{unnamed, "1,0\n", "10"},
		{&Schema{Columns: 2}, "p,q\n1,0\n", "10"},
		{&Schema{Columns: 3, Names: []string{"a", "A", "a"}}, "A,a,a\n1,0,1\n", "011"},
	} {
		if got := wantTable(t, c.content, Source{Schema: c.schema}, c.want).Schema; !reflect.DeepEqual(got, *c.schema) {
			t.Errorf("%q changed the schema to %+v", c.content, got)
		}
	}
	wantTable(t, "a,b\n5,3\n", Source{Schema: named, Binarize: new(4.0)}, "10")
	_, err := loadString(t, "a,c\n1,0\n", Source{Schema: named})
	wantError(t, err, `lacks…"b"`)
	_, err = loadString(t, "1,0,1,1\n", Source{Schema: &Schema{Columns: 784}})
	wantError(t, err, "has 4 columns…784")
}

func TestThreshold(t *testing.T) {
	for threshold, want := range map[float64]string{-1: "111 110", 0: "101 010", 1: "000 010", 5: "000 000"} {
		wantTable(t, "1,0,1\n0,5,-1\n", Source{Binarize: &threshold}, want)
	}
	set := wantTable(t, "1,0,1\n", Source{Binarize: new(127.0)}, "101")
	if !strings.Contains(set.Notes[0], "127 was not applied") {
		t.Errorf("notes %q", set.Notes)
	}
}

func TestSplits(t *testing.T) {
	dir := t.TempDir()
	var rows []string
	for i := range 30 {
		rows = append(rows, fmt.Sprintf("%05b", i))
	}
	all := writeFile(t, dir, "all", "a b c d e\n"+strings.Join(strings.Split(strings.Join(rows, "\n"), ""), " "))
	one := writeFile(t, dir, "one", "e,d,c,b,a\n1,1,0,0,0\n")
	m := matWriter{order: binary.LittleEndian}
	split := func(name string, n int32) string { return m.variable(name, mxDouble, []int32{n, 5}, make([]byte, 5*n)) }
	own := writeFile(t, dir, "own", m.file(split("train_data", 6), split("val_data", 4), split("test_data", 3)))

	for _, c := range []struct {
		src  Source
		want [3]int
	}{
		{Source{Data: all}, [3]int{27, 3, 0}},
		{Source{Data: all, Valid: "0.2", Test: one}, [3]int{24, 6, 1}},
		{Source{Data: all, Valid: "0.001"}, [3]int{29, 1, 0}},
		{Source{Data: all, Valid: "0.999"}, [3]int{1, 29, 0}},
		{Source{Data: all, Valid: "none"}, [3]int{30, 0, 0}},
		{Source{Data: all, Whole: true}, [3]int{30, 0, 0}},
		{Source{Data: all, Valid: own, Test: own}, [3]int{30, 4, 3}},
		{Source{Data: one}, [3]int{1, 0, 0}},
		{Source{Data: own}, [3]int{6, 4, 3}},
		{Source{Data: own, Whole: true}, [3]int{6, 4, 3}},
		{Source{Data: own, Valid: "none"}, [3]int{10, 0, 3}},
		{Source{Data: own, Valid: "0.5"}, [3]int{5, 5, 3}},
	} {
		var got [3]int
		for i, table := range must(Load(t.Context(), c.src)).splits() {
			if *table != nil {
				got[i] = (*table).Rows()
			}
		}
		if got != c.want {
			t.Errorf("%+v: %v rows, want %v", c.src, got, c.want)
		}
	}

	seeded := func(seed uint64) *Set { return must(Load(t.Context(), Source{Data: all, Test: one, Seed: seed})) }
	set := seeded(1)
	if got := slices.Sorted(strings.FieldsSeq(show(set.Train) + " " + show(set.Valid))); !slices.Equal(got, rows) {
		t.Errorf("the splits hold %v", got)
	}
	if show(set.Valid) != show(seeded(1).Valid) || show(set.Valid) == show(seeded(2).Valid) {
		t.Error("the seed alone should decide the split")
	}
	if show(set.Test) != "00011" {
		t.Errorf("the test file was not matched by name: %s", show(set.Test))
	}
}

func TestDigestIsOfUncompressedContent(t *testing.T) {
	const content = "1,0\n"
	if got := wantTable(t, gzipped(content), Source{}, "10").SHA256; got != fmt.Sprintf("%x", sha256.Sum256([]byte(content))) {
		t.Errorf("SHA256 %s", got)
	}
}

func TestBadSource(t *testing.T) {
	dir := t.TempDir()
	two, three := writeFile(t, dir, "two", "a,b\n1,0\n"), writeFile(t, dir, "three", "1,0,1\n")
	for want, src := range map[string]Source{
		"--data":                        {},
		"no standard input":             {Data: "-"},
		dir:                             {Data: dir},
		"--valid 20…fraction":           {Data: two, Valid: "20"},
		"finite":                        {Data: two, Binarize: new(math.NaN())},
		`--ignore "c"…"a", "b"`:         {Data: two, Ignore: []string{"c"}},
		`--ignore "0"…1 to 2`:           {Data: two, Ignore: []string{"0"}},
		"every column":                  {Data: two, Ignore: []string{"a", "2", "a"}},
		three + ": has 3 columns…has 2": {Data: two, Test: three},
	} {
		_, err := Load(t.Context(), src)
		wantError(t, err, want)
	}
	_, err := Load(t.Context(), Source{Data: "mnsit"})
	if wantError(t, err, "mnsit…mnist-sample"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%v is not fs.ErrNotExist", err)
	}
}

func TestContextStopsReading(t *testing.T) {
	stalled, w := io.Pipe()
	defer w.Close()
	for _, src := range []Source{{Data: "-", Stdin: stalled}, {Data: "-", Stdin: endless("1,0\n")}, {Data: "mnist-sample"}} {
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(bit(src.Stdin != nil))*10*time.Millisecond)
		if _, err := Load(ctx, src); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%+v: %v", src, err)
		}
		cancel()
	}
}
