// Package trace finds the JIT's blocks, and predicts how their accesses lay out their lanes.
//
// A block is a run of instructions that can be one transaction: all of its guards can precede all of its
// effects. When a guard fails, the wave is thus still at the block's start, and nothing has to be undone.
// The predictions come from a dry run of the block in the interpreter.
package trace

import (
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/internal/engine/interp"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/flow"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// A Key is where a block starts, and what its code takes for granted of the wave that enters it.
type Key struct {
	PC      uint64
	Mode    ir.Mode
	Full    bool  // every lane is active
	Sibling uint8 // how many blocks for other variants of its first instruction the wave has passed
}

// KeyOf returns the key of the block at which w stands.
func KeyOf(w *wave.Wave, lanes int) Key {
	everyLane := uint64(1)<<lanes - 1
	return Key{PC: w.PC, Mode: w.Mode(), Full: w.Pair(wave.Exec)&everyLane == everyLane}
}

func (k Key) String() string {
	text := fmt.Sprintf("%#x", k.PC)
	if !k.Full {
		text += "/masked"
	}
	if k.Sibling > 0 {
		text += fmt.Sprint("/sibling", k.Sibling)
	}
	return text
}

// A Block is some instructions, with a prediction for each of their accesses in turn.
type Block struct {
	Key
	Instructions []*ir.Instruction
	Predictions  []Prediction
	Unusual      bool       // some [ir.OpUsual] has failed in it
	Variant      ir.Variant // of its first instruction, if that has any
}

// A block ends once it has this many instructions or IR nodes. Longer ones would gain little, and redo more
// work when a guard fails.
const (
	maxInstructions = 256
	maxNodes        = 4096
)

// A Tracer is the storage for tracing. It can be used again and again.
type Tracer struct{ dryRun interp.DryRun }

// Extent returns the instructions of the longest block that can start at a key. There are none if the first is left
// to the interpreter. The error is that of fetching the first.
func Extent(source ir.Source, key Key) (instructions []*ir.Instruction, err error) {
	var effects Effects
	diverged := false
	for pc, nodes := key.PC, 0; len(instructions) < maxInstructions && nodes < maxNodes; {
		in, err := source.Fetch(pc, key.Mode)
		if err != nil && instructions == nil {
			return nil, err
		} else if err != nil || !translatable(in) || in.Variants != nil && instructions != nil {
			break
		}
		admitted := effects.Admit(in)
		if !admitted {
			break
		}
		instructions = append(instructions, in)
		// Where branches meet, all lanes are often active again. A short branch stays within its block.
		if flow.EndsBlock(in) || !diverged && flow.Reconverges(in) {
			break
		}
		diverged = diverged || flow.WritesExec(in)
		pc, nodes = in.Next, nodes+len(in.Nodes)
	}
	return instructions, nil //nolint:nilerr // a later instruction that cannot be fetched starts a block of its own
}

// Trace returns as much of the [Extent] at w's PC as suits generated code, for host vectors of some width. It is nil
// if the first instruction cannot complete at all.
func (t *Tracer) Trace(source ir.Source, w *wave.Wave, view *vm.View, width int) *Block {
	block := &Block{Key: KeyOf(w, source.Lanes())}
	first, err := source.Fetch(block.PC, block.Mode)
	if err != nil {
		return nil
	}
	if first.Variants != nil {
		block.Variant = first.Variants.ChosenBy(w.Scalar[:])
		source = specialized{source, block.PC, block.Variant}
	}
	extent, _ := Extent(source, block.Key) // whose error is that of the first
	t.dryRun.Start(w, view, source.Lanes())
	observer := observer{&t.dryRun, w, view, source.Lanes(), width}
	needed := neededForAddresses(extent)
	for i, in := range extent {
		if needed[i] {
			completed := t.dryRun.Step(in)
			if !completed {
				return block.unlessEmpty()
			}
		}
		predictions, regular := observer.predict(in)
		if !regular && i == 0 {
			// This wave will fail the guards, but the next need not.
			block.Instructions, block.Predictions = extent[:1], make([]Prediction, len(in.Accesses))
			return block
		} else if !regular {
			break
		}
		block.Instructions = extent[:i+1]
		block.Predictions = append(block.Predictions, predictions...)
	}
	return block
}

// neededForAddresses reports which instructions may fault, or compute a register that such a one reads.
func neededForAddresses(instructions []*ir.Instruction) []bool {
	needed := make([]bool, len(instructions))
	var scalars, vectors flow.RegisterSet
	isRead := func(w ir.Write) bool { return w.Vector && vectors.Has(w.Reg) || !w.Vector && scalars.Has(w.Reg) }
	for i, in := range slices.Backward(instructions) {
		needed[i] = mayFault(in) || in.Product == nil && slices.ContainsFunc(in.Writes, isRead)
		for j := 0; needed[i] && j < len(in.Nodes); j++ {
			switch n := &in.Nodes[j]; n.Op {
			case ir.OpScalar:
				scalars.Add(ir.Reg(n.Imm))
			case ir.OpVector:
				vectors.Add(ir.Reg(n.Imm))
			}
		}
	}
	return needed
}

func (b *Block) unlessEmpty() *Block {
	if len(b.Instructions) == 0 {
		return nil
	}
	return b
}

func mayFault(in *ir.Instruction) bool { return len(in.Accesses) > 0 || len(in.Reasons) > 0 }

// translatable reports false for the rare instructions that are left to the interpreter.
func translatable(in *ir.Instruction) bool {
	return in.Event != ir.Signal && in.Event != ir.Trap && !in.Indexes() &&
		!slices.ContainsFunc(in.Nodes, func(n ir.Node) bool { return n.Op == ir.OpClock || n.Op == ir.OpSend }) &&
		!slices.ContainsFunc(in.Accesses, func(a ir.Access) bool { return a.Kind == ir.AtomicUpdate })
}
