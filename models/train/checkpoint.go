package train

import (
	"context"
	"errors"
	"fmt"

	"github.com/harmonium/harmonium/graph"
	"github.com/harmonium/harmonium/models"
)

// Checkpoint is a training between two updates. One that goes on from it, with the same rows and settings,
// ends with the same bytes as one that never stopped. It can be stored with encoding/gob.
type Checkpoint struct {
	// Below is the finished layers of a DBN. The other fields are of the layer above, or of fine-tuning.
	Below Kept
	// Best is the best model so far, by BestScore.
	Best      Kept
	BestScore float64

	Epochs, Updates int
	// Units are in use, of the Room that States have. Arranged is the updates and the units when those were last changed.
	Units, Room int
	Arranged    [2]int
	States      map[string]graph.Matrix
}

// Kept is a [Result] in a form that can be stored. Its Stack is nil if there is none.
type Kept struct {
	Stack          *models.Stack
	Epoch, Updates int
	Capped         bool
}

func (r Result) kept() Kept { return Kept{r.Stack, r.Epoch, r.Updates, r.Capped} }

func (k Kept) result() Result {
	if k.Stack == nil {
		return Result{}
	}
	return Result{Stack: k.Stack, Model: k.Stack.Top(), Hidden: k.Stack.Top().Hidden(), Epoch: k.Epoch, Updates: k.Updates, Capped: k.Capped}
}

// Keeper stores checkpoints.
type Keeper struct {
	// From is where to go on from, or nil to begin.
	From *Checkpoint
	// Save is called whenever Due says so, and after an interrupt. An error stops the training.
	Due  func() bool
	Save func(*Checkpoint) error
}

func (k *Keeper) from() *Checkpoint {
	if k == nil {
		return nil
	}
	return k.From
}

// offer completes c with the machine's states and saves it, if that is due. A state that is not finite never
// replaces the last good one.
func (k *Keeper) offer(ctx context.Context, p *graph.Program, machine graph.Machine, c Checkpoint) error {
	if k == nil || ctx.Err() == nil && !k.Due() {
		return nil
	}
	saved := c
	saved.States = map[string]graph.Matrix{}
	for _, l := range p.Leaves() {
		if l.Next == nil {
			continue
		}
		saved.States[l.Name] = graph.NewMatrix(l.Shape, l.Type)
		if err := machine.Get(l.Name, saved.States[l.Name]); err != nil || !saved.States[l.Name].Finite() {
			return err
		}
	}
	return k.Save(&saved)
}

// restore puts a checkpoint's states into the machine, and moves b to its place.
func (c *Checkpoint) restore(p *graph.Program, machine graph.Machine, b *batcher) (err error) {
	b.done, b.updates = c.Epochs, c.Updates
	for _, l := range p.Leaves() {
		if l.Next != nil {
			err = errors.Join(err, machine.Set(l.Name, c.States[l.Name]))
		}
	}
	if err != nil {
		return fmt.Errorf("the checkpoint is of another training: %w", err)
	}
	return nil
}
