package isa

import (
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/isa/layout"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// The tables say what LLVM makes of each bit. Other code generators set bits that LLVM never does, and
// this file says what the hardware has been seen to make of those.

// addUnlisted amends a shape from the tables.
func (s *shape) addUnlisted(g target.Generation) {
	if g == target.GFX9 {
		return
	}
	family := s.family()
	if family == "vinterp" && g == target.GFX11 {
		s.operands[2].kinds |= scalarKind // the coordinate, which follows the result and the parameter
	}
	for _, slot := range s.enc.Slots {
		switch {
		case s.lacks(slot):
			s.release(slot)
		case s.overlaps(slot):
		case family == "vop3p" && s.productReads(slot),
			(family == "vop3" || family == "vop3c") && g == target.GFX12 && s.alsoHonours(slot):
			s.release(slot)
			s.unlisted = append(s.unlisted, slot)
		}
	}
}

// productReads reports whether a dot or matrix product has a modifier. Its meaning honours, ignores or refuses it.
func (s *shape) productReads(modifier layout.Slot) bool {
	matrix := s.operand(layout.Dst).dwords > 1
	switch modifier.Field {
	case layout.OpSel, layout.OpSelHi:
		return s.sources == len(Inst{}.Src)
	case layout.NegLo, layout.NegHi:
		return matrix && modifier.Index == 2
	}
	return matrix && modifier.Field == layout.Clamp
}

// decodes reports whether a shape has a modifier, whether or not LLVM lists it.
func (s *shape) decodes(field layout.Field) bool {
	return s.has(field) || slices.ContainsFunc(s.unlisted, func(slot layout.Slot) bool { return slot.Field == field })
}

// family returns the name of the encoding, without any DPP.
func (s *shape) family() string {
	family, _, _ := strings.Cut(s.enc.Name, "_")
	return family
}

// lacks reports whether a slot belongs to a VGPR or a packed source that the shape does not have.
func (s *shape) lacks(slot layout.Slot) bool {
	modifies := slices.Contains([]layout.Field{layout.NegLo, layout.NegHi, layout.OpSel}, slot.Field)
	absent := slot.Coding == layout.Vector || modifies && s.family() == "vop3p" && int(slot.Index) >= s.sources
	return absent && !s.overlaps(slot)
}

// alsoHonours reports whether RDNA4 reads a modifier that LLVM keeps for floats.
func (s *shape) alsoHonours(modifier layout.Slot) bool {
	switch modifier.Field {
	case layout.Neg, layout.Abs:
		return int(modifier.Index) < s.sources
	case layout.Clamp, layout.OMod:
		return !s.has(layout.Neg)
	}
	return false
}

// overlaps reports whether an operand or a modifier of the shape has any of a slot's bits.
func (s *shape) overlaps(slot layout.Slot) bool {
	shares := func(other layout.Slot) bool { return other.Mask().And(slot.Mask()).Any() }
	return slices.ContainsFunc(s.modifiers, shares) ||
		slices.ContainsFunc(s.operands, func(o operandSlot) bool { return shares(o.Slot) })
}

// release lets a slot have any value.
func (s *shape) release(slot layout.Slot) {
	s.mask, s.match = s.mask.AndNot(slot.Mask()), s.match.AndNot(slot.Mask())
}
