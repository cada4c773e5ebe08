package graph

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// An Exit is a way out of generated code. It names the state to store, and where the wave goes on.
type Exit struct {
	Word   frame.Word // by which the code names it
	Reason Reason
	From   trace.Key // the block that it belongs to
	To     trace.Key
	Stop   wave.Stop // for [Stopped]
	State  *Snapshot // nil if the wave's own registers are up to date
}

// Reason is why an exit is taken.
type Reason uint8

// The reasons.
const (
	Untranslated  Reason = iota // the code has no more of the wave's way
	Indirect                    // the wave's PC says where it goes. The exit's word is followed by a table of jumps
	Stopped                     // for an event such as a barrier
	Mispredicted                // an access is not as it has been, or would fault
	Misspeculated               // lanes that were taken to be affine are not
	Unusual                     // a condition that usually holds does not
	Yielded                     // the fuel is spent
)

func (r Reason) String() string {
	return [...]string{"untranslated", "indirect", "stopped", "mispredicted", "misspeculated", "unusual", "yielded"}[r]
}

// A Snapshot gives the registers that generated code does not keep in the wave. Their values are worked out
// only when an exit is taken, from the few that the code must store for that: see [Graph.Kept].
type Snapshot struct{ Scalars, Vectors []Binding }

// Scalar returns the value of a register that every snapshot has. The last registers are found soonest.
func (s *Snapshot) Scalar(r ir.Reg) Ref {
	for _, b := range slices.Backward(s.Scalars) {
		if b.Reg == r {
			return b.Value
		}
	}
	return 0
}

// A Binding gives a register its value.
type Binding struct {
	Reg   ir.Reg
	Value Ref
}

// NewExit adds an exit, and returns its word.
func (g *Graph) NewExit(e Exit) frame.Word {
	words := 1
	if e.Reason == Indirect {
		words += frame.JumpWords
	}
	e.Word = g.NewWords(words)
	g.Exits = append(g.Exits, e)
	return e.Word
}

// A Site describes the accesses that one [OpLocate] covers.
type Site struct {
	Word              frame.Word // of its [frame.Site]
	From, To          int        // they touch the bytes between these distances from the address
	Write, Prefetches bool
	Exit              frame.Word // to take if those are not all in one range
}

// IsProbe reports whether the site only finds a range, whose bounds the code then reads.
func (s *Site) IsProbe() bool { return s.From == s.To }

// A Counter counts the runs of some instructions.
type Counter struct {
	Word   frame.Word
	Labels []ir.Label
}

// Kept returns, in order, the pinned nodes from which all snapshots follow. Each is stored in the private word of that
// index, wherever it is defined.
func (g *Graph) Kept() (kept []Ref) {
	if g.Waves == 0 {
		return nil
	}
	needed := make([]bool, len(g.Nodes))
	for _, e := range g.Exits {
		if e.State == nil {
			continue
		}
		for _, bindings := range [][]Binding{e.State.Scalars, e.State.Vectors} {
			for _, b := range bindings {
				needed[b.Value] = true
			}
		}
	}
	for r := Ref(len(g.Nodes) - 1); r > 0; r-- {
		switch {
		case !needed[r]:
		case g.Nodes[r].Block != 0:
			kept = append(kept, r)
		default:
			g.EachArg(r, func(a Ref) { needed[a] = true })
		}
	}
	slices.Reverse(kept)
	return kept
}
