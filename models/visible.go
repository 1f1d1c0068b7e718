package models

import (
	"slices"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
)

// unitType holds the equations of one type of visible unit. z = hWᵀ + a is the units' input. Each function
// works on whole rows, and only its results for the type's own units are used.
type unitType struct {
	name string
	// energy is each unit's own term in −F.
	energy func(n Net, v graph.Tensor) graph.Tensor
	// logPartition, over the units of a column, adds up to ln Σ_v exp(energy(v) + (z − a)·feed(v)).
	logPartition func(n Net, z graph.Tensor) graph.Tensor
	mean, draw   func(n Net, z graph.Tensor) graph.Tensor
	// smooth estimates a unit's mean from its sum over n rows, and base turns a mean into the bias that
	// gives it. Those biases make the independent columns that training and AIS start from.
	smooth func(sum, n float64, column data.Span) float64
	base   func(mean float64) float64
}

func unitTypes() []unitType { return []unitType{binaryUnits(), categoricalUnits(), gaussianUnits()} }

// eachUnit lists the result of f for the units of s.
func eachUnit(s data.Schema, f func(unit int, column data.Span, t unitType) float64) (values []float64) {
	types := unitTypes()
	for _, span := range s.Spans() {
		t := types[slices.IndexFunc(types, func(t unitType) bool { return t.name == span.Type })]
		for unit := span.First; unit < span.End; unit++ {
			values = append(values, f(unit, span, t))
		}
	}
	return values
}

// unitRow is eachUnit as a matrix.
func unitRow(s data.Schema, f func(unit int, column data.Span, t unitType) float64) graph.Matrix {
	var row []float32
	for _, v := range eachUnit(s, f) {
		row = append(row, float32(v))
	}
	return graph.RowVector(row...)
}

// Means returns the means of t's units over the cells that are not missing. Those of bits have add-one
// smoothing, so that no value is impossible.
func Means(t *data.Table) []float64 {
	sums, observed := t.Sums(), t.Observed()
	return eachUnit(t.Schema(), func(unit int, column data.Span, t unitType) float64 {
		return t.smooth(sums[unit], float64(observed[unit]), column)
	})
}

// Base returns the visible biases under which independent columns have the training rows' means. If
// those are unknown it returns the model's own.
func (m *Model) Base() graph.Matrix {
	if m.Means == nil {
		return m.A.Resized(m.A.Shape)
	}
	return unitRow(m.columns(), func(unit int, _ data.Span, t unitType) float64 { return t.base(m.Means[unit]) })
}

// columns returns the schema, which a model of plain bits need not have.
func (m *Model) columns() data.Schema {
	if m.Schema.Types == nil {
		return data.Schema{Columns: m.Visible()}
	}
	return m.Schema
}

// block is the units of one type. mask is 1 for them, and 0 for the others.
type block struct {
	unitType
	mask graph.Tensor
}

// declareVisible tells the net the types of its units. Without types, it has nothing more to declare.
func (m *Model) declareVisible(n *Net, prefix string) {
	p, s := n.W.Program(), m.columns()
	if n.blocks = []block{{unitType: binaryUnits()}}; !s.Mixed() {
		return
	}
	row := func(name string, f func(column data.Span) float64) graph.Tensor {
		return p.Variable(prefix+name, unitRow(s, func(_ int, column data.Span, _ unitType) float64 { return f(column) }))
	}
	n.blocks = nil
	for _, t := range unitTypes() {
		if s.Has(t.name) {
			n.blocks = append(n.blocks, block{t, row("is "+t.name, func(c data.Span) float64 { return map[bool]float64{true: 1}[c.Type == t.name] })})
		}
	}
	n.groups = row("column", func(c data.Span) float64 { return float64(c.First) })
	if s.Has(data.Real) {
		n.declareGaussian(p.Variable(prefix+StateLogVariance, m.LogVariance), row("ln scale", logScale))
	}
}

// byType puts together what f gives for each type.
func (n Net) byType(f func(unitType) graph.Tensor) graph.Tensor {
	whole := f(n.blocks[0].unitType)
	if len(n.blocks) == 1 {
		return whole
	}
	whole = whole.Mul(n.blocks[0].mask)
	for _, b := range n.blocks[1:] {
		whole = whole.Add(f(b.unitType).Mul(b.mask))
	}
	return whole
}

// Energy returns each visible unit's own term in −F, which for a bit is a·v.
func (n Net) Energy(v graph.Tensor) graph.Tensor {
	if !n.Gaussian() { // the other types have the same
		return linear(n, v)
	}
	return n.byType(func(t unitType) graph.Tensor { return t.energy(n, v) })
}

func linear(n Net, v graph.Tensor) graph.Tensor { return v.Mul(n.A) }

// LogPartition returns terms, one for each unit, that add up over a column to the logarithm of the total
// weight of its values, given the input z.
func (n Net) LogPartition(z graph.Tensor) graph.Tensor {
	return n.byType(func(t unitType) graph.Tensor { return t.logPartition(n, z) })
}

// Mean returns E[v] given the input z.
func (n Net) Mean(z graph.Tensor) graph.Tensor {
	return n.byType(func(t unitType) graph.Tensor { return t.mean(n, z) })
}

// Draw samples v given the input z. In a net that is [Net.Given] some cells, those stay as they are.
func (n Net) Draw(z graph.Tensor) graph.Tensor {
	v := n.byType(func(t unitType) graph.Tensor { return t.draw(n, z) })
	if len(n.blocks) == 1 && n.given == nil {
		return v
	}
	return n.Typed(n.Merged(v))
}

// Typed tells the compiler that rows hold only 0 and 1, unless a column is real.
func (n Net) Typed(v graph.Tensor) graph.Tensor {
	if n.Gaussian() || n.given != nil && n.given.grey {
		return v
	}
	return v.Program().Const(0.5).Less(v)
}

// LogConditional returns terms, one for each unit, that add up over a column to ln p(v | z).
func (n Net) LogConditional(v, z graph.Tensor) graph.Tensor {
	return n.Energy(v).Add(n.feed(v).Mul(z.Sub(n.A))).Sub(n.LogPartition(z))
}

// MeanField returns E[energy(v) − ln p(v | z)] for each unit, given the means that go with z.
func (n Net) MeanField(means, z graph.Tensor) graph.Tensor {
	return n.LogPartition(z).Sub(n.feed(means).Mul(z.Sub(n.A)))
}
