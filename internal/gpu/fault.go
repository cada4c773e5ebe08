package gpu

import (
	"errors"
	"fmt"
	"math/bits"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/host/hostmem"
	"github.com/wavetank/wavetank/internal/vm"
)

// Causes of a [FaultError] that no engine reports, as [ErrRevoked] may be too. Its kind is [wave.Unmapped].
var (
	ErrNoCode     = errors.New("no loaded code is there")
	ErrHostMemory = errors.New("the program has unmapped or protected host memory that the GPU uses")
)

// abortTrap is the trap that abort, __builtin_trap and a failed assert end in.
const abortTrap = 2

// FaultError is a fault that stopped a dispatch. The first line of its
// message stands alone as a summary.
type FaultError struct {
	wave.Fault // for a trap, Lane is the lowest that is active

	Kernel      string // demangled
	Instruction string // in assembly; empty if it is not known
	Location    string // of the instruction; likewise
	Workgroup   [3]uint32
	Wave        int       // its number in the workgroup
	WorkItem    [3]uint32 // of Lane, unless that is [wave.NoLane]

	Near    *vm.Neighbor // of Addr, if that is a global address
	Denied  bool         // something is mapped there, but not for this GPU
	OnHost  bool         // the program has memory there, which the GPU cannot reach without XNACK
	Trap    uint32
	Scratch int // bytes that each lane has
}

func (e *FaultError) Unwrap() error { return e.Err }

func (e *FaultError) Error() string {
	var b strings.Builder
	heading, detail := e.summary()
	fmt.Fprintf(&b, "%s in kernel %s: %s", heading, e.Kernel, detail)
	line := func(label, text string) {
		if text != "" {
			fmt.Fprintf(&b, "\n  %-12s %s", label+":", text)
		}
	}
	if e.Near != nil {
		line("address", fmt.Sprintf("%v is %v", e.Addr, e.Near))
	}
	line("instruction", e.Instruction)
	line("location", e.Location)
	who := fmt.Sprintf("%s, wave %d", tuple(e.Workgroup), e.Wave)
	if e.Lane != wave.NoLane {
		who += fmt.Sprintf(", lane %d, which is work-item %s", e.Lane, tuple(e.WorkItem))
	}
	line("workgroup", who)
	switch {
	case e.OnHost:
		line("hint", "that is the host's memory: use hipMalloc or hipHostRegister, or on Instinct set HSA_XNACK=1")
	case !e.Denied:
	case e.Near.Kind == vm.Managed:
		line("hint", "allow this GPU with hsa_amd_svm_attributes_set")
	case e.Near.Kind == vm.Virtual:
		line("hint", "map memory there with hipMemMap, and allow this GPU with hipMemSetAccess")
	default:
		line("hint", "the memory is another GPU's: call hipDeviceEnablePeerAccess first")
	}
	if e.Kind == wave.ScratchOverflow {
		line("hint", "look for a bad index into a local array, or for endless recursion")
		// HIP 5.2 lacks that limit, and HIP 6.3 caps it at the dynamicStack that a lane gets anyway.
		line("more stack", "call hipDeviceSetLimit(hipLimitStackSize, BYTES); "+
			"with HIP 6.3 or older, build with -mllvm -amdgpu-assume-external-call-stack-size=BYTES")
	}
	return b.String()
}

func (e *FaultError) summary() (heading, detail string) {
	const memory = "memory fault"
	access := fmt.Sprintf("%d-byte read", e.Size)
	if e.Write {
		access = fmt.Sprintf("%d-byte write", e.Size)
	}
	switch {
	case errors.Is(e.Err, ErrNoCode):
		return memory, fmt.Sprintf("execution reached %v, but %v", e.Addr, e.Err)
	case errors.Is(e.Err, ErrHostMemory):
		return memory, fmt.Sprintf("%v, at %v", e.Err, e.Addr)
	case errors.Is(e.Err, ErrRevoked):
		return memory, fmt.Sprintf("%s after %v", access, e.Err)
	case e.Denied:
		return memory, fmt.Sprintf("%s at address %v, to which this GPU has no access", access, e.Addr)
	case e.Kind == wave.Unmapped:
		return memory, fmt.Sprintf("%s at unmapped address %v", access, e.Addr)
	case e.Kind == wave.ReadOnly:
		return memory, fmt.Sprintf("%s at read-only address %v", access, e.Addr)
	case e.Kind == wave.Misaligned:
		space := [...]string{ir.Global: "address", ir.Local: "LDS offset", ir.Private: "scratch offset"}[e.Space]
		return memory, fmt.Sprintf("%d-byte atomic at misaligned %s %v", e.Size, space, e.Addr)
	case e.Kind == wave.ScratchOverflow:
		return "stack overflow", fmt.Sprintf("%s at offset %d of a work-item's %d bytes of scratch",
			access, uint64(e.Addr), e.Scratch)
	case e.Kind == wave.Trapped && e.Trap == abortTrap:
		return "trap", "it called abort, or an assertion failed"
	case e.Kind == wave.Trapped && e.Trap == ir.Halted:
		return "trap", "a wave halted, and no debugger can resume it"
	case e.Kind == wave.Trapped:
		return "trap", fmt.Sprintf("number %d", e.Trap)
	default:
		return "bad instruction", fmt.Sprint(e.Err)
	}
}

