package amd64

import (
	"fmt"
	"strings"

	"golang.org/x/arch/x86/x86asm"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/amd64/x86"
	"github.com/wavetank/wavetank/internal/engine/jit/backend"
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

// emitter turns a graph into machine code.
type emitter struct {
	allocator
	dialect dialect
	masks   maskOps

	block          graph.BlockID
	node           ref
	resultRegister int // the node's, in its bank

	entries []entry                  // by block
	exits   map[frame.Word]x86.Label // of those that guards take
	rare    []func()                 // code that seldom runs, for after the last block
	spare   x86.Operand              // room for one vector, within one node or edge
	moves   [2][]move
	changes [][numBanks]int32 // in how many values are live, by position in a loop
}

func newEmitter(x *extension) *emitter {
	e := &emitter{exits: map[frame.Word]x86.Label{}}
	e.target, e.dialect = &x.target, x.newDialect(&e.Assembler)
	e.masks = e.dialect.maskOps()
	e.banks = [...]bank{generalBank: {move: x86.MOV}, vectorBank: {move: x86.VMOVUPS}, maskBank: {move: e.masks.move}}
	for i := range x.target.Registers - 1 {
		e.banks[vectorBank].registers = append(e.banks[vectorBank].registers, x86.VectorRegister(i, x.target.Bytes()))
	}
	for i := 1; i < x.masks-1; i++ {
		e.banks[maskBank].registers = append(e.banks[maskBank].registers, x86.K(i))
	}
	return e
}

// scratchVector returns the register that is in no bank.
func (e *emitter) scratchVector() x86.Operand {
	return x86.VectorRegister(e.target.Registers-1, e.target.Bytes())
}

func (e *emitter) Compile(g *graph.Graph, order *graph.Order) (backend.Code, bool) {
	e.reset(g, order)
	clear(e.exits)
	e.rare, e.spare = e.rare[:0], e.shared.add(e.target.Bytes())
	e.entries = graph.Resized(e.entries, len(g.Blocks))
	for i := range e.entries {
		e.entries[i].label = e.NewLabel()
	}

	for id := graph.Entry; int(id) < len(g.Blocks); id++ {
		if !e.onlyLeaves(id) {
			e.emitBlock(id)
		}
	}
	for i := 0; i < len(e.rare); i++ { //nolint:intrange // the list grows
		e.rare[i]()
	}
	return e.finish(), e.private.bytes <= int(frame.PrivateBytes)
}

func (e *emitter) finish() backend.Code {
	image := e.Assembler.Finish()
	return backend.Code{Bytes: image.Bytes, Instructions: image.CodeSize, BelowFrame: e.shared.bytes}
}

func (e *emitter) emitBlock(id graph.BlockID) {
	e.block = id
	e.enterBlock()
	for _, r := range e.Blocks[id].Nodes {
		if !e.values[r].lazy {
			e.emitNode(r)
		}
	}
	e.emitEnd()
}

func (e *emitter) emitNode(r ref) {
	e.node, e.at, e.resultRegister = r, e.values[r].def, -1
	switch n := &e.Nodes[r]; {
	case graph.Addresses(n.Op):
		e.emitTransfer(n)
	case n.Op.Arithmetic() && n.Imm != uint64(ir.NearestEven):
		e.setRounding(ir.Rounding(n.Imm))
		e.emitVector(n)
		e.setRounding(ir.NearestEven)
	case n.Varying:
		e.emitVector(n)
	default:
		e.emitScalar(n)
	}
	e.release(r)
	if e.resultRegister >= 0 {
		e.bind(r, e.bankOf(r), e.resultRegister)
		e.define(r)
		if e.dying(r) {
			e.unbind(r)
		}
	}
}

func (*emitter) Disassemble(code []byte) string {
	var text strings.Builder
	for at := 0; at < len(code); {
		in, err := x86asm.Decode(code[at:], 64)
		if err != nil {
			return fmt.Sprintf("%s%6x  %v\n", &text, at, err)
		}
		fmt.Fprintf(&text, "%6x  %s\n", at, x86asm.IntelSyntax(in, uint64(at), nil))
		at += in.Len
	}
	return text.String()
}
