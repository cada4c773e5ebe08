package gpu

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"runtime/debug"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// setup is the state in which the waves of a dispatch start, as "Initial Kernel
// Execution State" of LLVM's AMDGPU guide gives it. A short kernel runs in tens
// of nanoseconds, so all that can be is worked out here, once. As on hardware,
// other registers, LDS and scratch hold whatever was left in them.
type setup struct {
	common wave.Start
	sgprs  ir.Reg // how many of them are assigned

	cuMask  uint32    // a workgroup's index, masked by this, names its compute unit
	idRegs  [3]ir.Reg // get the workgroup's id
	idShift uint      // if not 0, z is shifted by this and joined by y
	infoReg ir.Reg    // gets the workgroup info

	// starts has the waves of each shape of workgroup. Bit i of the index is set
	// if the grid cuts the workgroup short in dimension i.
	starts [8][]wave.Start
	cut    [3]uint32 // the workgroup id at which it does so, or noCut
}

const (
	noCut = ^uint32(0)

	// nowhere takes the values that a kernel has not asked for, which saves a
	// branch for each. It is overwritten afterwards.
	nowhere = wave.ComputeUnit

	workItemIDBits = 10
	numberedCUs    = 64
)

func (s *setup) build(l *launch, dispatch *Dispatch) error {
	config, descriptor := &l.device.config, &l.kernel.Descriptor
	gpu := l.gpu
	s.common.PC = descriptor.Entry(uint64(dispatch.Kernel))
	s.setHidden(gpu, descriptor, l.needs, dispatch.SyncWords)
	s.cuMask = 1<<(bits.Len(uint(min(config.CUs, numberedCUs)))-1) - 1

	s.assignUserSGPRs(descriptor, dispatch, uint32(l.needs.scratch/gpu.Lanes))
	if first, count := descriptor.KernargPreload(); count > 0 && gpu.Has(target.KernargPreload) {
		if err := s.preload(l, dispatch.Kernarg+vm.Addr(4*first), count); err != nil {
			return err
		}
		s.common.PC += codeobj.PreloadSkip
	}
	if int(s.sgprs) > descriptor.UserSGPRCount() {
		return fmt.Errorf("%w: its descriptor fills %d user SGPRs, but counts %d",
			ErrKernel, s.sgprs, descriptor.UserSGPRCount())
	}
	s.sgprs = ir.Reg(descriptor.UserSGPRCount())
	if err := s.assignIDs(gpu, descriptor.WorkgroupIDs(), l.grid.groups); err != nil {
		return err
	}
	s.infoReg = s.systemSGPR(descriptor.WorkgroupInfo())
	s.systemSGPR(descriptor.PrivateSegment() && !gpu.Has(target.ArchitectedScratch)) // the wave's offset, 0

	if !l.code.runs(s.common.PC) {
		return fmt.Errorf("%w: its entry point, %#x, is outside the code", ErrKernel, s.common.PC)
	}
	s.buildStarts(gpu, &l.grid, descriptor.WorkItemIDs())
	return nil
}

// assignIDs chooses the registers for the parts of the workgroup's id that a kernel wants.
func (s *setup) assignIDs(gpu *target.GPU, wanted [3]bool, groups [3]uint32) error {
	switch {
	case !gpu.Has(target.ArchitectedIDs):
		for i := range wanted {
			s.idRegs[i] = s.systemSGPR(wanted[i])
		}
	case !wanted[2]: // it takes the whole register for y
		s.idRegs = [3]ir.Reg{wave.TTMP0 + 9, wave.TTMP0 + 7, nowhere}
	default:
		s.idRegs, s.idShift = [3]ir.Reg{wave.TTMP0 + 9, nowhere, wave.TTMP0 + 7}, 16
		if max(groups[1], groups[2]) > 1<<s.idShift {
			return fmt.Errorf("%w: %d workgroups in y and %d in z, where %v can number %d in each",
				ErrGrid, groups[1], groups[2], gpu, 1<<s.idShift)
		}
	}
	return nil
}

func (s *setup) setHidden(gpu *target.GPU, descriptor *codeobj.Descriptor, n needs, syncWords vm.Addr) {
	// Each wave has a register file and each workgroup an LDS of its own, so the bases are 0.
	const vgprsAt, agprsAt, allSGPRs, ldsAt, ldsUnit = 6, 12, 6 << 24, 12, 256
	s.common.Set(wave.Mode, descriptor.Mode())
	vgprs, agprs := n.vgprs/gpu.VGPRGranule-1, descriptor.AccumOffset()/4-1
	s.common.Set(wave.GPRAllocation, uint32(vgprs<<vgprsAt|agprs<<agprsAt|allSGPRs))
	s.common.Set(wave.LDSAllocation, uint32(n.lds/ldsUnit<<ldsAt))
	s.common.SetPair(wave.SyncWords, uint64(syncWords))
}

