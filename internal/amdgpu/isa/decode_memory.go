package isa

import (
	"github.com/wavetank/wavetank/internal/amdgpu/isa/layout"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// noBase is the code for the Base of a global or scratch access that has none.
func noBase(gpu *target.GPU) uint32 {
	if gpu.Generation == target.GFX9 {
		return 0x7f
	}
	return nullCode
}

// returnsOld is the bit of an atomic's Hint that asks for the old value.
const returnsOld = 1

// memoryModifier is [decoder.modifier] for memory instructions, where all values are legal.
func (d *decoder) memoryModifier(m *layout.Slot, v uint32) {
	mem := &d.Mem
	switch m.Field {
	case layout.Offset, layout.Offset0, layout.Swizzle:
		mem.Offset = int32(v)
	case layout.Offset1:
		mem.Offset1 = int32(v)
	case layout.SignedOffset:
		mem.Offset = m.Signed(d.word)
	case layout.ScalarOffset:
		d.immEn = d.immEn || !d.form.has(layout.ImmEn)
		if d.immEn {
			mem.Offset = m.Signed(d.word)
		}
	case layout.ImmEn:
		d.immEn = true
	case layout.SOffsetEn:
		d.sOffsetEn = true
	case layout.AddrEn:
		d.addrEn = true
	case layout.OffEn:
		mem.OffEn = true
	case layout.IdxEn:
		mem.IdxEn = true
	case layout.Format:
		mem.DataFormat, mem.NumFormat = uint8(v&0xf), uint8(v>>4)
	case layout.UnifiedFormat:
		mem.UnifiedFormat = uint8(v)
		mem.DataFormat, mem.NumFormat = SplitFormat(mem.UnifiedFormat)
	case layout.Hint:
		mem.Hint = uint8(v)
	case layout.Scope:
		mem.Scope = uint8(v)
	case layout.TFE:
		mem.TFE = true
	case layout.NV:
		mem.Cache |= NV
	case layout.DLC:
		mem.Cache |= DLC
	case layout.GLC:
		mem.Cache |= GLC
	case layout.SLC:
		mem.Cache |= SLC
	case layout.SCC:
		mem.Cache |= SCC
	case layout.LDS:
		mem.LDS = true
	case layout.GDS:
		mem.GDS = true
	}
}

// addressing applies the modes of memory instructions to an operand whose slot
// holds code. It returns the operand's width, 0 if it is absent, and its code.
func (d *decoder) addressing(s *operandSlot, code uint32) (uint8, uint32) {
	f := d.form
	switch s.Field {
	case layout.Dst:
		atomic := f.has(layout.Data) && (f.has(layout.GLC) || f.has(layout.Hint))
		if d.Mem.LDS || atomic && d.Mem.Cache&GLC == 0 && d.Mem.Hint&returnsOld == 0 {
			return 0, 0
		}
		return s.dwords + count(d.Mem.TFE), code
	case layout.Data:
		return s.dwords + count(d.Mem.TFE), code
	case layout.Addr:
		return d.addrDwords(s), code
	case layout.Base:
		if !f.has(layout.ScalarOffset) && code == noBase(d.gpu()) {
			return 0, 0
		}
	case layout.SOffset:
		if f.has(layout.ScalarOffset) && !f.has(layout.SOffsetEn) && code == nullCode {
			return 0, 0
		}
		if f.has(layout.SOffsetEn) && !d.sOffsetEn {
			if d.immEn {
				return 0, 0
			}
			return 1, f.modifier(layout.ScalarOffset).Get(d.word) % ScalarRegs
		}
	}
	return s.dwords, code
}

// addrDwords returns the width of the per-lane address.
func (d *decoder) addrDwords(s *operandSlot) uint8 {
	f := d.form
	switch {
	case f.has(layout.Resource):
		return count(d.Mem.IdxEn) + count(d.Mem.OffEn)
	case f.has(layout.AddrEn):
		return count(d.addrEn)
	case f.has(layout.Base):
		// Without a base, the lanes hold what it would. A scratch access has
		// one or the other, and a global one an offset beside its base.
		base := f.operand(layout.Base)
		if base.Get(d.word) == noBase(d.gpu()) {
			return base.dwords
		}
		return base.dwords - 1
	}
	return s.dwords
}

func count(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}
