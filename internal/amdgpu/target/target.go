// Package target holds the facts about each emulated GPU, as data. Code
// elsewhere asks a [GPU] for a fact and never compares its name.
package target

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// GPU describes one processor, as it is for one size of wave. A Radeon runs waves of 32 or of 64 lanes, so it has two
// such values: see [GPU.WithLanes]. Values are shared and never modified.
type GPU struct {
	Name     string   // LLVM's processor name
	Brand    string   // of its products
	Products []string // cards built on it; the first is the one emulated
	Machine  uint8    // EF_AMDGPU_MACH in a code object's e_flags
	ChipID   uint32   // PCI device id of the emulated card
	Generic  string   // the generic target whose code it runs, if there is one

	Generation Generation
	Features   Feature
	Matrix     MatrixCore
	XNACK      XNACK

	Lanes        int // lanes in a wave
	CUs          int // compute units of the emulated card
	Chiplets     int // among which they are divided
	SIMDsPerCU   int
	WavesPerCU   int
	MaxWorkgroup int // work-items
	LDSBytes     int // for one workgroup, and for one compute unit
	LDSGranule   int // bytes; a workgroup's LDS is allocated in multiples of it
	LDSBanks     int // each a dword wide
	VGPRs        int // for one lane of a SIMD, accumulation registers included
	SGPRs        int // of a SIMD
	VGPRGranule  int // unit of the kernel descriptor's register count
	MemoryBytes  uint64
	CacheBytes   Caches
	ClockMHz     int
	GroupCUs     int // the compute units that a workgroup may spread over
	Waits        Waits

	like      *GPU // the processor whose instructions it has, if that is another
	otherSize *GPU
}

// Caches gives the size of one compute unit's first cache, and the totals of the second and third levels.
type Caches [3]uint32

// Waits has the instructions that await each kind of access, for advice to people.
type Waits struct{ Load, Store, Local, Scalar, Sample Wait }

// A Wait is an instruction, with %d for the accesses that may stay pending, and the most that it can leave so.
type Wait struct {
	Format string
	Most   int
}

// Leaving returns the instruction that leaves some accesses pending, or as many as it can.
func (w Wait) Leaving(pending int) string { return fmt.Sprintf(w.Format, min(pending, w.Most)) }

// Generation is a family of encodings, and of layouts for descriptors and hardware registers.
type Generation uint8

// The generations, by LLVM's names.
const (
	GFX9  Generation = 9
	GFX11 Generation = 11
	GFX12 Generation = 12
)

// MatrixCore is a generation of matrix cores. Each rounds in a way of its own.
type MatrixCore uint8

// The generations.
const (
	CDNA2 MatrixCore = iota + 1
	CDNA3
	CDNA4
	RDNA3
	RDNA4
)

// Feature is a set of behaviours in which processors differ.
type Feature uint32

const (
	// PackedWorkItemID puts all three work-item ids in v0, ten bits each.
	PackedWorkItemID Feature = 1 << iota
	// ArchitectedScratch means that the hardware, not the kernel's prologue,
	// locates a wave's scratch: there are no registers for it at launch.
	ArchitectedScratch
	// KernargPreload lets a descriptor ask for its arguments in SGPRs.
	KernargPreload
	// ScopeBits means that memory instructions carry sc0, sc1 and nt instead
	// of glc, scc and slc.
	ScopeBits
	// SRAMECC means that registers are error-corrected. A load into one half
	// of a register then clears the other half.
	SRAMECC
	// OCPFloat8 means that fp8 and bf8 are the Open Compute formats, E4M3FN and
	// E5M2. Without it, a processor that has them uses the FNUZ formats.
	OCPFloat8
	// Float8 means that there are instructions for fp8 and bf8.
	Float8
	// FlushingAtomicAdd means that an atomic sum of singles in global memory flushes denormals.
	FlushingAtomicAdd
	// True16 means that the halves of a vector register are operands in their own
	// right, so that writing one never changes the other.
	True16
	// ArchitectedIDs puts the workgroup's id in ttmp9 and ttmp7, and the wave's number in ttmp8.
	ArchitectedIDs
	// SplitBarrier means that a wave signals a barrier with one instruction, and waits at it with another.
	SplitBarrier
	// AsyncScratchReclaim means that the runtime can take scratch back from a queue at any time.
	AsyncScratchReclaim
	// DriftingSums means that dot and matrix products of floats can miss the last bits of a sum even of small integers.
	DriftingSums
	// Images means that there is a texture unit, with image instructions.
	Images
	// StoresRepeatFirst means that a typed store or an image store gives the channels that it has no register for
	// the value of its first one, and not zero.
	StoresRepeatFirst
)

