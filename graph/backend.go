package graph

import (
	"cmp"
	"fmt"
)

// Backend turns programs into machines. It is safe for concurrent use.
type Backend interface {
	// Name identifies the back end and its instruction set. Equal names give equal bytes.
	Name() string
	// Compile refuses a program with an op that the back end lacks, and names the op.
	Compile(p *Program) (Machine, error)
	// Slots is the number of jobs that are worth running side by side.
	Slots() int
	// Share returns a back end for one of several jobs that run side by side, and the function to
	// call when that job is done. The jobs still running divide the hardware among themselves.
	Share() (share Backend, done func())
}

// Machine is a compiled program with its states. It serves one goroutine at a time.
type Machine interface {
	// Set overwrites a state.
	Set(name string, m Matrix) error
	// Get copies a state into m.
	Get(name string, m Matrix) error
	// Run takes steps steps. The first uses clock, and each later one the next Step.
	Run(clock Clock, steps int, feed Feed) error
	// Close frees the machine.
	Close()
}

// Feed holds, for each input, its values at consecutive steps, one below the other.
type Feed map[string]Matrix

// NewFeed returns zeros for up to steps steps.
func (p *Program) NewFeed(steps int) Feed {
	feed := Feed{}
	for _, l := range p.leaves {
		if l.Input {
			feed[l.Name] = NewMatrix(Shape{steps * l.Rows, l.Cols}, l.Type)
		}
	}
	return feed
}

// At returns a view of what an input is fed at one step.
func (f Feed) At(l *Leaf, step int) Matrix { return f[l.Name].Slice(step*l.Rows, l.Rows) }

// CheckFeed tells whether feed can serve a run of steps steps.
func (p *Program) CheckFeed(feed Feed, steps int) error {
	for _, l := range p.leaves {
		if m := feed[l.Name]; l.Input && (m.Rows < steps*l.Rows || m.Cols != l.Cols || m.Type() != l.Type) {
			return fmt.Errorf("input %q of shape %v cannot take %d steps from a feed of shape %v and its type", l.Name, l.Shape, steps, m.Shape)
		}
	}
	return nil
}

// CheckState finds the state that m is to be copied to or from.
func (p *Program) CheckState(name string, m Matrix) (*Leaf, error) {
	l, err := p.Leaf(name)
	if err == nil && (l.Input || m.Shape != l.Shape || m.Type() != l.Type) {
		err = fmt.Errorf("%q is not a state of shape %v and that type", name, m.Shape)
	}
	return l, err
}

// Initialise gives the states of a new machine their first values. Back ends call it.
func (p *Program) Initialise(m Machine) (Machine, error) {
	for _, l := range p.leaves {
		if l.Initial.Rows == 0 {
			continue
		}
		if err := m.Set(l.Name, l.Initial); err != nil {
			m.Close()
			return nil, err
		}
	}
	return m, nil
}

// Result runs a program without inputs for so many steps, and returns its state "result".
func Result(b Backend, p *Program, steps int) (Matrix, error) {
	out, err := p.Leaf("result")
	if err != nil {
		return Matrix{}, err
	}
	machine, err := b.Compile(p)
	if err != nil {
		return Matrix{}, err
	}
	defer machine.Close()
	result := NewMatrix(out.Shape, out.Type)
	return result, cmp.Or(machine.Run(Clock{}, steps, nil), machine.Get(out.Name, result))
}
