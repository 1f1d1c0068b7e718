package data

import (
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"testing"
)

// fuzz checks that input is either refused or gives a sound table. One of bits must also survive being
// written and read again.
func fuzz(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, content string, thresholded bool) {
		var u rules
		if thresholded {
			u.binarize = new(2.0)
		}
		set, err := decode(t.Context(), strings.NewReader(content), u, io.Discard)
		if err != nil {
			return
		}
		set.standardise()
		if err := set.Schema.Validate(); err != nil || set.Schema.Units() != set.Train.Columns() {
			t.Fatalf("%+v does not describe %d units: %v", set.Schema, set.Train.Columns(), err)
		}
		if set.Train.ids = nil; !set.Train.Complete() || set.Schema.Mixed() {
			values(set.Train)
			return
		}
		var out strings.Builder
		if err := Write(&out, "", set.Train, set.Schema); err != nil {
			t.Fatal(err)
		}
		again, err := decode(t.Context(), strings.NewReader(out.String()), rules{model: &set.Schema}, io.Discard)
		if err != nil || !slices.Equal(again.Train.words, set.Train.words) {
			t.Fatalf("%s was written as %q and not read back: %v", show(set.Train), out.String(), err)
		}
	})
}

func FuzzText(f *testing.F) {
	fuzz(f, "1 0 1 1 0\n0 1 1 0 0\n", "Title\n# note\n,a,\"b\nc\"\r\n0,1.0,yes\r\n", "a;b\n1,0;7,5\n", ",0,1,2\n0,1,0,1\n",
		"\"a\" \"b\"\n\"1\" 1 0\n", "\xff\xfe1\x00,\x000\x00", gzipped("1,0\n"), mixed, "x;y\n-1;None\n1;2,5\n")
}

func FuzzIDX(f *testing.F) {
	fuzz(f, idxFile(0x08, []uint32{1, 2, 2}, []uint8{1, 0, 9, 1}), idxFile(0x0e, []uint32{2}, []float64{1, 0}))
}

func FuzzNPY(f *testing.F) {
	fuzz(f, npyFile("|u1", "True", "(1, 2, 2)", []uint8{1, 0, 9, 1}), npyFile(">f2", "False", "(2,)", []uint16{0x3c00, 0}))
}

func FuzzMAT(f *testing.F) {
	var seeds []string
	for _, m := range []matWriter{{binary.LittleEndian, false}, {binary.BigEndian, true}} {
		seeds = append(seeds, m.file(
			m.variable("train_data", mxDouble, []int32{2, 2}, []uint8{1, 0, 0, 1}),
			m.variable("val_data", mxDouble, []int32{1, 2}, []float64{1, 3})))
	}
	fuzz(f, seeds...)
}

func FuzzLibSVM(f *testing.F) { fuzz(f, "+1 1:1 3:1\n-1 2:1\n", "0 qid:1 0:2.5 4:-1 # note\n1\n") }

func FuzzFASTA(f *testing.F) { fuzz(f, ">a b\nAC-\nT\n>c\nan.g\n", ">a\nLX\n>b\n?*\n") }

func FuzzNPZ(f *testing.F) {
	array := npyFile("|u1", "False", "(2, 2)", []uint8{1, 0, 9, 1})
	fuzz(f, npzFile("a", array), npzFile("x_train", array, "x_test", array))
}
