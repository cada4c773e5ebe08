package flow

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/interp"
	"github.com/wavetank/wavetank/internal/engine/ir"
)

// A branch that must reach far, as in assembly GEMMs and in calls, reads the PC, adds
// to it and jumps there. Taken one at a time, those instructions could lead anywhere.

// maxFarJump is the most instructions from the reading to the jump.
const maxFarJump = 12

func readsPC(in *ir.Instruction) bool {
	next := ir.Node{Op: ir.OpAddress, Type: ir.B64, Imm: in.Next}
	return in.Target == 0 && len(in.Writes) == 2 && slices.Contains(in.Nodes, next)
}

// followFarJump returns the instructions from first to a computed jump, and where that
// goes. It returns none unless the way and the target follow from constants alone.
func followFarJump(source ir.Source, first *ir.Instruction, mode ir.Mode) (run []*ir.Instruction, target uint64) {
	registers := map[ir.Reg]constant{}
	for in := first; len(run) < maxFarJump && in.Event == ir.Continue && !in.Indexes() && !WritesMode(in); {
		run = append(run, in)
		values, next := propagate(in, registers), in.Next
		if taken, to := values[in.Taken], values[in.Target]; in.Target != 0 {
			switch {
			case !taken.known || !to.known:
				return nil, 0
			case taken.bits == 0:
			case in.Nodes[in.Target].Op != ir.OpAddress:
				return run, to.bits
			default:
				next = to.bits
			}
		}
		var err error
		in, err = source.Fetch(next, mode)
		if err != nil {
			break
		}
	}
	return nil, 0
}

type constant struct {
	bits  uint64
	known bool
}

// propagate returns what is known of each node, and updates what is known of the scalar registers.
func propagate(in *ir.Instruction, registers map[ir.Reg]constant) []constant {
	values := make([]constant, len(in.Nodes))
	values[0].known = true
	for i, n := range in.Nodes {
		switch x, y, z := values[n.Args[0]], values[n.Args[1]], values[n.Args[2]]; {
		case n.Op == ir.OpConst || n.Op == ir.OpAddress:
			values[i] = constant{n.Imm, true}
		case n.Op == ir.OpScalar:
			values[i] = registers[ir.Reg(n.Imm)]
		case n.Op.Lanewise() && !n.Varying && x.known && y.known && z.known:
			values[i] = constant{interp.Fold(n, x.bits, y.bits, z.bits), true}
		}
	}
	for _, w := range in.Writes {
		if !w.Vector {
			registers[w.Reg] = values[w.Value]
		}
	}
	return values
}
