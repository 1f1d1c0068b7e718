package conformance

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/likelihood"
	"github.com/harmonium/harmonium/models/train"
	"github.com/harmonium/harmonium/optim"
)

// Kinds lists the models.
func Kinds() []models.Kind { return []models.Kind{models.RBM, models.ORBM, models.IRBM} }

// Model returns a model with normal parameters of that deviation, and β = 1.3.
func Model(r *rand.Rand, kind models.Kind, visible, hidden int, deviation float64) *models.Model {
	m := models.New(kind, visible, hidden, 1.3)
	m.W, m.A, m.B = Normal(r, m.W.Shape, deviation), Normal(r, m.A.Shape, deviation), Normal(r, m.B.Shape, deviation)
	for range visible {
		m.Means = append(m.Means, 0.2+0.6*r.Float64())
	}
	return m
}

// programs lists the product's own programs: for each model, AIS and updates that use every rule and
// every feature of the optimisers.
func programs() []Case {
	// The adaptive step jumps where a gradient is zero but for rounding, as a model's can be, so it is given others.
	cases := []Case{{"adaptive step", func(r *rand.Rand, s Size) *graph.Program {
		p := graph.New("adaptive step")
		o, c := NewOperands(p, r, s), optim.Config{Optimizer: optim.Adaptive, Rate: 0.5, Momentum: 0.5, Up: 1.2, Down: 0.8, Floor: 0.1, Ceiling: 100}
		optim.New(c, p.Const(0)).Update(optim.Parameter{Value: o.X, Gradient: o.Y.Mul(o.Bits.Sub(p.Const(0.5)))})
		return p
	}}}
	for _, letters := range []string{"b3", "r2b"} {
		cases = append(cases, Case{"columns " + letters, func(r *rand.Rand, s Size) *graph.Program {
			m := MixedModel(r, models.ORBM, Columns(strings.Repeat(letters, s.Cols)[:s.Cols/2+1]), s.Units, 0.1)
			return train.Program(m, train.Config{Rule: train.PCD, K: 1, Batch: s.Rows, Center: true, Config: optim.Config{Optimizer: optim.SGD, Rate: 0.1}}, s.Rows)
		}})
	}
	for _, kind := range Kinds() {
		cases = append(cases, Case{fmt.Sprint(kind, " ais"), func(r *rand.Rand, s Size) *graph.Program {
			return likelihood.Program(Model(r, kind, s.Cols, s.Units, 0.3), s.Rows, 3)
		}})
		cases = append(cases, Case{fmt.Sprint(kind, " fine-tuning"), func(r *rand.Rand, s Size) *graph.Program {
			return train.FineProgram(Stack(r, kind, 0.3, s.Cols, s.Units, 3), train.Config{FineRate: 1e-4, Dropout: 0.3}, s.Rows)
		}})
		for _, c := range []train.Config{
			{Rule: train.CD, K: 1, TrackError: true, Config: optim.Config{Optimizer: optim.SGD, Rate: 0.1, Momentum: 0.5, L2: 0.01}},
			{Rule: train.PCD, K: 3, Center: true, Config: optim.Config{Optimizer: optim.SGD, Rate: 0.1, Schedule: optim.Linear, L1: 0.1}},
			{Rule: train.PCD, K: 2, Center: true, Config: optim.Config{Optimizer: optim.Adagrad, Rate: 0.001, L1: 0.001}},
			{Rule: train.PT, K: 1, Temperatures: 3, Average: 0.5, Config: optim.Config{Optimizer: optim.Adam, Rate: 1e-4, Momentum: 0.9}},
		} {
			cases = append(cases, Case{fmt.Sprintf("%s %s-%d %s", kind, c.Rule, c.K, c.Optimizer), func(r *rand.Rand, s Size) *graph.Program {
				c.Batch, c.MaxHidden = s.Rows+s.Rows%2, s.Units
				return train.Program(Model(r, kind, s.Cols, s.Units, 0.3), c, s.Rows)
			}})
		}
	}
	return cases
}
