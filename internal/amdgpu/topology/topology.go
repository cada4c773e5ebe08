// Package topology describes the emulated machine: a CPU, some equal GPUs, and the links between them.
//
// The HSA runtime's attributes and the kernel driver's files both come from here, so programs that match
// one with the other find that they agree.
package topology

import (
	"fmt"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// Facts that the emulated GPUs share, and that only describe them to programs.
const (
	CacheLineBytes = 64
	MemoryBusBits  = 4096
	MemoryMHz      = 1600
	CopyEngines    = 2

	// Firmware is the version of the command processor's firmware. RCCL refuses gfx942 with an older one.
	Firmware = 177

	// PCIDomain is far from those that hosts use, so that the GPUs take the place of no real device.
	PCIDomain = 0x7fff

	vendorAMD        = 0x1002
	maxShaderEngines = 8
	firstRenderMinor = 128
)

// A Node is the driver's number for the CPU or a GPU.
type Node int

// CPU is the node that precedes the GPUs.
const CPU Node = 0

// System is the machine.
type System struct {
	GPU    *target.GPU
	GPUs   int
	CUs    int    // of each GPU
	Memory uint64 // likewise, in bytes
	CPUs   int
}

// A Card is one GPU of a system.
type Card struct {
	System
	Number int // from 0, whether or not the process can see it
}

// Cards lists the GPUs.
func (s System) Cards() []Card {
	cards := make([]Card, s.GPUs)
	for i := range cards {
		cards[i] = Card{s, i}
	}
	return cards
}

// Name returns that of the product.
func (s System) Name() string {
	return fmt.Sprintf("AMD %s %s (Wavetank)", s.GPU.Brand, s.GPU.Products[0])
}

// Chiplets returns the number of dies that hold compute units, which AMD calls XCCs.
func (s System) Chiplets() int { return min(s.GPU.Chiplets, s.CUs) }

// ShaderEngines divides the compute units evenly, since some programs multiply to count those.
func (s System) ShaderEngines() int {
	engines := maxShaderEngines
	for s.CUs%engines != 0 {
		engines--
	}
	return engines
}

// Node returns the card's node. It also serves as the driver's id for the GPU, and as its PCI bus.
func (c Card) Node() Node { return Node(1 + c.Number) }

// Location returns the PCI bus, device and function, as one number.
func (c Card) Location() int { return int(c.Node()) << 8 }

// UniqueID returns the card's serial number.
func (c Card) UniqueID() uint64 { return uint64(c.GPU.ChipID)<<32 | uint64(c.Node()) }

// UUID returns the name by which ROCR_VISIBLE_DEVICES can choose the card.
func (c Card) UUID() string { return fmt.Sprintf("GPU-%016x", c.UniqueID()) }

func (c Card) renderMinor() int { return firstRenderMinor + c.Number }

// LinkType is the driver's number for a kind of link.
type LinkType int

// The kinds of link.
const (
	PCIe LinkType = 2
	XGMI LinkType = 11
)

// A Link joins two nodes directly.
type Link struct {
	Type      LinkType
	Weight    int // HIP divides it by that of one hop, to count them
	Bandwidth int // MB/s
}

// LinkBetween returns the link between two different nodes.
func LinkBetween(a, b Node) Link {
	if a == CPU || b == CPU {
		return Link{PCIe, 20, 32000}
	}
	return Link{XGMI, 15, 50000}
}
