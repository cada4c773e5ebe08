package amd64

import (
	"github.com/wavetank/wavetank/internal/engine/jit/amd64/x86"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

var narrowLoads = [...]*x86.Op{1: x86.MOVZXB, 2: x86.MOVZXW, 4: x86.MOV, 8: x86.MOV}

// emitTransfer emits a node that has an address.
func (e *emitter) emitTransfer(n *graph.Node) {
	m := e.address(n)
	if n.Op == graph.OpLoadApart {
		offsets := e.TableOf(n.Args[2])
		e.dialect.loadApart(e.freshResult(), func(lane int) x86.Operand { return m.Plus(int(int32(offsets[lane]))) })
		return
	} else if n.Varying {
		e.emitVectorTransfer(n, m)
		return
	}
	switch n.Op {
	case graph.OpLoad:
		e.Emit(narrowLoads[m.Size], e.result(), m)
	case graph.OpStore:
		source := e.immediateOr(n.Args[3])
		if source.Kind == x86.Memory || m.Size < 4 {
			source = e.register(n.Args[3])
		}
		e.Emit(x86.MOV, m, source.Sized(int(m.Size)))
	case graph.OpIncrease:
		source := e.immediateOr(n.Args[3])
		if source.Kind == x86.Memory {
			source = e.register(n.Args[3])
		}
		e.Emit(x86.ADD, m, source)
	case graph.OpPrefetch:
		e.Emit(x86.PREFETCHT1, m.Sized(4))
	case graph.OpFetchAdd:
		operand, result := e.immediateOr(n.Args[3]), e.freshResult()
		e.Emit(x86.MOV, result, operand)
		e.Lock()
		e.Emit(x86.XADD, m, result)
	case graph.OpCompareSwap:
		old, replacement := scratchRegister.Sized(int(m.Size)), e.register(n.Args[3])
		e.Emit(x86.MOV, old, e.operand(n.Args[2]))
		e.Lock()
		e.Emit(x86.CMPXCHG, m, replacement)
		e.Emit(x86.MOV, e.result(), old)
	}
}

func (e *emitter) emitVectorTransfer(n *graph.Node, m x86.Operand) {
	var mask, data x86.Operand
	if n.Args[2] != 0 {
		mask = e.register(n.Args[2])
	}
	if n.Args[3] != 0 {
		data = e.register(n.Args[3])
	}
	whole, size := m.Sized(e.target.Bytes()), int(m.Size)
	switch masked := mask.Kind != x86.None; {
	case n.Op == graph.OpLoadSplat:
		e.Emit(broadcasts[size], e.result(), m)
	case n.Op == graph.OpLoadPart:
		e.loadPart(e.result(), n)
	case n.Op == graph.OpGather:
		e.dialect.gather(e.freshResult(), m.Sized(4), mask)
	case n.Op == graph.OpLoad && masked:
		e.dialect.loadMasked(e.result(), whole, mask)
	case n.Op == graph.OpLoad:
		e.Emit(x86.VMOVUPS, e.result(), whole)
	case n.Op == graph.OpStoreLow && size == 1:
		e.dialect.storeBytes(m.Sized(e.Lanes), data)
	case n.Op == graph.OpStoreLow:
		e.dialect.storeWords(m.Sized(2*e.Lanes), data)
	case n.Op == graph.OpStorePart && n.Memory().Part == 0:
		e.Emit(movesOut[size], m, data.Sized(16))
	case n.Op == graph.OpStorePart:
		e.Emit(x86.VEXTRACTF128, m, data, x86.Imm(int64(n.Memory().Part)))
	case masked:
		if rare := e.dialect.storeMasked(whole, data, mask); rare != nil {
			e.rare = append(e.rare, rare)
		}
	default:
		e.Emit(x86.VMOVUPS, whole, data)
	}
}

// loadPart reads no more than the part's own bytes.
func (e *emitter) loadPart(to x86.Operand, n *graph.Node) {
	if m := e.partAt(n); m.Size == 8 {
		e.Emit(x86.VMOVQ, to.Sized(16), m)
	} else {
		e.Emit(x86.VMOVUPS, to.Sized(int(m.Size)), m)
	}
}

func (e *emitter) partAt(n *graph.Node) x86.Operand {
	return e.address(n).Sized(int(n.Memory().Size) * e.Lanes)
}

// part returns the start of r, which has some bytes for each lane, in a register or in memory.
func (e *emitter) part(r ref, bytes int) x86.Operand {
	if n := &e.Nodes[r]; n.Op == graph.OpLoadPart && e.values[r].lazy && !e.inRegister(r) {
		return e.partAt(n)
	}
	return e.register(r).Sized(max(bytes*e.Lanes, 16))
}
