package lift

import (
	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// Registers that M0 chooses. CDNA has a mode for VGPRs, and RDNA has moves.
var indexedDefs = []def{
	define("s_set_gpr_idx_on", func(l *lifter) {
		l.SetScalar(wave.Mode, l.Scalar(wave.Mode).Or(l.U32(uint32(gprIndexing))))
		l.SetScalar(wave.M0, l.withIndexedSlots(l.withIndex(l.Scalar(wave.M0))))
	}),
	define("s_set_gpr_idx_off", func(l *lifter) {
		l.SetScalar(wave.Mode, l.Scalar(wave.Mode).And(l.U32(uint32(^gprIndexing))))
	}),
	define("s_set_gpr_idx_idx", func(l *lifter) { l.SetScalar(wave.M0, l.withIndex(l.Scalar(wave.M0))) }),
	define("s_set_gpr_idx_mode", func(l *lifter) { l.SetScalar(wave.M0, l.withIndexedSlots(l.Scalar(wave.M0))) }),

	define("s_movrels_b32", moveFromIndexed).also("s_movrels_b64"),
	define("s_movreld_b32", moveToIndexed).also("s_movreld_b64"),
	define("s_movrelsd_2_b32", func(l *lifter) {
		from, to := l.in.Src[0], l.in.Dst
		x := l.ScalarAt(register(from, 0), sourceIndex(l.scalarIndex(from)))
		l.SetScalarAt(register(to, 0), destinationIndex(l.scalarIndex(to)), x)
	}),

	moveIndexed("v_movrels_b32", identity[U32], nil),
	moveIndexed("v_movreld_b32", nil, identity[U32]),
	moveIndexed("v_movrelsd_b32", identity[U32], identity[U32]),
	moveIndexed("v_movrelsd_2_b32", sourceIndex, destinationIndex),
	define("v_swaprel_b32", func(l *lifter) {
		m0, a, b := l.Scalar(wave.M0), register(l.in.Dst, 0), register(l.in.Src[0], 0)
		l.SetVectorAt(a, destinationIndex(m0), l.VectorAt(b, sourceIndex(m0), l.exec()), l.exec())
		l.SetVectorAt(b, sourceIndex(m0), l.VectorAt(a, destinationIndex(m0), l.exec()), l.exec())
	}),
}

// Some moves find two indices in M0.
func sourceIndex(m0 U32) U32      { return field(m0, 0, 10) }
func destinationIndex(m0 U32) U32 { return field(m0, 16, 10) }

// moveIndexed adds a function of M0 to the number of its source, of its destination, or of both.
func moveIndexed(mnemonic string, from, to func(m0 U32) U32) def {
	return define(mnemonic, func(l *lifter) {
		var x U32
		switch m0 := l.Scalar(wave.M0); {
		case from == nil:
			x = source[U32](l, 0)
		case l.in.DPP.Kind == isa.NoDPP:
			x = l.VectorAt(register(l.in.Src[0], 0), from(m0), l.exec())
		default:
			x = l.fromOtherLanes([]U32{l.VectorAt(register(l.in.Src[0], 0), from(m0), l.allLanes())})[0]
		}
		if to == nil {
			yield(l, x)
		} else {
			l.SetVectorAt(register(l.in.Dst, 0), to(l.Scalar(wave.M0)), x, l.written())
		}
	})
}

// While VGPRs are indexed, M0 holds the index and a bit for each operand that it applies to.
const (
	indexBits      = 8
	indexedSlotsAt = 12
)

func (l *lifter) withIndex(m0 U32) U32 { return insert(m0, scalarSource[U32](l, 0), 0, indexBits) }

func (l *lifter) withIndexedSlots(m0 U32) U32 {
	return insert(m0, l.U32(uint32(l.in.Imm)), indexedSlotsAt, dstSlot+1)
}

// scalarIndex returns M0, as an index from o.
func (l *lifter) scalarIndex(o isa.Operand) U32 {
	if o.Kind != isa.SGPR {
		l.refuse("an indexed operand that is not an SGPR")
	}
	return l.Scalar(wave.M0)
}

func moveFromIndexed(l *lifter) {
	from := l.in.Src[0]
	index := l.scalarIndex(from)
	dwords := tabulate(int(from.Dwords), func(i int) U32 { return l.ScalarAt(register(from, i), index) })
	l.write(l.in.Dst, l.allLanes(), dwords...)
}

func moveToIndexed(l *lifter) {
	index := l.scalarIndex(l.in.Dst)
	for i, x := range l.dwords(l.in.Src[0], l.allLanes()) {
		l.SetScalarAt(register(l.in.Dst, i), index, x)
	}
}
