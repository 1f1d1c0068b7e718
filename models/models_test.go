package models_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/graph/cpu"
	"github.com/harmonium/harmonium/graph/reference"
	"github.com/harmonium/harmonium/internal/conformance"
	"github.com/harmonium/harmonium/models"
)

// The negative free energy of two rows.
func Example() {
	m := models.New(models.RBM, 2, 1, 0)
	m.W.Floats, m.A.Floats = []float32{1, 1}, []float32{0.5, 0}
	rows, _ := data.FromRows([][]int{{0, 0}, {1, 1}})
	err := m.MapRows(context.Background(), cpu.New(0), rows, models.Net.LogWeight, func(w graph.Matrix) { fmt.Printf("%.3f ", w.Floats) })
	fmt.Println(err)
	// Output: [0.693 2.627] <nil>
}

func allRows(columns int) *data.Table {
	rows := data.NewTable(1<<columns, columns)
	for v := range rows.Rows() {
		rows.Row(v)[0] = uint64(v)
	}
	return rows
}

func apply(t testing.TB, b graph.Backend, m *models.Model, rows *data.Table, f func(models.Net, graph.Tensor) graph.Tensor) graph.Matrix {
	var all []float32
	conformance.Must(t, m.MapRows(context.Background(), b, rows, f, func(batch graph.Matrix) { all = append(all, batch.Floats...) }))
	return graph.RowVector(all...)
}

// eachModel runs f on small random models of every kind and of sizes from 1×1 on.
func eachModel(t *testing.T, f func(t *testing.T, m *models.Model)) {
	for _, kind := range conformance.Kinds() {
		for i, size := range [][2]int{{1, 1}, {4, 1}, {1, 3}, {5, 4}} {
			t.Run(fmt.Sprint(kind, size), func(t *testing.T) {
				f(t, conformance.Model(rand.New(rand.NewPCG(7, uint64(i))), kind, size[0], size[1], 1.5))
			})
		}
	}
}

func TestFreeEnergyEqualsTheSumOverHiddenStates(t *testing.T) {
	eachModel(t, func(t *testing.T, m *models.Model) {
		var want []float32
		for v := range 1 << m.Visible() {
			want = append(want, float32(conformance.NewTruth(m).LogWeight(v)))
		}
		for _, b := range []graph.Backend{reference.Backend{}, cpu.New(1)} {
			conformance.Near(t, b.Name(), apply(t, b, m, allRows(m.Visible()), models.Net.LogWeight), graph.RowVector(want...), 1e-6)
		}
	})
}

// P(h_j = 1 | v) is the derivative of −F(v) with respect to W_ij, where v_i = 1.
func TestHiddenMeans(t *testing.T) {
	eachModel(t, func(t *testing.T, m *models.Model) {
		truth, want := conformance.NewTruth(m), graph.NewMatrix(m.B.Shape, graph.Real)
		for j := range want.Floats {
			before := truth.LogWeight(1)
			truth.W[j] += 1e-7
			want.Floats[j] = float32((truth.LogWeight(1) - before) / 1e-7)
		}
		conformance.Near(t, "means", apply(t, cpu.New(1), m, allRows(m.Visible()).Select([]int{1}), models.Net.HiddenMeans), want, 1e-5)
	})
}

func TestHiddenWeightOfAZeroModel(t *testing.T) {
	for _, kind := range conformance.Kinds() {
		for _, beta := range []float64{0.01, 1, 1 + 1e-9, 1.5} {
			if kind == models.IRBM && beta < 1.5 {
				continue
			}
			m := models.New(kind, 1, 5, beta)
			if got, want := m.LogHiddenWeight(), conformance.NewTruth(m).LogWeight(0); math.Abs(got-want) > 1e-9 {
				t.Errorf("%s at β = %g: %g, want %g", kind, beta, got, want)
			}
		}
	}
	if got := models.New(models.IRBM, 1, 1, 1.01).LogHiddenWeight(); math.Abs(got-4.968215) > 1e-6 {
		t.Errorf("ln(r/(1−r)) = %g", got)
	}
}

