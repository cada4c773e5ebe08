package gpu

import (
	"context"
	"time"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/vm"
)

// Dispatch is one launch of a kernel, as an AQL packet describes it.
type Dispatch struct {
	Space   vm.Handle // in [Config.Spaces]
	Agent   vm.Agents // the GPU that runs it, whose access it has
	Kernel  vm.Addr   // of its descriptor
	Kernarg vm.Addr

	HasPeers bool // it may wait for kernels of other processes

	// Sizes are in work-items, and 1 in a dimension that is not used. The grid
	// need not be a multiple of the workgroup. An empty one runs nothing.
	Grid      [3]uint32
	Workgroup [3]uint16

	// A kernel gets at least what its descriptor asks for.
	GroupSize   uint32 // bytes of LDS for each workgroup
	PrivateSize uint32 // bytes of scratch for each lane

	// These only reach the registers of kernels that ask for them.
	Packet, Queue vm.Addr
	ID            uint64

	QueueID uint64 // for a tool

	// SyncWords makes the launch cooperative. It is the address of [wave.NumSyncWords]
	// words, which the waves use for grid-wide sync, and which outlive them.
	SyncWords vm.Addr

	// Interrupt, if set, gets the payload of each s_sendmsg MSG_INTERRUPT.
	// Several workers may call it at once, and the wave waits for it.
	Interrupt func(payload uint32)

	// Heartbeat, if set, is called every few milliseconds while waves run. Several workers may call it at once.
	Heartbeat func()

	// Scratch lends memory, until [Device.Run] returns, to a kernel that needs
	// some. As many workgroups are resident as it has room for, which is at least one.
	Scratch func(context.Context, ScratchNeed) ([]byte, error)

	// Reached, if set, is called as the dispatch reaches each stage, before any wave runs.
	Reached func(Stage)
}

// Stage is how far a dispatch has got.
type Stage uint8

// The stages, the default first.
const (
	Running Stage = iota // bound to its snapshot for good
	Queued               // not yet admitted
	Setup                // admitted, but no wave is committed
)

func (d *Dispatch) reach(stage Stage) {
	if d.Reached != nil {
		d.Reached(stage)
	}
}

// ScratchNeed is what a dispatch would use if all its workgroups were resident.
type ScratchNeed struct {
	WaveBytes, GroupWaves int
	Groups                uint64
}

// Progress tells how far a dispatch has got.
type Progress struct {
	Kernel           *codeobj.Kernel
	Finished, Groups uint64
	Elapsed          time.Duration
	Ended            bool
}

// Observer watches a device. It must be safe for concurrent use.
type Observer interface {
	// Dispatched is told the work of each admitted dispatch, even one that
	// failed, before [Device.Run] returns. That of a long one comes in parts as it runs.
	Dispatched(kernel *codeobj.Kernel, work Counts)
	// Executed is told how often a kind of instruction has run since it was last
	// told. That is when code is unloaded, and on [Device.Tally].
	Executed(kind ir.Label, times uint64)
}

// A Monitor hears when dispatches run. It must be safe for concurrent use.
type Monitor interface {
	// Began comes before the first wave of an admitted dispatch.
	Began(kernel *codeobj.Kernel)
	// Ended comes once the observer and the tool know all about the dispatch. It
	// was cut short if it was cancelled or ran out of time.
	Ended(cutShort bool)
}
