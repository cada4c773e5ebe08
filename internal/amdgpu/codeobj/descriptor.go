package codeobj

import "encoding/binary"

// DescriptorSize is the size of a kernel descriptor, and its alignment.
const DescriptorSize = 64

// Descriptor is the block that tells the hardware how to start a kernel's
// waves, laid out as in "Kernel Descriptor" of LLVM's AMDGPU guide. A dispatch
// packet's kernel object is its address. Convert bytes with Descriptor(b).
type Descriptor [DescriptorSize]byte

// Offsets of the descriptor's fields.
const (
	groupSizeAt   = 0
	privateSizeAt = 4
	kernargSizeAt = 8
	entryAt       = 16
	rsrc3At       = 44
	rsrc1At       = 48
	rsrc2At       = 52
	propertiesAt  = 56
	preloadAt     = 58
)

// bits returns a bit field of the 32-bit word at a byte offset.
func (d *Descriptor) bits(at, low, width int) uint32 {
	return binary.LittleEndian.Uint32(d[at:]) >> low & (1<<width - 1)
}

func (d *Descriptor) flag(at, bit int) bool { return d.bits(at, bit, 1) != 0 }

// GroupSize returns the bytes of LDS that a workgroup needs, without what a launch adds.
func (d *Descriptor) GroupSize() uint32 { return d.bits(groupSizeAt, 0, 32) }

// PrivateSize returns the bytes of scratch that a lane needs, without a dynamic stack.
func (d *Descriptor) PrivateSize() uint32 { return d.bits(privateSizeAt, 0, 32) }

// KernargSize returns the size of the arguments, or 0 if it is not stated.
func (d *Descriptor) KernargSize() uint32 { return d.bits(kernargSizeAt, 0, 32) }

// Entry returns the address of the first instruction, given the descriptor's own.
func (d *Descriptor) Entry(addr uint64) uint64 {
	return addr + binary.LittleEndian.Uint64(d[entryAt:])
}

// VGPRs returns the vector registers of a lane, accumulation registers
// included, on a GPU that allocates them in the given unit.
func (d *Descriptor) VGPRs(granule int) int { return int(d.bits(rsrc1At, 0, 6)+1) * granule }

// SGPRs returns the scalar registers of a wave, rounded up.
func (d *Descriptor) SGPRs() int { return int(d.bits(rsrc1At, 6, 4)+1) * 8 }

// AccumOffset returns the index of a0 among those registers, on a GPU whose
// accumulation registers share the vector file.
func (d *Descriptor) AccumOffset() int { return int(d.bits(rsrc3At, 0, 6)+1) * 4 }

// Mode returns a wave's initial MODE register: rounding in bits 0-3, denormals
// in 4-7, DX10_CLAMP in 8, IEEE in 9 and FP16_OVFL in 23.
func (d *Descriptor) Mode() uint32 {
	return d.bits(rsrc1At, 12, 8) | d.bits(rsrc1At, 21, 1)<<8 | d.bits(rsrc1At, 23, 1)<<9 | d.bits(rsrc1At, 26, 1)<<23
}

// UserSGPR is a value that a kernel can ask to find in its first scalar
// registers. Those that it asks for are packed from s0, in the order below.
type UserSGPR int

// The values, each named as in the assembler's .amdhsa_user_sgpr_* directive.
const (
	PrivateSegmentBuffer UserSGPR = iota
	DispatchPtr
	QueuePtr
	KernargSegmentPtr
	DispatchID
	FlatScratchInit
	PrivateSegmentSize
	userSGPRKinds
)

// Registers returns how many scalar registers u fills.
func (u UserSGPR) Registers() int {
	switch u {
	case PrivateSegmentBuffer:
		return 4
	case PrivateSegmentSize:
		return 1
	default:
		return 2
	}
}

// UserSGPRs lists the values that the kernel asks for, in register order.
func (d *Descriptor) UserSGPRs() []UserSGPR {
	var wanted []UserSGPR
	for u := range userSGPRKinds {
		if d.flag(propertiesAt, int(u)) {
			wanted = append(wanted, u)
		}
	}
	return wanted
}

// PreloadSkip is the size of the prologue that hardware skips when it preloads arguments.
const PreloadSkip = 256

// KernargPreload returns which dwords of the arguments follow [Descriptor.UserSGPRs]
// in registers. If count is not 0, waves start [PreloadSkip] bytes after the entry.
func (d *Descriptor) KernargPreload() (first, count int) {
	return int(d.bits(preloadAt, 7, 9)), int(d.bits(preloadAt, 0, 7))
}

// UserSGPRCount returns the index of the first system register. Those follow
// in the order workgroup id x, y and z, workgroup info, scratch wave offset.
func (d *Descriptor) UserSGPRCount() int { return int(d.bits(rsrc2At, 1, 5)) }

// WorkgroupIDs reports which of the workgroup's x, y and z get a system register.
func (d *Descriptor) WorkgroupIDs() [3]bool {
	return [3]bool{d.flag(rsrc2At, 7), d.flag(rsrc2At, 8), d.flag(rsrc2At, 9)}
}

// WorkgroupInfo reports whether a system register describes the wave's place in its workgroup.
func (d *Descriptor) WorkgroupInfo() bool { return d.flag(rsrc2At, 10) }

// PrivateSegment reports whether waves get scratch. Without architected
// scratch, a wave's offset into it is then the last system register.
func (d *Descriptor) PrivateSegment() bool { return d.flag(rsrc2At, 0) }

// WorkItemIDs returns how many of a lane's x, y and z are set up: 1 to 3.
func (d *Descriptor) WorkItemIDs() int { return min(int(d.bits(rsrc2At, 11, 2))+1, 3) }

// Lanes returns the size of the kernel's waves.
func (d *Descriptor) Lanes() int { return 64 >> d.bits(propertiesAt, 10, 1) }

// DynamicStack reports whether the kernel may need more scratch than
// [Descriptor.PrivateSize], for recursion or indirect calls.
func (d *Descriptor) DynamicStack() bool { return d.flag(propertiesAt, 11) }