// Has reports whether g has all of the features in f.
func (g *GPU) Has(f Feature) bool { return g.Features&f == f }

func (g *GPU) String() string { return g.Name }

// Version returns the number by which AMD's driver knows the processor: 90010 for gfx90a.
func (g *GPU) Version() int {
	digits := strings.TrimPrefix(g.Name, "gfx")
	major, _ := strconv.Atoi(digits[:len(digits)-2])
	rest, _ := strconv.ParseUint(digits[len(digits)-2:], 16, 8)
	return 10000*major + 100*int(rest>>4) + int(rest&15)
}

// ID returns the target id that the device reports. Libraries are built for
// one setting of each feature, so the id has to name them.
func (g *GPU) ID() string {
	if g.Has(SRAMECC) {
		return g.Name + ":sramecc+" + max(g.XNACK, XNACKOff).String()
	}
	return g.Name
}

// WaveSizes returns the processor as it is for each size of wave, this one first.
func (g *GPU) WaveSizes() []*GPU {
	if g.otherSize == nil {
		return []*GPU{g}
	}
	return []*GPU{g, g.otherSize}
}

// WithLanes returns the processor as it is for waves of a size, or nil if it has none such.
func (g *GPU) WithLanes(lanes int) *GPU {
	switch {
	case g.Lanes == lanes:
		return g
	case g.otherSize != nil && g.otherSize.Lanes == lanes:
		return g.otherSize
	}
	return nil
}

// InstructionSet names the instructions of g, as in "gfx1100/32". Processors that agree in it decode alike.
func (g *GPU) InstructionSet() string {
	name := cmp.Or(g.like, g).Name
	if g.otherSize == nil {
		return name
	}
	return fmt.Sprintf("%s/%d", name, g.Lanes)
}

// InstructionSets lists the processors whose instructions are not those of an earlier one,
// with each of their wave sizes.
func InstructionSets() (all []*GPU) {
	for _, g := range All() {
		if g.like == nil {
			all = append(all, g.WaveSizes()...)
		}
	}
	return all
}

// Families lists the first processor with each generation of matrix cores.
func Families() []*GPU {
	return slices.CompactFunc(All(), func(a, b *GPU) bool { return a.Matrix == b.Matrix })
}

// LookupForBuild is like [Lookup], and also takes a generic target. The result then has that name.
func LookupForBuild(name string) (*GPU, error) {
	for _, g := range All() {
		if g.Generic != "" && strings.EqualFold(g.Generic, strings.TrimSpace(name)) {
			generic := *g
			generic.Name = g.Generic
			return &generic, nil
		}
	}
	return Lookup(name)
}

// Lookup finds a processor by its name or a product's, in any case.
func Lookup(name string) (*GPU, error) {
	matches := func(s string) bool { return strings.EqualFold(s, strings.TrimSpace(name)) }
	var known []string
	for _, g := range All() {
		if matches(g.Name) || slices.ContainsFunc(g.Products, matches) {
			return g, nil
		}
		known = append(known, fmt.Sprintf("%s (%s)", g.Name, strings.Join(g.Products, ", ")))
	}
	return nil, fmt.Errorf("unknown GPU %q: choose %s", name, strings.Join(known, " or "))
}

// UnsupportedError says that a program, or a tool that it needs, is not made for some GPU.
type UnsupportedError struct{ Cause error }

func (u UnsupportedError) Error() string { return u.Cause.Error() }
func (u UnsupportedError) Unwrap() error { return u.Cause }
