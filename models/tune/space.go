package tune

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/harmonium/harmonium/metaheur"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/train"
)

// Range is the bounds of a number, both included, or else the choices for a setting that is a word, or
// true or false. A trial's parameter is then the index of its choice.
type Range struct {
	Low, High float64
	Choices   []string
}

// space orders the ranges by name, and gives each its scale.
func (c Config) space() (metaheur.Space, error) {
	settings := c.Train.Settings()
	var space metaheur.Space
	for _, name := range slices.Sorted(maps.Keys(c.Ranges)) {
		r := c.Ranges[name]
		d := metaheur.Dimension{Name: name, Low: r.Low, High: r.High}
		switch settings[name].(type) {
		case nil:
			return nil, fmt.Errorf("%q cannot be searched for the model %s: choose from %s", name, c.Train.Model, strings.Join(slices.Sorted(maps.Keys(settings)), ", "))
		case *train.Sizes:
			return nil, fmt.Errorf("%s is a list: to search one size for all layers, give --layers in its place", name)
		case *string:
			if len(r.Choices) == 0 {
				return nil, fmt.Errorf("%s is not a number: list its choices, as in optimizer=sgd:adam", name)
			}
		case *bool:
			if len(r.Choices) == 0 || slices.ContainsFunc(r.Choices, func(s string) bool { return s != "true" && s != "false" }) {
				return nil, fmt.Errorf("%s is true or false: search it as %[1]s=false:true", name)
			}
		default:
			if len(r.Choices) > 0 {
				return nil, fmt.Errorf("%s is a number: give its range as NAME=LOW:HIGH, as in lr=0.001:0.1", name)
			}
		}
		_, d.Integer = settings[name].(*int)
		switch {
		case len(r.Choices) > 0:
			d.Low, d.High, d.Integer = 0, float64(len(r.Choices)-1), true
		case name == "beta" && c.Train.Unit() == models.IRBM:
			d.Log, d.Origin = true, 1
		default:
			d.Log = slices.Contains([]string{"lr", "l1", "l2", "batch", "fine-lr"}, name) && r.Low > 0
		}
		space = append(space, d)
	}
	return space, nil
}

// corners returns points that can all be trained only if the ranges are sound: the lowest, and that with
// one setting at its highest, or at each of its values if it has a few whole ones.
func corners(space metaheur.Space) []metaheur.Params {
	const few = 16
	low := space.Decode(make([]float64, len(space)))
	points := []metaheur.Params{low}
	for _, d := range space {
		for v := d.High; v > d.Low; v-- {
			point := maps.Clone(low)
			point[d.Name], points = v, append(points, point)
			if !d.Integer || d.High > few || v < 1 {
				break
			}
		}
	}
	return points
}

// Values returns a trial's parameters with the words that they stand for.
func (c Config) Values(params metaheur.Params) map[string]any {
	values := map[string]any{}
	for name, v := range params {
		if values[name] = v; len(c.Ranges[name].Choices) > 0 {
			values[name] = c.Ranges[name].Choices[int(v)]
		}
	}
	return values
}

// with returns the winner's training at a point of the space.
func (c Config) with(params metaheur.Params) train.Config {
	settings, values := c.Train.Settings(), c.Values(params)
	for name, value := range params {
		word, _ := values[name].(string)
		switch field := settings[name].(type) {
		case *int:
			*field = int(value)
		case *float64:
			*field = value
		case *string:
			*field = word
		case *bool:
			*field = word == "true"
		}
	}
	return c.Train
}
