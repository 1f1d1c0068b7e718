package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/harmonium/harmonium/data"
	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
	"github.com/harmonium/harmonium/models/infer"
	"github.com/harmonium/harmonium/optim"
)

const (
	inputTargets = "targets"
	stateLoss    = "sum of losses"
	maxClasses   = 10000
)

// Classifies tells whether training on set ends with a classifier.
func (c Config) Classifies(set *data.Set) bool {
	return c.Model == models.DBN && set.Classify && c.FineEpochs > 0
}

func checkLabels(set *data.Set) error {
	if !set.Train.Labelled() {
		return errors.New("some of the training rows have no labels: put them in a column of every file")
	}
	if n := len(set.Train.Classes()); n < 2 || n > maxClasses {
		return fmt.Errorf("the training rows have %d different labels: a classifier needs 2 to %d", n, maxClasses)
	}
	return nil
}

func (c Config) fineOptimiser() optim.Config {
	return optim.Config{Optimizer: optim.Adam, Rate: c.FineRate, Momentum: 0.9, Schedule: optim.Linear}
}

// FineProgram returns one update, by back-propagation, of the stack of a [models.Classifier].
//
// Each layer's input is measured from its mean μ, and its state b holds the bias for that, b + μW.
// Inputs that are on half the time would otherwise make every step mostly one of the bias.
func FineProgram(s *models.Stack, c Config, rows int) *graph.Program {
	p := graph.New("dbn: one update of fine-tuning")
	nets := s.Declare(p)
	v := p.Input(models.InputRows, graph.Shape{Rows: rows, Cols: s.Bottom().Visible()}, s.Bottom().Type() && graph.Type(!c.dense))
	targets := p.Input(inputTargets, graph.Shape{Rows: rows, Cols: s.Top().Hidden()}, graph.Binary)
	shares := p.Input(inputShares, graph.Shape{Rows: rows, Cols: 1}, graph.Real)
	progress := p.Input(inputProgress, graph.Shape{Rows: 1, Cols: 1}, graph.Real)
	var leaves []graph.Tensor
	for i, n := range nets {
		p.Section(fmt.Sprint("layer ", i+1))
		mean := n.Mean(p.Variable(models.Prefix(i)+"base", s.Layers[i].Base())).Named("μ")
		leaves, v = append(leaves, n.W, n.B), v.Sub(mean)
		// A dropped input takes its mean. The data's own columns are dropped half as often.
		if kept := 1 - c.Dropout*min(float64(i+1)/2, 1); kept < 1 {
			keep := p.Setting(models.Prefix(i)+"kept", kept)
			v = v.Mul(keep.Broadcast(v.Shape()).Bernoulli().StopGradient().Mul(p.Const(1).Div(keep)))
		}
		if n.Kind != models.RBM { // whose penalty needs the plain bias
			v, n.B = v.Add(mean), n.B.Sub(mean.MatMul(n.W))
		}
		if i < len(nets)-1 {
			v = n.HiddenMeans(v)
		} else {
			v = n.HiddenInput(v)
		}
	}
	p.Section("gradient")
	objective := v.Mul(targets).RowSum().Sub(v.LogSumExp()).Mul(shares).ColSum().Named("ln p(class)")
	loss := p.State(stateLoss, objective.Shape(), graph.Real)
	loss.Becomes(loss.Sub(objective))
	gradients := graph.Grad(objective, leaves...)
	p.Section("optimiser")
	o := optim.New(c.fineOptimiser(), progress)
	for i, leaf := range leaves {
		o.Update(optim.Parameter{Value: leaf, Gradient: gradients[i]})
	}
	return p
}

// recentred returns a copy of the layers with sign × μW added to their biases b.
func recentred(layers []*models.Model, sign float64) *models.Stack {
	out := &models.Stack{}
	for _, m := range layers {
		m, b := m.Resized(m.Hidden()), m.B.Float64s()
		for k, w := range m.W.Floats {
			b[k%len(b)] += sign * m.Means[k/len(b)] * float64(w)
		}
		for j, bias := range b {
			m.B.Floats[j] = float32(bias)
		}
		out.Layers = append(out.Layers, m)
	}
	return out
}

// fineTuner feeds labelled batches to the machine of [FineProgram].
type fineTuner struct {
	*batcher
	program *graph.Program
	machine graph.Machine
	centred *models.Stack // gives the shapes; the current parameters are in the machine
	classes []string
	targets []int // each row's class
	seed    uint64

	best   *models.Stack
	fewest float64 // its share of wrong validation rows
}

