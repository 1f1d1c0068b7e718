package metaheur

import (
	"errors"
	"fmt"
	"math"
)

// A Dimension is the range of one parameter, both ends included.
type Dimension struct {
	Name      string
	Low, High float64
	Log       bool    // spread ln(value − Origin) evenly, not the value
	Integer   bool    // whole numbers only
	Origin    float64 // the zero of a log scale: 1 searches value − 1
}

// A Space gives each coordinate of the unit cube a meaning.
type Space []Dimension

// Params are the values at one point of a [Space], by name.
type Params map[string]float64

// Validate reports the first range that cannot be searched.
func (s Space) Validate() error {
	if len(s) == 0 {
		return errors.New("nothing to search: give at least one parameter a range")
	}
	seen := map[string]bool{}
	for i, d := range s {
		if d.Name == "" {
			return fmt.Errorf("range %d has no name", i+1)
		}
		if seen[d.Name] {
			return fmt.Errorf("%s has two ranges: keep one", d.Name)
		}
		seen[d.Name] = true
		if err := d.validate(); err != nil {
			return fmt.Errorf("range %g:%g of %s: %w", d.Low, d.High, d.Name, err)
		}
	}
	return nil
}

func (d Dimension) validate() error {
	switch {
	case !finite(d.Low-d.Origin) || !finite(d.High-d.Origin):
		return errors.New("its ends and origin must be finite")
	case d.Low > d.High:
		return errors.New("put the lower end first")
	case d.Log && d.Low <= d.Origin:
		return fmt.Errorf("it is on a log scale, so both ends must be above %g", d.Origin)
	case d.Integer && (d.Low != math.Floor(d.Low) || d.High != math.Floor(d.High)):
		return errors.New("both ends must be whole numbers")
	}
	return nil
}

// Decode maps a point of the unit cube, with one coordinate for each dimension
// of a valid space, to values within their ranges.
func (s Space) Decode(point []float64) Params {
	p := make(Params, len(s))
	for i, d := range s {
		p[d.Name] = d.decode(point[i])
	}
	return p
}

func (d Dimension) decode(u float64) float64 {
	// The faces give the ends exactly, which exp(ln x) would not.
	switch {
	case u <= 0 || math.IsNaN(u):
		return d.Low
	case u >= 1:
		return d.High
	}
	high := d.High
	if d.Integer {
		high++ // each whole number k, the last included, owns [k, k+1)
	}
	v := (1-u)*d.Low + u*high
	if d.Log {
		v = d.Origin + math.Exp((1-u)*math.Log(d.Low-d.Origin)+u*math.Log(high-d.Origin))
	}
	if d.Integer {
		v = math.Floor(v)
	}
	return min(max(v, d.Low), d.High)
}
