package interp

import (
	"sync/atomic"
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// modify performs one lane's atomic, and replaces its operands with the old word.
func modify(a *ir.Access, memory []byte, data *dwords, lane int) {
	params := make([]uint64, 1, 4) // the old word, then the operands
	for i := 0; i < len(a.Data); i += a.Dwords() {
		params = append(params, data.word(i, a.Size, lane))
	}
	switch p := unsafe.Pointer(&memory[0]); {
	case a.Space != ir.Global: // no other thread can see it
		load(memory, data, lane)
		params[0] = data.word(0, a.Size, lane)
		data.setWord(0, a.Size, lane, updated(a, params))
		store(memory, data, lane)
	case a.Size == 8:
		for word, done := (*atomic.Uint64)(p), false; !done; {
			params[0] = word.Load()
			done = word.CompareAndSwap(params[0], updated(a, params))
		}
	default:
		for word, done := (*atomic.Uint32)(p), false; !done; {
			params[0] = uint64(word.Load())
			done = word.CompareAndSwap(uint32(params[0]), uint32(updated(a, params)))
		}
	}
	data.setWord(0, a.Size, lane, params[0])
}

// updated returns the word that an atomic leaves in memory.
func updated(a *ir.Access, params []uint64) uint64 {
	switch a.Kind {
	case ir.Swap:
		return params[1]
	case ir.CompareSwap:
		if params[0] == params[2] {
			return params[1]
		}
		return params[0]
	case ir.AtomicUpdate:
		return evaluateUpdate(a.Update, params)
	}
	t := ir.B32
	if a.Size == 8 {
		t = ir.B64
	}
	n := ir.Node{Op: a.Kind.Op(), Type: t, Operand: t}
	if a.Kind == ir.AtomicFAddFlushing {
		return flushed(t, Fold(n, flushed(t, params[0]), flushed(t, params[1]), 0))
	}
	return Fold(n, params[0], params[1], 0)
}

func flushed(t ir.Type, x uint64) uint64 {
	sign, leastNormal := uint64(1)<<31, uint64(1)<<23
	if t == ir.B64 {
		sign, leastNormal = 1<<63, 1<<52
	}
	if x&^sign < leastNormal {
		return x & sign
	}
	return x
}

func evaluateUpdate(u *ir.Function, params []uint64) uint64 {
	values := make([]uint64, 1, 32)
	for _, n := range u.Nodes[1:] {
		switch n.Op {
		case ir.OpConst:
			values = append(values, n.Imm)
		case ir.OpParam:
			values = append(values, params[n.Imm])
		default:
			values = append(values, Fold(n, values[n.Args[0]], values[n.Args[1]], values[n.Args[2]]))
		}
	}
	return values[u.Result]
}
