package graph

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Do runs the op on Gorgonia's machine. This is the definition that back ends are held to, so it
// works in float64 and takes no short cuts.
func (o op) Do(inputs ...gorgonia.Value) (gorgonia.Value, error) {
	if o.kind == scalar {
		return gorgonia.NewF32(Floats(inputs[0])[0]), nil
	}
	at := o.element(inputs)
	out := make([]float32, 0, o.shape.Rows*o.shape.Cols)
	for r := range o.shape.Rows {
		for c := range o.shape.Cols {
			out = append(out, float32(at(r, c)))
		}
	}
	return tensor.New(tensor.WithShape(o.shape.Rows, o.shape.Cols), tensor.WithBacking(out)), nil
}

// element returns the function that gives each element of the result.
func (o op) element(inputs []gorgonia.Value) func(r, c int) float64 {
	switch o.kind {
	case Count:
		return func(_, c int) float64 { return float64(c + 1) }
	case Uniform:
		words := inputs[0].Data().([]uint64)
		clock := Clock{Seed: words[0], Step: words[1]}
		return func(r, c int) float64 { return float64(clock.Uniform(o.stream, r, c)) }
	}
	x := widen(inputs[0])
	rows, cols := x.Dims()
	switch o.kind {
	case Transpose:
		return x.T().At
	case Clamp:
		low, high := widen(inputs[1]), widen(inputs[2])
		return func(r, c int) float64 { return min(max(x.At(r, c), low.At(r, c)), high.At(r, c)) }
	case RowSum:
		return func(r, _ int) float64 { return floats.Sum(x.RawRowView(r)) }
	case ColSum:
		return func(_, c int) float64 { return mat.Sum(x.ColView(c)) }
	case CumSum:
		return func(r, c int) float64 { return floats.Sum(x.RawRowView(r)[:c+1]) }
	case TailSum:
		return func(r, c int) float64 { return floats.Sum(x.RawRowView(r)[c:]) }
	case GroupMax, GroupSum:
		groups, reduce := Floats(inputs[1]), map[Op]func([]float64) float64{GroupMax: floats.Max, GroupSum: floats.Sum}[o.kind]
		return func(r, c int) float64 {
			first := c
			for first > 0 && groups[first-1] == groups[c] {
				first--
			}
			return reduce(x.RawRowView(r)[first:GroupEnd(groups, c)])
		}
	case LogSumExp, Softmax:
		total := make([]float64, rows)
		for r := range total {
			total[r] = floats.LogSumExp(x.RawRowView(r))
		}
		if o.kind == LogSumExp {
			return func(r, _ int) float64 { return total[r] }
		}
		return func(r, c int) float64 { return math.Exp(x.At(r, c) - total[r]) }
	}
	// Broadcast, StopGradient and Identity only copy.
	return func(r, c int) float64 { return x.At(r%rows, c%cols) }
}

// GroupEnd returns the first column after the group of column c.
func GroupEnd(groups []float32, c int) int {
	for c++; c < len(groups) && groups[c] == groups[c-1]; {
		c++
	}
	return c
}

// Floats returns the elements of a float32 value, which Gorgonia unwraps if there is only one.
func Floats(v gorgonia.Value) []float32 {
	if f, ok := v.Data().(float32); ok {
		return []float32{f}
	}
	return v.Data().([]float32)
}

func widen(v gorgonia.Value) *mat.Dense {
	s := matrixShape(v.Shape())
	return mat.NewDense(s.Rows, s.Cols, Matrix{Floats: Floats(v)}.Float64s())
}
