package lift

import (
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// Global wave sync: the barriers and semaphores of a cooperative launch.
//
// Each is a word of device memory. That of a barrier holds the arrivals still
// to come before the last, and then the number of its round. That of a semaphore
// holds the tickets that it has granted, and then those that waves have drawn.
// A wave waits by repeating its instruction, like any other that polls.
var waveSyncDefs = []def{
	post("ds_gws_init", func(_ syncWord, n U32) syncWord { return syncWord{n, n.Const(0)} }),
	post("ds_gws_sema_v", func(w syncWord, _ U32) syncWord { return syncWord{plus(w.count, 1), w.turn} }),
	post("ds_gws_sema_br", func(w syncWord, n U32) syncWord { return syncWord{w.count.Add(n), w.turn} }),
	post("ds_gws_sema_release_all", func(w syncWord, _ U32) syncWord { return syncWord{w.turn, w.turn} }),

	await("ds_gws_sema_p",
		func(w syncWord, _ U32) syncWord { return syncWord{w.count, plus(w.turn, 1)} },
		func(w syncWord, ticket U32) Bool { return negative(ticket.Sub(w.count)) }),
	// The last wave to arrive says how many the next round has, less one.
	await("ds_gws_barrier",
		func(w syncWord, n U32) syncWord {
			last := isZero(w.count)
			return syncWord{ir.Select(last, n, plus(w.count, -1)), w.turn.Add(oneIf(last))}
		},
		func(w syncWord, ticket U32) Bool { return notEqual(w.turn, ticket) }),
}

type syncWord struct{ count, turn U32 }

// A syncStep changes a word, given the instruction's operand.
type syncStep func(w syncWord, n U32) syncWord

func post(mnemonic string, step syncStep) def {
	return define(mnemonic, func(l *lifter) { l.synchronize(step, l.Bool(true)) })
}

// await takes its step once, keeps the turn that it found as a ticket, and repeats until that is served.
func await(mnemonic string, step syncStep, served func(w syncWord, ticket U32) Bool) def {
	return define(mnemonic, func(l *lifter) {
		arriving := isZero(l.Scalar(wave.SyncWaiting))
		before, after := l.synchronize(step, arriving)
		ticket := ir.Select(arriving, before.turn, l.Scalar(wave.SyncTicket))
		waiting := served(after, ticket).Not()
		l.SetScalar(wave.SyncTicket, ticket)
		l.SetScalar(wave.SyncWaiting, oneIf(waiting))
		l.Branch(waiting, l.Address(l.pc()))
	})
}

// synchronize reads the instruction's word, and changes it in the same step if due.
func (l *lifter) synchronize(step syncStep, due Bool) (before, after syncWord) {
	take(&l.in.Mem.GDS)
	base := l.pair(wave.SyncWords)
	l.Require(nonZero(base), "grid-wide sync needs a cooperative launch, such as hipLaunchCooperativeKernel")
	id := plus(shr(l.Scalar(wave.M0), 16), l.offset()).And(l.U32(wave.NumSyncWords - 1))

	n := l.U32(0)
	if present(l.in.Mem.Addr) {
		n = ir.ReadLane(read[U32](l, l.in.Mem.Addr, l.allLanes()), l.laneBits(wave.Exec).TrailingZeros())
	}
	update := func(old U64, operands ...U64) U64 {
		w := step(syncWord{old.Lo(), old.Hi()}, operands[0].Lo())
		return ir.Select(isZero(operands[0].Hi()), old, ir.Pack(w.count, w.turn))
	}
	place := ir.Place{Space: ir.Global, Scope: ir.DeviceScope, Counters: ir.LocalCounter}
	operand := ir.Pack(n, oneIf(due))
	old := ir.AtomicFunc(place, update, base.Add(shl(id, 3).Extend()), l.Bool(true), operand)
	updated := update(old, operand)
	return syncWord{old.Lo(), old.Hi()}, syncWord{updated.Lo(), updated.Hi()}
}