func tuple(id [3]uint32) string { return fmt.Sprintf("(%d, %d, %d)", id[0], id[1], id[2]) }

// describeFault explains why a wave [wave.Faulted]. The view must be as it was for the run.
func (r *runner) describeFault(s *slot) *FaultError {
	fault := s.Fault
	if exec := s.Pair(wave.Exec) & (1<<r.gpu.Lanes - 1); fault.Kind == wave.Trapped && exec != 0 {
		fault.Lane = bits.TrailingZeros64(exec)
	}
	if r.revoked && (fault.Kind == wave.Unmapped || fault.Kind == wave.ScratchOverflow) {
		fault.Kind, fault.Err = wave.Unmapped, ErrRevoked
	}
	e := r.newFault(s, fault)
	e.Instruction, e.Location = s.code.Disassemble(r.gpu, s.PC), s.code.locate(s.PC)
	if fault.Kind == wave.Trapped {
		e.Trap = s.Payload
	}
	return e
}

// describeStray explains that a wave has jumped out of all code, or that its code is gone.
func (r *runner) describeStray(s *slot) *FaultError {
	return r.newFault(s, wave.Fault{Kind: wave.Unmapped, Lane: wave.NoLane, Addr: vm.Addr(s.PC), Err: ErrNoCode})
}

// describePanic explains a panic. An engine that panics may not have stored
// its PC, so the instruction is not known.
func (r *runner) describePanic(cause any) error {
	if fault, ok := cause.(interface{ Addr() uintptr }); ok {
		if a, lent := r.snapshot.Root().DeviceAddrOf(vm.Addr(fault.Addr())); lent {
			return r.newFault(r.slot, wave.Fault{Kind: wave.Unmapped, Lane: wave.NoLane, Addr: a, Err: ErrHostMemory})
		}
	}
	return fmt.Errorf("internal error while running kernel %s, which is a bug in Wavetank: %v",
		codeobj.Demangle(r.kernel.Name), cause)
}

func (r *runner) newFault(s *slot, fault wave.Fault) *FaultError {
	lanes := r.gpu.Lanes
	e := &FaultError{
		Fault:     fault,
		Kernel:    codeobj.Demangle(r.kernel.Name),
		Workgroup: r.group.id,
		Wave:      s.Index(),
		Scratch:   len(s.Scratch) / lanes,
	}
	if fault.Lane != wave.NoLane {
		size := r.grid.sizeOf(r.setup.shapeOf(&e.Workgroup))
		item := uint32(s.Index()*lanes + fault.Lane)
		e.WorkItem = [3]uint32{item % size[0], item / size[0] % size[1], item / size[0] / size[1]}
	}
	switch fault.Kind {
	case wave.Unmapped, wave.ReadOnly, wave.Misaligned:
		if root := r.snapshot.Root(); fault.Space == ir.Global {
			e.Near = new(root.Nearest(fault.Addr))
			e.Denied = root.Find(fault.Addr) != nil && root.AccessAt(fault.Addr).Read&r.agent == 0
			e.OnHost = fault.Kind == wave.Unmapped && fault.Err == nil && r.gpu.XNACK != target.XNACKOn &&
				root.Find(fault.Addr) == nil && isProgramsMemory(fault.Addr)
		}
	}
	return e
}

func isProgramsMemory(a vm.Addr) bool {
	_, isOwn := hostmem.OwnAt(uint64(a))
	_, rights := hostmem.RightsAt(uint64(a))
	return !isOwn && rights != hostmem.NoRights
}
