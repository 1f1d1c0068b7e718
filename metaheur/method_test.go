package metaheur

import (
	"flag"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// TestMain seeds the property tests; -rapid.seed on the command line overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func newMethod(t rapid.TB, name string, o Options) Method {
	t.Helper()
	m, err := New(name, o)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func TestNewRefuses(t *testing.T) {
	_, err := New("ants", Options{Dimensions: 1, Agents: 1})
	wantError(t, err, `"ants": choose one of bat, cmaes, cuckoo, firefly, pso, random`)
	_, err = New("pso", Options{Agents: 1})
	wantError(t, err, "at least 1 dimension")
	_, err = New("pso", Options{Dimensions: 1})
	wantError(t, err, "at least 1 agent")
}

// Whatever it hears, a method proposes full generations on the cube, and a twin
// that hears the same proposes the same, even if the caller overwrites its points.
func TestMethodProperties(t *testing.T) {
	score := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0, math.Inf(1), math.Inf(-1), math.NaN()}))
	for _, name := range Names() {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			o := Options{
				Dimensions: rapid.IntRange(1, 6).Draw(t, "dimensions"),
				Agents:     rapid.IntRange(1, 9).Draw(t, "agents"),
				Seed:       rapid.Uint64().Draw(t, "seed"),
				Paper:      rapid.Bool().Draw(t, "paper"),
			}
			m, twin := newMethod(t, name, o), newMethod(t, name, o)
			for range 12 {
				points := m.Ask()
				if len(points) != o.Agents || !reflect.DeepEqual(points, twin.Ask()) {
					t.Fatalf("%v is not the twin's generation of %d", points, o.Agents)
				}
				for _, x := range points {
					if inside := slices.Min(x) >= 0 && slices.Max(x) <= 1; !inside || len(x) != o.Dimensions {
						t.Fatalf("%v is not on the cube", x)
					}
					clear(x)
				}
				scores := rapid.SliceOfN(score, o.Agents, o.Agents).Draw(t, "scores")
				m.Tell(scores)
				twin.Tell(scores)
			}
		}))
	}
}

func TestMethodsExploreUntilATrialSucceeds(t *testing.T) {
	o := Options{Dimensions: 3, Agents: 2, Seed: 1}
	for _, name := range Names() {
		m, uniform := newMethod(t, name, o), newMethod(t, "random", o)
		for i := range 4 {
			if got, want := m.Ask(), uniform.Ask(); !reflect.DeepEqual(got, want) {
				t.Fatalf("%s, generation %d: got %v, want random search's %v", name, i+1, got, want)
			}
			m.Tell([]float64{math.Inf(1), math.Inf(1)})
			uniform.Tell([]float64{1, 2})
		}
	}
}

func TestOneAgentMovesAndSeedsDiffer(t *testing.T) {
	for _, name := range Names() {
		seen := map[[3]float64]bool{}
		for seed := range uint64(2) {
			m := newMethod(t, name, Options{Dimensions: 3, Agents: 1, Seed: seed})
			for range 10 {
				x := m.Ask()[0]
				seen[[3]float64(x)] = true
				m.Tell([]float64{sphere(x)})
			}
		}
		if len(seen) < 20 {
			t.Errorf("%s: only %d of 20 points differ", name, len(seen))
		}
	}
}
