package gpu

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"runtime/debug"

	"github.com/wavetank/wavetank/internal/codeobj"
	"github.com/wavetank/wavetank/internal/ir"
	"github.com/wavetank/wavetank/internal/target"
	"github.com/wavetank/wavetank/internal/vm"
	"github.com/wavetank/wavetank/internal/wave"
)

// setup is the state in which the waves of a dispatch start, as "Initial Kernel
// Execution State" of LLVM's AMDGPU guide gives it. A short kernel runs in tens
// of nanoseconds, so all that can be is worked out here, once. As on hardware,
// other registers, LDS and scratch hold whatever was left in them.
type setup struct {
	pc      uint64
	hidden  [hiddenScalars]uint32 // the registers from SCC on
	cuMask  uint32                // a workgroup's index, masked by this, names its compute unit
	sgprs   []uint32              // from s0 on; the same for every wave, but for the two below
	idRegs  [3]ir.Reg             // get the workgroup's id
	infoReg ir.Reg                // gets [seat.info]

	// seats has the waves of each shape of workgroup. Bit i of the index is set
	// if the grid cuts the workgroup short in dimension i.
	seats [8][]seat
	cut   [3]uint32 // the workgroup id at which it does so, or noCut
}

const (
	noCut = ^uint32(0)

	// nowhere takes the values that a kernel has not asked for, which saves a
	// branch for each. It is overwritten afterwards.
	nowhere = wave.Exec

	// quickSGPRs is how many registers a wave gets by one inlined copy. Few kernels need more.
	quickSGPRs = 16

	hiddenScalars = wave.SyncTicket - wave.SCC

	workItemIDBits = 10

	// Fields of HW_REG_HW_ID. A compute unit's number runs on into the shader engine's.
	waveSlotShift, simdShift, cuShift, engineShift = 0, 4, 8, 13
	cusPerEngine, numberedCUs                      = 16, 64
)

// seat is what depends on a wave's place in its workgroup.
type seat struct {
	ids        wave.Register // each lane's work-item id, packed
	exec       uint64
	info       uint32 // the workgroup info register
	hardwareID uint32
}

func (s *setup) plan(l *launch, dispatch *Dispatch) error {
	config, descriptor := &l.device.config, &l.kernel.Descriptor
	gpu := config.GPU
	if !gpu.Has(target.PackedWorkItemID) || descriptor.Wave32() != (gpu.Lanes == 32) {
		return fmt.Errorf("%w: its descriptor asks for waves of a kind that %v cannot start", ErrKernel, gpu)
	}
	s.pc = descriptor.Entry(uint64(dispatch.Kernel))
	s.planHidden(gpu, descriptor, l.needs, dispatch.SyncWords)
	s.cuMask = 1<<(bits.Len(uint(min(config.CUs, numberedCUs)))-1) - 1

	s.sgprs = userSGPRs(descriptor, dispatch, uint32(l.needs.scratch/gpu.Lanes))
	if first, count := descriptor.KernargPreload(); count > 0 && gpu.Has(target.KernargPreload) {
		if err := s.preload(l, dispatch.Kernarg+vm.Addr(4*first), count); err != nil {
			return err
		}
		s.pc += codeobj.PreloadSkip
	}
	if len(s.sgprs) > descriptor.UserSGPRCount() {
		return fmt.Errorf("%w: its descriptor fills %d user SGPRs, but counts %d", ErrKernel, len(s.sgprs), descriptor.UserSGPRCount())
	}
	s.padSGPRs(descriptor.UserSGPRCount())
	for i, wanted := range descriptor.WorkgroupIDs() {
		s.idRegs[i] = s.systemSGPR(wanted)
	}
	s.infoReg = s.systemSGPR(descriptor.WorkgroupInfo())
	s.systemSGPR(descriptor.PrivateSegment() && !gpu.Has(target.ArchitectedScratch)) // the wave's offset, 0
	s.padSGPRs(quickSGPRs)

	if !l.code.runs(s.pc) {
		return fmt.Errorf("%w: its entry point, %#x, is outside the code", ErrKernel, s.pc)
	}
	s.planSeats(gpu, &l.grid, descriptor.WorkItemIDs())
	return nil
}

func (s *setup) planHidden(gpu *target.GPU, descriptor *codeobj.Descriptor, n needs, syncWords vm.Addr) {
	// Each wave has a register file and each workgroup an LDS of its own, so the bases are 0.
	const vgprsAt, agprsAt, allSGPRs, ldsAt, ldsUnit = 6, 12, 6 << 24, 12, 256
	var w wave.Wave
	w.Scalar[wave.Mode] = descriptor.Mode()
	w.Scalar[wave.GPRAllocation] = uint32((n.vgprs/gpu.VGPRGranule-1)<<vgprsAt | (descriptor.AccumOffset()/4-1)<<agprsAt | allSGPRs)
	w.Scalar[wave.LDSAllocation] = uint32(n.lds / ldsUnit << ldsAt)
	w.SetPair(wave.SyncWords, uint64(syncWords))
	copy(s.hidden[:], w.Scalar[wave.SCC:])
}