func TestGrowingAnIRBMLeavesItsDistributionUnchanged(t *testing.T) {
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 8))
		m := conformance.Model(r, models.IRBM, 5, 1+r.IntN(20), 1)
		m.Beta = 1 + math.Pow(10, -3*r.Float64())
		grown := m.Resized(m.Hidden() + 1 + r.IntN(40))
		conformance.Near(t, "−F", apply(t, cpu.New(1), grown, allRows(5), models.Net.LogWeight), apply(t, cpu.New(1), m, allRows(5), models.Net.LogWeight), 2e-6)
	}
}

func TestARowScoresTheSameAloneAndAmongOthers(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 9))
	rows, bits := data.NewTable(1100, 150), conformance.Bits(r, graph.Shape{Rows: 1100, Cols: 150})
	for i := range rows.Rows() {
		copy(rows.Row(i), bits.BitRow(i))
	}
	for _, kind := range conformance.Kinds() {
		m := conformance.Model(r, kind, 150, 70, 1)
		together := apply(t, cpu.New(2), m, rows, models.Net.LogWeight).Floats
		for i := 0; i < rows.Rows(); i += 57 {
			if alone := apply(t, cpu.New(2), m, rows.Select([]int{i}), models.Net.LogWeight).Floats[0]; alone != together[i] {
				t.Errorf("%s, row %d: %g alone and %g among others", kind, i, alone, together[i])
			}
		}
	}
}

func encode(t interface{ Fatal(...any) }, m *models.Model) []byte {
	var file bytes.Buffer
	if err := m.Write(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func load(t *testing.T, raw []byte) (*models.Model, error) {
	path := filepath.Join(t.TempDir(), "model.safetensors")
	conformance.Must(t, os.WriteFile(path, raw, 0o600))
	return models.Load(path)
}

func TestFilesRoundTrip(t *testing.T) {
	gen := rapid.Custom(func(t *rapid.T) *models.Model {
		kind, visible := rapid.SampledFrom(conformance.Kinds()).Draw(t, "kind"), rapid.IntRange(1, 9).Draw(t, "visible")
		m := conformance.Model(rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), kind, visible, rapid.IntRange(1, 9).Draw(t, "hidden"), 1)
		m.Schema.Names, m.Schema.Binarize = rapid.SliceOfN(rapid.String(), visible, visible).Draw(t, "names"), new(127.0)
		if kind == models.RBM {
			m.Beta = 0
		}
		return m
	})
	for seed := range 30 {
		m := gen.Example(seed)
		back, err := load(t, encode(t, m))
		conformance.Must(t, err)
		if !reflect.DeepEqual(back, m) || !bytes.Equal(encode(t, back), encode(t, m)) {
			t.Fatalf("%+v came back as %+v", m, back)
		}
	}
}

func TestBadFilesAreRefused(t *testing.T) {
	m := conformance.Model(rand.New(rand.NewPCG(1, 1)), models.IRBM, 3, 2, 1)
	good := encode(t, m)
	edit := func(from, to string) []byte { return bytes.Replace(good, []byte(from), []byte(to), 1) }
	for want, raw := range map[string][]byte{
		"cut short":       good[:len(good)-1],
		"not safetensors": []byte("0,1\n1,0\n1,1\n"),
		"format_version":  edit(`"format_version":"1"`, `"format_version":"9"`),
		"unknown model":   edit("irbm", "xrbm"),
		"beta > 1":        edit(`"1.3"`, `"0.3"`),
		"F32 tensors":     edit(`"W"`, `"V"`),
		"visible×hidden":  edit("[3,2]", "[2,3]"),
		"not all finite":  append(bytes.Clone(good[:len(good)-4]), 0, 0, 0xc0, 0x7f),
	} {
		if _, err := load(t, raw); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for n := range len(good) {
		if _, err := load(t, good[:n]); err == nil {
			t.Fatalf("%d of %d bytes were accepted", n, len(good))
		}
	}
	m.W.Floats[0] = float32(math.Inf(1))
	if m.Write(new(bytes.Buffer)) == nil {
		t.Error("an infinite weight was saved")
	}
}