func newFineTuner(ctx context.Context, b graph.Backend, rows *data.Table, s *models.Stack, c Config) (*fineTuner, error) {
	t := &fineTuner{batcher: newBatcher(rows, c.Batches(rows.Rows()), c.FineEpochs), classes: rows.Classes(), seed: graph.Derive(c.Seed, "dropout", 0)}
	index := map[string]int{}
	for i, class := range t.classes {
		index[data.ClassKey(class)] = i
	}
	for r := range rows.Rows() {
		t.targets = append(t.targets, index[data.ClassKey(rows.Label(r))])
	}
	last := models.New(models.RBM, s.Top().Hidden(), len(t.classes), 0)
	last.Means = slices.Repeat([]float64{1 / float64(rows.Rows()+2)}, last.Visible()) // smoothed, as in models.Means
	err := s.MapRows(ctx, b, rows, 0, models.Nets.Features, func(features graph.Matrix) {
		for k, v := range features.Floats {
			last.Means[k%features.Cols] += float64(v) / float64(rows.Rows()+2)
		}
	})
	if err != nil {
		return nil, err
	}
	t.centred, c.dense = recentred(append(slices.Clip(s.Layers), last), 1), rows.Dense()
	t.program = FineProgram(t.centred, c, t.batchRows)
	t.feed = t.program.NewFeed(t.run)
	t.machine, err = b.Compile(t.program)
	return t, err
}

func (t *fineTuner) update(first, n int) error {
	targets := t.feed[inputTargets]
	clear(targets.Bits)
	for step := range n {
		for i, row := range t.batch(first + step) {
			targets.Set(step*t.batchRows+i, t.targets[row], 1)
		}
	}
	return t.machine.Run(graph.Clock{Seed: t.seed, Step: uint64(t.updates)}, n, t.feed)
}

func (t *fineTuner) snapshot() (*models.Classifier, error) {
	for i, m := range t.centred.Layers {
		if err := cmp.Or(t.machine.Get(models.Prefix(i)+models.StateW, m.W), t.machine.Get(models.Prefix(i)+models.StateB, m.B)); err != nil {
			return nil, err
		}
	}
	s := recentred(t.centred.Layers, -1)
	if err := s.Validate(); err != nil {
		return nil, fmt.Errorf("fine-tuning diverged (%w): lower fine-lr", err)
	}
	return &models.Classifier{Stack: s, Classes: t.classes}, nil
}

// fineTune puts a softmax on a copy of s, and trains all of it on the labels. If there are labelled
// validation rows, it returns the last of the classifiers that got the fewest wrong.
func fineTune(ctx context.Context, b graph.Backend, set *data.Set, s *models.Stack, c Config, observe Observer) (best *models.Classifier, updates int, err error) {
	// Missing cells get one draw, for all epochs.
	rows, err := infer.Filled(ctx, b, s.Bottom(), set.Train, c.Seed)
	valid, failure := infer.Filled(ctx, b, s.Bottom(), set.Valid, c.Seed)
	if err := cmp.Or(err, failure); err != nil {
		return nil, 0, err
	}
	t, err := newFineTuner(ctx, b, rows, s, c)
	if err != nil {
		return nil, 0, err
	}
	defer t.machine.Close()
	if t.fewest = math.Inf(1); observe.Keeper.from() != nil {
		from := observe.Keeper.From
		t.best, t.fewest, err = from.Best.Stack, from.BestScore, from.restore(t.program, t.machine, t.batcher)
	}
	offer := func() error {
		return observe.Keeper.offer(ctx, t.program, t.machine, Checkpoint{Best: Kept{Stack: t.best}, BestScore: t.fewest, Epochs: t.done, Updates: t.updates})
	}
	for t.done < c.FineEpochs && err == nil {
		err = t.pass(ctx, graph.Derive(c.Seed, "fine shuffle", t.done), t.update, func() error {
			observe.advance(t.batcher)
			return offer()
		})
		if err == nil {
			err = t.endEpoch(ctx, b, valid, observe)
		}
	}
	if err != nil && errors.Is(err, ctx.Err()) {
		err = cmp.Or(offer(), err)
	}
	if t.best != nil {
		best = &models.Classifier{Stack: t.best, Classes: t.classes}
	}
	return best, t.updates, err
}

func (t *fineTuner) endEpoch(ctx context.Context, b graph.Backend, valid *data.Table, observe Observer) error {
	e := Epoch{Epoch: t.done + 1, Updates: t.updates, Hidden: len(t.classes)}
	now, err := t.snapshot()
	if err != nil {
		return err
	}
	if valid == nil || !valid.Labelled() {
		t.best = now.Stack
	} else if p, err := infer.Predict(ctx, b, now, valid); err != nil {
		return err
	} else if e.ValidError = new(p.ErrorRate(valid)); *e.ValidError <= t.fewest {
		t.best, t.fewest = now.Stack, *e.ValidError
	}
	if e.Loss, err = t.drain(t.machine, stateLoss); err != nil {
		return err
	}
	t.done++
	return observe.epoch(e)
}
