package hsa

import (
	"github.com/wavetank/wavetank/internal/amdgpu/topology"
	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/host/interval"
)

// Config is all that a [Runtime] is told about its process.
type Config struct {
	// System is the machine to emulate.
	System topology.System
	// UsageFile is where the processes that have these GPUs count what they use. Without it, the GPUs are not shared.
	UsageFile string
	// Overcommit grants all of System.Memory, even if that is more than the host has at hand.
	Overcommit bool
	// Needs are those of the program. See [NeedsOf].
	Needs Needs
	// Scratch describes each GPU's pool of scratch memory. See [ScratchFromEnv].
	Scratch ScratchConfig

	// Device says how the host runs kernels, and who watches them. The runtime fills in its GPU, CUs and Spaces.
	Device gpu.Config
	// CopyThreads is how many host threads may share a long copy.
	CopyThreads int
	// Inject, if set, revokes the address space during one dispatch.
	Inject Injection

	Tools    Tools
	Reporter Reporter

	// LookupEnv reads the process's variables.
	LookupEnv func(name string) (string, bool)
	// MemoryAtHand returns how much more memory the host can give, if it can tell.
	MemoryAtHand func() (bytes uint64, known bool)
	// GoMemoryAt, if set, lets kernels use the program's own memory where HSA allows that. It reports whether an
	// address is Go's, with the widest span around it of which the same holds.
	GoMemoryAt func(address uint64) (same interval.Span, isGo bool)
	// Abort ends the process after a fault that the program has no way to hear of.
	Abort func()
}

// An Injection names a stage of one dispatch.
type Injection struct {
	Dispatch uint64 // from 1, among all of the runtime; 0 for none
	Stage    gpu.Stage
}
