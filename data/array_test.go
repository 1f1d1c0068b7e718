package data

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

func TestArrays(t *testing.T) {
	little, big := matWriter{binary.LittleEndian, true}, matWriter{binary.BigEndian, false}
	for name, content := range map[string]string{
		"idx u1":      idxFile(0x08, []uint32{2, 3}, []uint8{1, 0, 1, 0, 1, 1}),
		"idx f4 gzip": gzipped(idxFile(0x0d, []uint32{2, 3}, []float32{1, 0, 1, 0, 1, 1})),
		"npy b1":      npyFile("|b1", "False", "(2, 3)", []bool{true, false, true, false, true, true}),
		"npy >i2":     npyFile(">i2", "False", "(2, 3)", []int16{1, 0, 1, 0, 1, 1}),
		"npy u8":      npyFile("<u8", "False", "(2, 1, 3)", []uint64{1, 0, 1, 0, 1, 1}),
		"npy f2":      npyFile("<f2", "False", "(2, 3)", []uint16{0x3c00, 0, 0x3c00, 0x8000, 0x3c00, 0x3c00}),
		"npy Fortran": npyFile(">f8", "True", "(2, 3)", []float64{1, 0, 0, 1, 1, 1}),
		"mat":         big.file(big.variable("X", mxDouble, []int32{2, 3}, []float64{1, 0, 0, 1, 1, 1})),
		"mat among others": little.file(
			little.variable("labels", mxDouble, []int32{2, 1}, []uint8{7, 9}),
			little.variable("about", 4, []int32{2, 2}, []byte("text")),
			little.variable("pictures", mxDouble, []int32{2, 3}, []uint8{1, 0, 0, 1, 1, 1})),
	} {
		t.Run(name, func(t *testing.T) { wantTable(t, content, Source{}, "101 011") })
	}
}

func TestSignedValuesMeetTheThreshold(t *testing.T) {
	for descr, values := range map[string]any{
		"|i1": []int8{-3, -1}, "<i2": []int16{-3, -1}, ">i4": []int32{-3, -1}, "<i8": []int64{-3, -1},
		"<f2": []uint16{0xc200, 0x8001}, "<f4": []float32{-2, -1.9},
	} {
		wantTable(t, npyFile(descr, "False", "(2,)", values), Source{Binarize: new(-2.0)}, "0 1")
	}
}

func TestPicturesAreTheSameInEitherOrder(t *testing.T) {
	for _, content := range []string{
		idxFile(0x08, []uint32{2, 2, 3}, []uint8{1, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0}),
		npyFile("|u1", "True", "(2, 2, 3)", []uint8{1, 0, 0, 1, 1, 0, 0, 0, 0, 0, 1, 0}),
	} {
		if got := wantTable(t, content, Source{}, "110001 000100").Schema.Image; *got != (Image{Height: 2, Width: 3}) {
			t.Errorf("image %+v", got)
		}
		if got := wantTable(t, content, Source{Ignore: []string{"2"}}, "10001 00100").Schema.Image; got != nil {
			t.Errorf("a picture with a pixel left out kept the shape %+v", got)
		}
	}
}

// Some columns hold only bits, one has a gap and one a grey level, and the label is bits too.
func TestRandomArraysAreTheSameInEitherOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 50 {
		rows, cols := 2+random.IntN(200), 4+random.IntN(140)
		across, down := make([]float32, rows*cols), make([]float32, rows*cols)
		for i := range across {
			across[i] = float32(random.IntN(2))
		}
		across[1], across[cols+2] = float32(math.NaN()), 0.7
		for i, v := range across {
			down[i%cols*rows+i/cols] = v
		}
		shape, src := fmt.Sprintf("(%d, %d)", rows, cols), Source{Binarize: new(0.5), Label: "4"}
		want, got := must(loadString(t, npyFile("<f4", "False", shape, across), src)), must(loadString(t, npyFile("<f4", "True", shape, down), src))
		if !reflect.DeepEqual(got.Train, want.Train) {
			t.Fatalf("%s: got %s, want %s", shape, show(got.Train), show(want.Train))
		}
	}
}

func TestMATSplitsShareOneReading(t *testing.T) {
	m := matWriter{binary.LittleEndian, true}
	set := wantTable(t, m.file(
		m.variable("test_data", mxDouble, []int32{1, 2}, []uint8{1, 1}),
		m.variable("other", mxDouble, []int32{2, 2}, []float64{math.NaN(), 0, 0, 0}),
		m.variable("train_data", mxDouble, []int32{2, 2}, []uint8{9, 0, 1, 9}),
		m.variable("val_data", mxDouble, []int32{1, 2}, []uint8{0, 9}),
	), Source{Binarize: new(5.0)}, "10 01")
	if got := show(set.Valid) + " " + show(set.Test); got != "01 00" {
		t.Errorf("valid and test are %s", got)
	}
}

func TestBadArrays(t *testing.T) {
	m := matWriter{binary.LittleEndian, true}
	matrix := func(name string, class uint32) string {
		return m.variable(name, class, []int32{2, 2}, []uint8{1, 0, 0, 1})
	}
	good := m.file(matrix("X", mxDouble))
	for content, want := range map[string]string{
		idxFile(0x08, []uint32{2, 2}, []uint8{0, 1, 255, 0}):                                                `row 2, column 1: "255"…--binarize`,
		idxFile(0x08, []uint32{2, 2}, []uint8{0, 1, 1}):                                                     "2 rows and 2 columns ends too early",
		idxFile(0x08, []uint32{1, 2}, []uint8{0, 1, 1}):                                                     "goes on after",
		idxFile(0x08, []uint32{0, 2}, []uint8{}):                                                            "no rows",
		idxFile(0x08, []uint32{1 << 30, 28, 28}, []uint8{}):                                                 "limit…cells",
		idxFile(0x08, []uint32{1, 1 << 30, 1 << 30, 1 << 30}, []uint8{}):                                    "limit…columns",
		npyFile("<f2", "False", "(2,)", []uint16{0, 0x7c00}):                                                "row 2…not finite",
		npyFile("|O", "False", "(2, 2)", []uint8{}):                                                         `type "O"`,
		npyFile("|u1", "False", "()", []uint8{1}):                                                           "no rows",
		npyMagic + "\x02\x00\xff\xff\xff\xff":                                                               "numpy.save",
		npyMagic + "\x01\x00\x04\x00{}{}":                                                                   "numpy.save",
		m.file(matrix("X", mxDouble), matrix("Y", mxDouble)):                                                `"X", "Y"…train_data`,
		m.file(matrix("X", mxSparse)):                                                                       `"X"…full()`,
		m.file(matrix("X", mxDouble|mxComplex)):                                                             "complex",
		m.file(matrix("train_data", 1)):                                                                     "not a numeric matrix",
		m.file(m.variable("X", mxDouble, []int32{2, 2}, []uint8{0, 0, 3, 0})):                               `row 1, column 2: "3"`,
		good[:len(good)-3]:                                                                                  "ends too early",
		good[:len(good)-1] + string([]byte{^good[len(good)-1]}):                                             "damaged",
		strings.Replace(strings.Replace(good, "5.0", "7.3", 1), "\x01IM", "\x02IM", 1):                      "v7.3…'-v7'",
		m.file(matrix("train_data", mxDouble), m.variable("val_data", mxDouble, []int32{1, 1}, []uint8{1})): "2 and 1 columns",
	} {
		_, err := loadString(t, content, Source{})
		wantError(t, err, want)
	}
}
