package wave

import (
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/vm"
)

// Stop is why an engine returned. After any but Ended and Faulted, running
// the wave again continues it.
type Stop uint8

// The reasons.
const (
	OutOfFuel Stop = iota // it has run at least as many instructions as it was given
	Ended                 // its registers are now unspecified
	Barrier
	Sleeping
	Polling // it has polled memory PollLimit times in this run
	Message // it interrupts the host, with [Wave.Payload]
	Left    // PC is outside the program that was run
	Faulted // see [Wave.Fault]; PC names the instruction, which changed no register
)

// PollLimit is the number of coherent loads and returning atomics after which
// a run stops, in case the wave is waiting for another.
const PollLimit = 32

func (s Stop) String() string {
	return [...]string{"out of fuel", "ended", "barrier", "sleeping", "polling", "message", "left", "faulted"}[s]
}

// StopFor returns the reason that corresponds to an event. That for [ir.Continue] is [OutOfFuel].
func StopFor(e ir.Event) Stop {
	return [...]Stop{ir.End: Ended, ir.Barrier: Barrier, ir.Sleep: Sleeping, ir.Signal: Message, ir.Trap: Faulted}[e]
}

// FaultKind classifies a [Fault].
type FaultKind uint8

// The kinds of fault.
const (
	NoFault         FaultKind = iota
	Unmapped                  // Size bytes at Addr are not all in one mapping
	ReadOnly                  // a store to a mapping that forbids it
	Misaligned                // an atomic; Addr is in Space
	ScratchOverflow           // Addr is an offset in the lane's scratch
	LDSOverflow               // Addr is an offset in the LDS; only under an exact view
	Trapped                   // [Wave.Payload] is the trap number
	BadInstruction            // illegal or unsupported; Err says why
)

// OutOfBounds reports whether the fault is that of an address with nothing behind it.
func (k FaultKind) OutOfBounds() bool {
	return k == Unmapped || k == ScratchOverflow || k == LDSOverflow
}

// Fault says why an instruction could not complete.
type Fault struct {
	Kind  FaultKind
	Lane  int // the lowest at fault, or NoLane if the whole wave is
	Space ir.Space
	Addr  vm.Addr
	Size  int
	Write bool
	Err   error
}

// NoLane is the [Fault.Lane] of an instruction that does not act by lanes.
const NoLane = -1

// Counts says how many wave-instructions an engine has run, and how.
type Counts struct {
	Native      uint64 // as generated code
	Interpreted uint64
}