func userSGPRs(descriptor *codeobj.Descriptor, dispatch *Dispatch, privateSize uint32) []uint32 {
	sgprs := make([]uint32, 0, quickSGPRs)
	pair := func(x uint64) { sgprs = append(sgprs, uint32(x), uint32(x>>32)) }
	for _, u := range descriptor.UserSGPRs() {
		switch u {
		case codeobj.PrivateSegmentBuffer:
			sgprs = append(sgprs, wave.ScratchDescriptor[:]...)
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
			sgprs = append(sgprs, privateSize)
		}
	}
	return sgprs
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
	if view.ActFor(l.agent); !view.Enter(l.snapshot) {
		return ErrRevoked
	}
	args := make([]byte, 4*count)
	if n := view.Read(args, from); n < len(args) {
		bad := from + vm.Addr(n)
		return fmt.Errorf("%w: cannot preload from %v, which is %v", ErrKernarg, bad, l.snapshot.Root().Nearest(bad))
	}
	for i := range count {
		s.sgprs = append(s.sgprs, binary.LittleEndian.Uint32(args[4*i:]))
	}
	return nil
}

func (s *setup) padSGPRs(count int) {
	for len(s.sgprs) < count {
		s.sgprs = append(s.sgprs, 0)
	}
}

// systemSGPR assigns the next register, if it is wanted.
func (s *setup) systemSGPR(wanted bool) ir.Reg {
	if !wanted {
		return nowhere
	}
	s.sgprs = append(s.sgprs, 0)
	return ir.Reg(len(s.sgprs) - 1)
}

func (s *setup) planSeats(gpu *target.GPU, g *grid, idCount int) {
	cuts := 0
	for i := range s.cut {
		if s.cut[i] = noCut; g.edge[i] != g.size[i] {
			s.cut[i] = g.groups[i] - 1
			cuts |= 1 << i
		}
	}
	for shape := range s.seats {
		if shape&^cuts == 0 {
			s.seats[shape] = newSeats(gpu, g.sizeOf(shape), idCount)
		}
	}
}

// sizeOf returns the size of the workgroups of one shape.
func (g *grid) sizeOf(shape int) [3]uint32 {
	size := g.size
	for i := range size {
		if shape>>i&1 != 0 {
			size[i] = g.edge[i]
		}
	}
	return size
}

// shapeOf returns a workgroup's index into seats.
func (s *setup) shapeOf(id *[3]uint32) int {
	shape := 0
	for i := range id {
		if id[i] == s.cut[i] {
			shape |= 1 << i
		}
	}
	return shape
}

// newSeats deals a workgroup's work-items to lanes, x first and without gaps.
// Only the first idCount of a work-item's x, y and z are set.
func newSeats(gpu *target.GPU, size [3]uint32, idCount int) []seat {
	seats := make([]seat, divideUp(uint64(size[0]*size[1]*size[2]), uint64(gpu.Lanes)))
	wanted := uint32(1)<<(idCount*workItemIDBits) - 1
	n, lane := 0, 0
	for z := range size[2] {
		for y := range size[1] {
			row := (y | z<<workItemIDBits) << workItemIDBits & wanted
			for x := range size[0] {
				if lane == gpu.Lanes {
					n, lane = n+1, 0
				}
				seats[n].ids[lane] = row | x
				seats[n].exec |= 1 << lane
				lane++
			}
		}
	}
	for i := range seats {
		seats[i].info = uint32(len(seats))
		seats[i].hardwareID = uint32(i%gpu.SIMDsPerCU<<simdShift | i/gpu.SIMDsPerCU<<waveSlotShift)
	}
	const firstWave = 1 << 31
	seats[0].info |= firstWave
	return seats
}

// start makes w the wave that has a seat in g.
func (s *setup) start(w *wave.Wave, g *workgroup, seat *seat) {
	*(*[quickSGPRs]uint32)(w.Scalar[:]) = [quickSGPRs]uint32(s.sgprs)
	for i := quickSGPRs; i < len(s.sgprs); i++ {
		w.Scalar[i] = s.sgprs[i]
	}
	w.Scalar[s.idRegs[0]], w.Scalar[s.idRegs[1]], w.Scalar[s.idRegs[2]] = g.id[0], g.id[1], g.id[2]
	w.Scalar[s.infoReg] = seat.info
	w.SetPair(wave.Exec, seat.exec)
	*(*[hiddenScalars]uint32)(w.Scalar[wave.SCC:]) = s.hidden
	cu := uint32(g.index) & s.cuMask
	w.Scalar[wave.HardwareID] = seat.hardwareID | cu%cusPerEngine<<cuShift | cu/cusPerEngine<<engineShift
	w.PC = s.pc
	w.Vector[0].Set(&seat.ids)
}
