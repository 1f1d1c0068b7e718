package metaheur

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestDecode(t *testing.T) {
	for _, c := range []struct {
		d      Dimension
		middle float64
	}{
		{Dimension{Name: "linear", Low: -1, High: 5}, 2},
		{Dimension{Name: "fixed", Low: 0.3, High: 0.3, Log: true}, 0.3},
		{Dimension{Name: "widest", Low: -math.MaxFloat64, High: math.MaxFloat64}, 0},
		{Dimension{Name: "log", Low: 1e-5, High: 1e-1, Log: true}, 1e-3},
		{Dimension{Name: "log from 1", Low: 1.001, High: 1.1, Log: true, Origin: 1}, 1.01},
		{Dimension{Name: "integer", Low: -3, High: 1, Integer: true}, -1},
		{Dimension{Name: "log integer", Low: 5, High: 500, Log: true, Integer: true}, 50},
	} {
		at := func(u float64) float64 { return Space{c.d}.Decode([]float64{u})[c.d.Name] }
		if at(0) != c.d.Low || at(1) != c.d.High || math.Abs(at(0.5)-c.middle) > 1e-12 {
			t.Errorf("%s: got %v, %v, %v; want %v, %v, %v", c.d.Name, at(0), at(0.5), at(1), c.d.Low, c.middle, c.d.High)
		}
	}
}

func TestIntegersGetEqualShares(t *testing.T) {
	d := Dimension{Low: -1, High: 2, Integer: true}
	counts := map[float64]int{}
	for i := range 400 {
		counts[d.decode((float64(i)+0.5)/400)]++
	}
	for k := d.Low; k <= d.High; k++ {
		if counts[k] != 100 {
			t.Errorf("%g has %d of 400 points, want 100", k, counts[k])
		}
	}
}

func TestDecodeStaysInRange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := Dimension{Name: "x", Log: rapid.Bool().Draw(t, "log"), Integer: rapid.Bool().Draw(t, "integer")}
		d.Low = rapid.Float64Range(-1e6, 1e6).Draw(t, "low")
		d.High = d.Low + rapid.Float64Range(0, 1e6).Draw(t, "width")
		if d.Integer {
			d.Low, d.High = math.Floor(d.Low), math.Floor(d.High)
		}
		d.Origin = d.Low - rapid.Float64Range(1e-6, 1e6).Draw(t, "gap")
		if err := (Space{d}).Validate(); err != nil {
			t.Fatal(err)
		}
		for _, u := range []float64{rapid.Float64Range(0, 1).Draw(t, "u"), 1e-300, math.Nextafter(1, 0), -1, 2, math.NaN()} {
			v := d.decode(u)
			if inside := v >= d.Low && v <= d.High; !inside || d.Integer && v != math.Floor(v) {
				t.Fatalf("%+v decodes %v to %v", d, u, v)
			}
		}
	})
}

func TestValidateRefuses(t *testing.T) {
	for want, s := range map[string]Space{
		"nothing to search":                     {},
		"range 1 has no name":                   {{High: 1}},
		"lr has two ranges":                     {{Name: "lr"}, {Name: "lr"}},
		"range 2:1 of lr: put the lower end":    {{Name: "lr", Low: 2, High: 1}},
		"NaN:1 of lr: its ends and origin must": {{Name: "lr", Low: math.NaN(), High: 1}},
		"must be finite":                        {{Name: "lr", High: math.Inf(1)}},
		"must be above 0":                       {{Name: "l1", High: 1, Log: true}},
		"must be above 1":                       {{Name: "beta", Low: 0.01, High: 1.5, Log: true, Origin: 1}},
		"must be whole numbers":                 {{Name: "hidden", Low: 1.5, High: 3, Integer: true}},
	} {
		wantError(t, s.Validate(), want)
	}
}