func (s *setup) assignUserSGPRs(descriptor *codeobj.Descriptor, dispatch *Dispatch, privateSize uint32) {
	pair := func(x uint64) { s.assign(uint32(x), uint32(x>>32)) }
	for _, u := range descriptor.UserSGPRs() {
		switch u {
		case codeobj.PrivateSegmentBuffer:
			s.assign(wave.ScratchDescriptor[:]...)
		case codeobj.DispatchPtr:
			pair(uint64(dispatch.Packet))
		case codeobj.QueuePtr:
			pair(uint64(dispatch.Queue))
		case codeobj.KernargSegmentPtr:
			pair(uint64(dispatch.Kernarg))
		case codeobj.DispatchID:
			pair(dispatch.ID)
		case codeobj.FlatScratchInit:
			pair(wave.ScratchBase)
		case codeobj.PrivateSegmentSize:
			s.assign(privateSize)
		}
	}
}

// preload appends count dwords of the kernel's arguments to the user SGPRs.
func (s *setup) preload(l *launch, from vm.Addr, count int) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	var view vm.View
	defer func() {
		view.Close()
		if recover() != nil {
			err = fmt.Errorf("%w: %w", ErrKernarg, ErrHostMemory)
		}
	}()
	view.ActFor(l.agent)
	entered := view.Enter(l.snapshot)
	if !entered {
		return ErrRevoked
	}
	args := make([]byte, 4*count)
	if n := view.Read(args, from); n < len(args) {
		bad := from + vm.Addr(n)
		return fmt.Errorf("%w: cannot preload from %v, which is %v", ErrKernarg, bad, l.snapshot.Root().Nearest(bad))
	}
	for i := range count {
		s.assign(binary.LittleEndian.Uint32(args[4*i:]))
	}
	return nil
}

// assign fills the next SGPRs.
func (s *setup) assign(values ...uint32) {
	for _, x := range values {
		s.common.Set(s.sgprs, x)
		s.sgprs++
	}
}

// systemSGPR assigns the next register, if it is wanted.
func (s *setup) systemSGPR(wanted bool) ir.Reg {
	if !wanted {
		return nowhere
	}
	s.assign(0)
	return s.sgprs - 1
}

func (s *setup) buildStarts(gpu *target.GPU, g *grid, idCount int) {
	cuts := 0
	for i := range s.cut {
		s.cut[i] = noCut
		if g.edge[i] != g.size[i] {
			s.cut[i] = g.groups[i] - 1
			cuts |= 1 << i
		}
	}
	for shape := range s.starts {
		if shape&^cuts == 0 {
			s.starts[shape] = s.newStarts(gpu, g.sizeOf(shape), idCount)
		}
	}
}

// shapeOf returns a workgroup's index into starts.
func (s *setup) shapeOf(id *[3]uint32) int {
	shape := 0
	for i := range id {
		if id[i] == s.cut[i] {
			shape |= 1 << i
		}
	}
	return shape
}

// newStarts deals a workgroup's work-items to lanes, x first and without gaps.
// Only the first idCount of a work-item's x, y and z are set.
func (s *setup) newStarts(gpu *target.GPU, size [3]uint32, idCount int) []wave.Start {
	items := int(size[0] * size[1] * size[2])
	starts := make([]wave.Start, divideUp(uint64(items), uint64(gpu.Lanes)))
	for i := range starts {
		const firstWave = 1 << 31
		start, info := &starts[i], uint32(len(starts))
		if i == 0 {
			info |= firstWave
		}
		*start = s.common
		start.Set(s.infoReg, info)
		start.Set(wave.Index, uint32(i))
		if gpu.Has(target.ArchitectedIDs) {
			const indexAt = 25
			start.Set(wave.TTMP0+8, uint32(i)<<indexAt)
		}
		start.SetPair(wave.Exec, 1<<min(gpu.Lanes, items-i*gpu.Lanes)-1)
	}
	wanted := uint32(1)<<(idCount*workItemIDBits) - 1
	n, lane := 0, 0
	for z := range size[2] {
		for y := range size[1] {
			row := (y | z<<workItemIDBits) << workItemIDBits & wanted
			for x := range size[0] {
				if lane == gpu.Lanes {
					n, lane = n+1, 0
				}
				starts[n].IDs[lane] = row | x
				lane++
			}
		}
	}
	return starts
}

// startsOf returns the waves of a workgroup.
func (s *setup) startsOf(g *workgroup) []wave.Start { return s.starts[s.shapeOf(&g.id)] }

// alikeAfter returns how many workgroups follow g in x with the same waves.
func (s *setup) alikeAfter(g *workgroup, grid *grid) uint64 {
	next := g.id[0] + 1
	return uint64(max(min(grid.groups[0], s.cut[0]), next) - next)
}

// locate sets what the waves of a workgroup get from it.
func (s *setup) locate(o *wave.Origin, g *workgroup) {
	assign := func(r ir.Reg, x uint32) wave.Assignment { return wave.Assignment{Reg: uint8(r), Value: x} }
	o.X, o.Y, o.Z = assign(s.idRegs[0], g.id[0]), assign(s.idRegs[1], g.id[1]), assign(s.idRegs[2], g.id[2])
	if s.idShift != 0 {
		o.Z.Value = g.id[2]<<s.idShift | g.id[1]
	}
	o.CU, o.CUMask = assign(wave.ComputeUnit, uint32(g.index)&s.cuMask), s.cuMask
}
