package models

import (
	"math"

	"github.com/harmonium/harmonium/graph"
)

// Net is a model within a program. Its methods are the model's equations, for all rows of v at once.
type Net struct {
	Kind    Kind
	W, A, B graph.Tensor
	// Units is how many columns of an iRBM's W are in use. The others are zero, and are room to grow.
	Units graph.Tensor

	beta, tail graph.Tensor

	blocks []block
	groups graph.Tensor // numbers the visible units by their columns
	gaussian
	given *given // or nil
}

// The names of a net's states.
const (
	StateW     = "W"
	StateA     = "a"
	StateB     = "b"
	StateUnits = "units"
	// StateLogVariance exists only with real columns.
	StateLogVariance = "log_variance"
)

// Declare puts the model's parameters into a program.
func (m *Model) Declare(p *graph.Program) Net { return m.DeclareAs(p, "") }

// DeclareAs is Declare for one of several models, whose states' names start with prefix.
func (m *Model) DeclareAs(p *graph.Program, prefix string) Net {
	n := Net{Kind: m.Kind, W: p.Variable(prefix+StateW, m.W), A: p.Variable(prefix+StateA, m.A), B: p.Variable(prefix+StateB, m.B)}
	if m.Kind != RBM {
		n.beta = p.Setting(prefix+"β", m.Beta)
	}
	if m.Kind == IRBM {
		n.Units, n.tail = p.Setting(prefix+StateUnits, float64(m.Hidden())), p.Setting(prefix+"−ln(1−r)", m.logTail())
	}
	m.declareVisible(&n, prefix)
	return n
}

// logRatio is ln r, where r = 2^(1−β) is the factor by which one more zero unit changes a weight.
func (m *Model) logRatio() float64 { return (1 - m.Beta) * math.Ln2 }

// logTail is ln(1 + r + r² + …), the weight of an iRBM's last unit together with all after it.
func (m *Model) logTail() float64 { return -math.Log(-math.Expm1(m.logRatio())) }

// LogHiddenWeight returns the logarithm of the total weight of the hidden states when W and b are zero.
func (m *Model) LogHiddenWeight() float64 {
	n, r := float64(m.Hidden()), m.logRatio()
	switch {
	case m.Kind == RBM:
		return n * math.Ln2
	case m.Kind == IRBM:
		return r + m.logTail()
	case r == 0:
		return math.Log(n)
	}
	// r + r² + … + rⁿ, with the largest term taken out.
	return max(r, n*r) + math.Log(math.Expm1(-n*math.Abs(r))/math.Expm1(-math.Abs(r)))
}

// LogWeight returns −F(v), the negative free energy, rows×1: for bits, a·v and the hidden weight.
func (n Net) LogWeight(v graph.Tensor) graph.Tensor {
	hidden := n.HiddenWeight(v)
	return n.Energy(v).RowSum().Add(hidden).Named("−F")
}

// HiddenWeight returns Σ sp(x) for an RBM, and ln Σ_z exp(S_z) for an ordered model.
func (n Net) HiddenWeight(v graph.Tensor) graph.Tensor {
	x := n.HiddenInput(v)
	if n.Kind == RBM {
		return x.Softplus().RowSum()
	}
	return n.depthScores(x).LogSumExp()
}

// GibbsStep draws the hidden layer given v, and then new visible rows.
func (n Net) GibbsStep(v graph.Tensor) graph.Tensor {
	return n.Draw(n.VisibleInput(n.DrawHidden(v))).Named("v′")
}

// DrawHidden samples h given v.
func (n Net) DrawHidden(v graph.Tensor) graph.Tensor {
	x := n.HiddenInput(v)
	h := x.Sigmoid().Bernoulli()
	if n.Kind != RBM {
		// One uniform number falls below P(z ≥ j | v) for exactly the units j ≤ z.
		z := v.Program().Uniform(graph.Shape{Rows: v.Shape().Rows, Cols: 1})
		h = h.Mul(z.Less(n.reach(x)).Named("j ≤ z"))
	}
	return h.Named("h")
}

// HiddenMeans returns P(h = 1 | v): σ(x), times P(z ≥ j | v) in an ordered model.
func (n Net) HiddenMeans(v graph.Tensor) graph.Tensor {
	x := n.HiddenInput(v)
	if n.Kind == RBM {
		return x.Sigmoid()
	}
	return x.Sigmoid().Mul(n.reach(x))
}

