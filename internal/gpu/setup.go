package gpu

import (
	"encoding/binary"
	"fmt"
	"math"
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

	layout wave.Layout // but for the size

	// launches has the waves of each shape of workgroup. Bit i of the index is set
	// if the grid cuts the workgroup short in dimension i.
	launches [8]*wave.Launch
	cut      [3]uint32 // the workgroup id at which it does so, or noCut
}

const (
	noCut = ^uint32(0)

	packetBytes = 64
	numberedCUs = 64
)

func (s *setup) build(l *launch, dispatch *Dispatch) error {
	config, descriptor := &l.device.config, &l.kernel.Descriptor
	gpu := l.gpu
	s.layout.PC = descriptor.Entry(uint64(dispatch.Kernel))
	s.setHidden(gpu, descriptor, l.needs, dispatch.SyncWords)
	s.layout.CUMask = 1<<(bits.Len(uint(min(config.CUs, numberedCUs)))-1) - 1

	s.assignUserSGPRs(l.kernel, dispatch, uint32(l.needs.scratch/gpu.Lanes))
	if first, count := descriptor.KernargPreload(); count > 0 && gpu.Has(target.KernargPreload) {
		if err := s.preload(l, dispatch.Kernarg+vm.Addr(4*first), count); err != nil {
			return err
		}
		s.layout.PC += codeobj.PreloadSkip
	}
	if int(s.sgprs) > descriptor.UserSGPRCount() {
		return fmt.Errorf("%w: its descriptor fills %d user SGPRs, but counts %d",
			ErrKernel, s.sgprs, descriptor.UserSGPRCount())
	}
	s.sgprs = ir.Reg(descriptor.UserSGPRCount())
	if err := s.assignIDs(gpu, descriptor.WorkgroupIDs(), l.grid.groups); err != nil {
		return err
	}
	s.layout.InfoReg = s.systemSGPR(descriptor.WorkgroupInfo())
	s.systemSGPR(descriptor.PrivateSegment() && !gpu.Has(target.ArchitectedScratch)) // the wave's offset, 0

	if !l.code.runs(s.layout.PC) {
		return fmt.Errorf("%w: its entry point, %#x, is outside the code", ErrKernel, s.layout.PC)
	}
	s.layout.Mode, s.layout.ItemIDs = ir.Mode(descriptor.Mode()), descriptor.WorkItemIDs()
	s.buildLaunches(gpu, &l.grid)
	return nil
}

// assignIDs chooses the registers for the parts of the workgroup's id that a kernel wants.
func (s *setup) assignIDs(gpu *target.GPU, wanted [3]bool, groups [3]uint32) error {
	switch {
	case !gpu.Has(target.ArchitectedIDs):
		for i := range wanted {
			s.layout.IDRegs[i] = s.systemSGPR(wanted[i])
		}
	case !wanted[2]: // it takes the whole register for y
		s.layout.IDRegs = [3]ir.Reg{wave.TTMP0 + 9, wave.TTMP0 + 7, wave.Nowhere}
	default:
		s.layout.IDRegs, s.layout.IDShift = [3]ir.Reg{wave.TTMP0 + 9, wave.Nowhere, wave.TTMP0 + 7}, 16
		if max(groups[1], groups[2]) > 1<<s.layout.IDShift {
			return fmt.Errorf("%w: %d workgroups in y and %d in z, where %v can number %d in each",
				ErrGrid, groups[1], groups[2], gpu, 1<<s.layout.IDShift)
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

func (s *setup) assignUserSGPRs(kernel *codeobj.Kernel, dispatch *Dispatch, privateSize uint32) {
	pair := func(x uint64) { s.assign(uint32(x), uint32(x>>32)) }
	for _, u := range kernel.Descriptor.UserSGPRs() {
		switch u {
		case codeobj.PrivateSegmentBuffer:
			s.assign(wave.ScratchDescriptor[:]...)
		case codeobj.DispatchPtr:
			s.layout.Segments[1] = wave.Segment{Reg: s.sgprs, Bytes: packetBytes}
			pair(uint64(dispatch.Packet))
		case codeobj.QueuePtr:
			pair(uint64(dispatch.Queue))
		case codeobj.KernargSegmentPtr:
			s.layout.Segments[0] = wave.Segment{Reg: s.sgprs, Bytes: kernel.KernargSize()}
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
		return wave.Nowhere
	}
	s.assign(0)
	return s.sgprs - 1
}

func (s *setup) buildLaunches(gpu *target.GPU, g *grid) {
	cuts := 0
	for i := range s.cut {
		s.cut[i] = noCut
		if g.edge[i] != g.size[i] {
			s.cut[i] = g.groups[i] - 1
			cuts |= 1 << i
		}
	}
	for shape := range s.launches {
		if shape&^cuts == 0 {
			l := &wave.Launch{Layout: s.layout, Groups: [2]uint32(g.groups[:])}
			l.Size = g.sizeOf(shape)
			l.Starts = s.newStarts(gpu, l.Size)
			l.Waves = min(g.total, math.MaxUint32) * uint64(len(l.Starts))
			s.launches[shape] = l
		}
	}
}

// shapeOf returns a workgroup's index into launches.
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
// The idle lanes of the last wave go on counting, which keeps the ids regular.
func (s *setup) newStarts(gpu *target.GPU, size [3]uint32) []wave.Start {
	items := int(size[0] * size[1] * size[2])
	starts := make([]wave.Start, divideUp(uint64(items), uint64(gpu.Lanes)))
	for i := range starts {
		const firstWave = 1 << 31
		start, info := &starts[i], uint32(len(starts))
		if i == 0 {
			info |= firstWave
		}
		*start = s.common
		start.Set(s.layout.InfoReg, info)
		start.Set(wave.Index, uint32(i))
		if gpu.Has(target.ArchitectedIDs) {
			const indexAt = 25
			start.Set(wave.TTMP0+8, uint32(i)<<indexAt)
		}
		start.SetPair(wave.Exec, 1<<min(gpu.Lanes, items-i*gpu.Lanes)-1)
	}
	switch {
	case size[2] > 1:
		size[2] = noCut
	case size[1] > 1:
		size[1] = noCut
	default:
		size[0] = noCut
	}
	wanted := uint32(1)<<(s.layout.ItemIDs*wave.ItemIDBits) - 1
	var x, y, z uint32
	for i := range starts {
		for lane := range gpu.Lanes {
			starts[i].IDs[lane] = (x | y<<wave.ItemIDBits | z<<(2*wave.ItemIDBits)) & wanted
			x++
			if x == size[0] {
				x, y = 0, y+1
			}
			if y == size[1] {
				y, z = 0, z+1
			}
		}
	}
	return starts
}

// launchOf returns the waves of a workgroup.
func (s *setup) launchOf(g *workgroup) *wave.Launch { return s.launches[s.shapeOf(&g.id)] }

// alikeAfter returns how many workgroups follow g with the same waves.
func (s *setup) alikeAfter(g *workgroup, grid *grid) uint64 {
	if s.cut == [...]uint32{noCut, noCut, noCut} {
		return grid.total - g.index - 1
	}
	next := g.id[0] + 1
	return uint64(max(min(grid.groups[0], s.cut[0]), next) - next)
}
