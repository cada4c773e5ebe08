// Package target holds the facts about each emulated GPU, as data. Code
// elsewhere asks a [GPU] for a fact and never compares its name.
package target

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// GPU describes one processor. Values are shared and never modified.
type GPU struct {
	Name     string   // LLVM's processor name
	Products []string // cards built on it; the first is the one emulated
	Machine  uint8    // EF_AMDGPU_MACH in a code object's e_flags
	ChipID   uint32   // PCI device id of the emulated card
	Features Feature
	Matrix   MatrixCore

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
	ClockMHz     int
}

// MatrixCore is a generation of matrix cores. Each rounds in a way of its own.
type MatrixCore uint8

// The generations.
const (
	CDNA2 MatrixCore = iota + 1
	CDNA3
	CDNA4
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
	// FlushingAtomicAdd means that an atomic sum of singles in global memory flushes denormals.
	FlushingAtomicAdd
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
		return g.Name + ":sramecc+:xnack-"
	}
	return g.Name
}

// The processors that Wavetank emulates.
var (
	GFX90A = &GPU{
		Name: "gfx90a", Products: []string{"MI210", "MI250", "MI250X"},
		Machine: 0x3f, ChipID: 0x740f, Matrix: CDNA2,
		Features: PackedWorkItemID | KernargPreload | SRAMECC | FlushingAtomicAdd,
		Lanes:    64, CUs: 104, Chiplets: 1, SIMDsPerCU: 4, WavesPerCU: 32, MaxWorkgroup: 1024,
		LDSBytes: 64 << 10, LDSGranule: 512, LDSBanks: 32, VGPRs: 512, SGPRs: 800, VGPRGranule: 8,
		MemoryBytes: 64 << 30, ClockMHz: 1700,
	}
	GFX942 = &GPU{
		Name: "gfx942", Products: []string{"MI300X", "MI300A", "MI325X"},
		Machine: 0x4c, ChipID: 0x74a1, Matrix: CDNA3,
		Features: PackedWorkItemID | KernargPreload | SRAMECC | ArchitectedScratch | ScopeBits,
		Lanes:    64, CUs: 304, Chiplets: 8, SIMDsPerCU: 4, WavesPerCU: 32, MaxWorkgroup: 1024,
		LDSBytes: 64 << 10, LDSGranule: 512, LDSBanks: 32, VGPRs: 512, SGPRs: 800, VGPRGranule: 8,
		MemoryBytes: 192 << 30, ClockMHz: 2100,
	}
	GFX950 = &GPU{
		Name: "gfx950", Products: []string{"MI350X", "MI355X"},
		Machine: 0x4f, ChipID: 0x75a0, Matrix: CDNA4,
		Features: PackedWorkItemID | KernargPreload | SRAMECC | ArchitectedScratch | ScopeBits | OCPFloat8,
		Lanes:    64, CUs: 256, Chiplets: 8, SIMDsPerCU: 4, WavesPerCU: 32, MaxWorkgroup: 1024,
		LDSBytes: 160 << 10, LDSGranule: 1280, LDSBanks: 64, VGPRs: 512, SGPRs: 800, VGPRGranule: 8,
		MemoryBytes: 288 << 30, ClockMHz: 2200,
	}
)

// All lists the emulated processors, the default first.
func All() []*GPU { return []*GPU{GFX90A, GFX942, GFX950} }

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