// Depths returns P(z | v) in an ordered model.
func (n Net) Depths(v graph.Tensor) graph.Tensor { return n.depths(n.HiddenInput(v)) }

// Reach returns q = P(z ≥ j | v) in an ordered model.
func (n Net) Reach(v graph.Tensor) graph.Tensor { return n.reach(n.HiddenInput(v)) }

// VisibleMeans returns E[v | h], which for bits is σ(hWᵀ + a).
func (n Net) VisibleMeans(h graph.Tensor) graph.Tensor {
	return n.Mean(n.VisibleInput(h)).Named("P(v|h)")
}

// VisibleInput returns hWᵀ + a.
func (n Net) VisibleInput(h graph.Tensor) graph.Tensor {
	return h.MatMul(n.W.T().Named("Wᵀ")).Add(n.A)
}

// AtLastUnit draws z for each row of an iRBM, and returns whether it is the last unit or beyond.
func (n Net) AtLastUnit(v graph.Tensor) graph.Tensor {
	return n.depths(n.HiddenInput(v)).Mul(n.fromLastUnit()).RowSum().Bernoulli().Named("z ≥ units")
}

// InUse is 0 for an iRBM's spare units, and otherwise 1.
func (n Net) InUse() graph.Tensor {
	p := n.B.Program()
	if n.Kind != IRBM {
		return p.Const(1)
	}
	return p.Const(1).Sub(n.spare())
}

// Tempered returns the net at inverse temperature t: itself at 1, and at 0 independent columns with
// the biases base. In a net that is [Net.Given] some cells, those keep their hold on the hidden layer.
func (n Net) Tempered(t, base graph.Tensor) Net {
	one := t.Program().Const(1)
	if n.given != nil {
		cooler := *n.given
		cooler.offset = one.Sub(t).Mul(n.Merged(n.Mean(base)).MatMul(n.upward()))
		n.given = &cooler
	}
	n.W, n.A = t.Mul(n.W).Named("tW"), base.Add(t.Mul(n.A.Sub(base))).Named("a(t)")
	if n.given == nil {
		n.B = t.Mul(n.B).Named("tb")
	}
	if n.Gaussian() {
		n.precision, n.gained = one.Add(t.Mul(n.gain.Sub(one))), t.Mul(n.gained)
	}
	return n
}

// Temperature returns the inverse temperature at a step of the way up. Trained models freeze above 0.9,
// where their chains need most of the time, so the path slows down as it nears 1.
func Temperature(step, steps int) float64 {
	left := 1 - min(max(float64(step)/float64(steps), 0), 1)
	return 1 - left*left*left
}

// HiddenInput returns x = vW + b.
func (n Net) HiddenInput(v graph.Tensor) graph.Tensor {
	x := v.MatMul(n.upward()).Add(n.B)
	if n.given != nil && n.given.offset != (graph.Tensor{}) {
		x = x.Add(n.given.offset)
	}
	return x.Named("x")
}

// depthScores returns S_z = Σ_{j≤z} sp(x_j) − β·sp(b_j). In an iRBM the last unit stands for all from
// there on, and spare ones get no weight.
func (n Net) depthScores(x graph.Tensor) graph.Tensor {
	s := x.Softplus().Sub(n.beta.Mul(n.B.Softplus()).Named("penalty")).CumSum()
	if p := x.Program(); n.Kind == IRBM {
		s = s.Add(n.fromLastUnit().Mul(n.tail).Sub(n.spare().Mul(p.Const(1e30))))
	}
	return s.Named("S")
}

// depths returns P(z | v).
func (n Net) depths(x graph.Tensor) graph.Tensor { return n.depthScores(x).Softmax().Named("P(z|v)") }

// reach returns q_j = P(z ≥ j | v).
func (n Net) reach(x graph.Tensor) graph.Tensor { return n.depths(x).TailSum().Named("q") }

func (n Net) spare() graph.Tensor {
	return n.Units.Less(n.B.Program().Count(n.B.Shape().Cols)).Named("spare")
}

// fromLastUnit is 1 for an iRBM's last unit and the spare ones.
func (n Net) fromLastUnit() graph.Tensor {
	p := n.Units.Program()
	return n.Units.Sub(p.Const(1)).Less(p.Count(n.B.Shape().Cols)).Named("j ≥ units")
}
