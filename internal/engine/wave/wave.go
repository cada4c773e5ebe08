// Package wave holds the state of one wavefront, which every engine shares,
// and the reasons for which an engine stops running it.
//
// Between runs all lanes stand at the instruction that PC names, so the next
// run may be on another worker or another engine. A register's value is
// unspecified if the code from there on cannot read it.
package wave

import "github.com/wavetank/wavetank/internal/engine/ir"

// Registers of the scalar file. Those below SCC have the numbers by which
// instructions name them; the rest hold state that no operand can name.
const (
	VCC   ir.Reg = 106 // and the next
	TTMP0 ir.Reg = 108
	M0    ir.Reg = 124
	Exec         = ir.Exec // and the next

	SCC           ir.Reg = 128 // 0 or 1
	Mode          ir.Reg = 129
	ComputeUnit   ir.Reg = 130 // the number of the one that the wave seems to run on
	GPRAllocation ir.Reg = 131 // HW_REG_GPR_ALLOC
	LDSAllocation ir.Reg = 132 // HW_REG_LDS_ALLOC

	SyncWaiting ir.Reg = 133 // 1 while the wave waits for others of its grid
	SyncWords   ir.Reg = 134 // and the next: the address of the words on which it can, or 0
	SyncTicket  ir.Reg = 136 // what it waits for

	Index    ir.Reg = 137 // the wave's number in its workgroup
	Arrivals ir.Reg = 138 // how often it has signalled a barrier that it then need not wait at
	Digest   ir.Reg = 139 // a hash that stands for the registers of a [Suspension]
	Signals  ir.Reg = 140 // how often it has signalled since it last waited, if the engine counts that

	FirstScalarProbe ir.Reg = 144 // from here on they are a tool's

	NumScalars = 256
)

// Watched lists the registers that engines and the scheduler read, and which so are never dead.
var Watched = [...]ir.Reg{Exec, Exec + 1, Arrivals}

// NumSyncWords is how many barriers and semaphores a cooperative launch has. Each takes 8 bytes.
const NumSyncWords = 64

// Registers of the vector file.
const (
	FirstAGPR        ir.Reg = 256
	FirstVectorProbe ir.Reg = 512 // from here on they are a tool's

	NumVectors = 576
)

// ScratchBase is the base address in every wave's private segment buffer
// descriptor, and the wave offset that goes with it is 0. It lies above every
// host address but fits the descriptor's 48 bits.
const ScratchBase uint64 = 1 << 47

// ScratchDescriptor is the private segment buffer descriptor that a kernel
// finds in its first SGPRs: swizzled by dword over 64 lanes, with no limit.
var ScratchDescriptor = [4]uint32{
	0,
	uint32(ScratchBase>>32) | 1<<31, // swizzle
	^uint32(0),
	3<<21 | 1<<23, // an index stride of 64; add the lane to the index
}

// Register is one vector register. A narrower wave uses its first lanes.
type Register [ir.MaxLanes]uint32

// VectorFile holds every vector register that an instruction can name, so
// that no kernel reaches beyond it. It should be aligned to 64 bytes, and
// mapped so that registers which are never used cost nothing. The engine has some more for itself.
type VectorFile [NumVectors + engineVectors]Register

const engineVectors = 128

// A Suspension is an engine's claim on a wave that it has stopped, and can continue faster than it could
// start again from the registers. Of those, only PC, [Mode], [Index], [Arrivals] and [Digest] are then up to date.
type Suspension interface {
	// Restore writes the other registers.
	Restore(*Wave)
}

// Wave is one wavefront.
type Wave struct {
	Scalar [NumScalars]uint32
	PC     uint64
	Vector *VectorFile

	// LDS is shared with the workgroup. Its length is a multiple of 4, unless the view is exact.
	LDS []byte
	// Scratch is private to the wave. It holds dword 0 of every lane, then
	// dword 1 and so on, so its length is a multiple of 4 times the wave size.
	Scratch []byte

	Suspension Suspension // if any

	Payload uint32 // of the last [Message]
	Fault   Fault  // why the wave [Faulted]
}

// Settle brings all registers up to date, and ends the wave's suspension.
func (w *Wave) Settle() {
	if w.Suspension != nil {
		w.Suspension.Restore(w)
		w.Suspension = nil
	}
}

// Mode returns the MODE register.
func (w *Wave) Mode() ir.Mode { return ir.Mode(w.Scalar[Mode]) }

// Index returns the wave's number in its workgroup.
func (w *Wave) Index() int { return int(w.Scalar[Index]) }

// Pair returns scalar registers r and r+1 as one word.
func (w *Wave) Pair(r ir.Reg) uint64 { return uint64(w.Scalar[r]) | uint64(w.Scalar[r+1])<<32 }

// SetPair sets scalar registers r and r+1.
func (w *Wave) SetPair(r ir.Reg, x uint64) { w.Scalar[r], w.Scalar[r+1] = uint32(x), uint32(x>>32) }
