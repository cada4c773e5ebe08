package lift

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// Typed buffer accesses convert up to four components to or from a format.
// That of buffer_* is in the descriptor, so it is known only as the code runs.
var typedDefs = []def{
	typedLoad(1, 32, "buffer_load_format_x", "tbuffer_load_format_x"),
	typedLoad(2, 32, "buffer_load_format_xy", "tbuffer_load_format_xy"),
	typedLoad(3, 32, "buffer_load_format_xyz", "tbuffer_load_format_xyz"),
	typedLoad(4, 32, "buffer_load_format_xyzw", "tbuffer_load_format_xyzw"),
	typedLoad(1, 16, "buffer_load_format_d16_x", "tbuffer_load_format_d16_x"),
	typedLoad(2, 16, "buffer_load_format_d16_xy", "tbuffer_load_format_d16_xy"),
	typedLoad(3, 16, "buffer_load_format_d16_xyz", "tbuffer_load_format_d16_xyz"),
	typedLoad(4, 16, "buffer_load_format_d16_xyzw", "tbuffer_load_format_d16_xyzw"),
	define("buffer_load_format_d16_hi_x", func(l *lifter) {
		l.deliver([]U32{insert(l.otherHalf(), l.loadComponents(1, 16)[0], 16, 16)})
	}),

	typedStore(1, 32, "buffer_store_format_x", "tbuffer_store_format_x"),
	typedStore(2, 32, "buffer_store_format_xy", "tbuffer_store_format_xy"),
	typedStore(3, 32, "buffer_store_format_xyz", "tbuffer_store_format_xyz"),
	typedStore(4, 32, "buffer_store_format_xyzw", "tbuffer_store_format_xyzw"),
	typedStore(1, 16, "buffer_store_format_d16_x", "tbuffer_store_format_d16_x"),
	typedStore(2, 16, "buffer_store_format_d16_xy", "tbuffer_store_format_d16_xy"),
	typedStore(3, 16, "buffer_store_format_d16_xyz", "tbuffer_store_format_d16_xyz"),
	typedStore(4, 16, "buffer_store_format_d16_xyzw", "tbuffer_store_format_d16_xyzw"),
	define("buffer_store_format_d16_hi_x", func(l *lifter) { l.storeComponents(16, []U32{shr(l.data()[0], 16)}) }),
}

// typedLoad gives each of n components a number of bits in the registers.
func typedLoad(n, bits int, mnemonics ...string) def {
	return def{mnemonics: mnemonics, meaning: func(l *lifter) {
		components := l.loadComponents(n, bits)
		if n*bits%32 != 0 {
			components = append(components, shr(l.otherHalf(), 16))
		}
		l.deliver(packFields(bits, components))
	}}
}

func typedStore(n, bits int, mnemonics ...string) def {
	return def{mnemonics: mnemonics, meaning: func(l *lifter) {
		l.storeComponents(bits, tabulate(n, func(i int) U32 { return unpackField(l.data(), bits, i) }))
	}}
}

// componentWidths holds the bits of each component, by data format. The others are empty.
var componentWidths = [...][4]uint32{
	1: {8}, 2: {16}, 3: {8, 8}, 4: {32}, 5: {16, 16}, 6: {11, 11, 10}, 7: {10, 11, 11},
	8: {2, 10, 10, 10}, 9: {10, 10, 10, 2}, 10: {8, 8, 8, 8},
	11: {32, 32}, 12: {16, 16, 16, 16}, 13: {32, 32, 32}, 14: {32, 32, 32, 32},
}

// A selector has three bits for each component of a register. They name a constant, or one in memory.
const (
	selectOne    = 1
	selectFirst  = 4
	inTheirOrder = 0o7654
)

// An element is what one lane of a typed access moves.
type element struct {
	components [4]component
	selectors  U32
	routes     []route
}

func (e element) selector(i int) U32 { return field(e.selectors, 3*i, 3) }

// element gives each size a route, of which the format leaves some empty. All of it is in range, or none.
func (l *lifter) element() (e element) {
	l.approximation = "converts formats by Direct3D's rules; the hardware's last bit is not published"
	b := l.buffer()
	if m := l.in.Mem; l.family() == "tbuffer" {
		b.dataFormat, b.numberFormat = l.U32(uint32(m.DataFormat)), l.U32(uint32(m.NumFormat))
		b.selectors = l.U32(inTheirOrder)
	}
	widths := l.U32(0)
	for format, w := range componentWidths {
		widths = ir.Select(b.dataFormat.Equal(l.U32(uint32(format))), l.U32(w[0]|w[1]<<8|w[2]<<16|w[3]<<24), widths)
	}
	end := l.U32(0)
	for i := range e.components {
		e.components[i] = component{offset: end, width: field(widths, 8*i, 8), format: b.numberFormat}
		end = end.Add(e.components[i].width)
	}
	e.selectors = b.selectors

	a, size := l.bufferAccess(b), shr(end, 3)
	place, inRange := l.vectorPlace(ir.Global, transfer{}), a.mask.And(a.holds(plus(size, -1)))
	add := func(at, bytes int, wanted Bool) {
		e.routes = append(e.routes, route{
			Place: place, addr: a.address(at), mask: inRange.And(wanted), first: at / 4, size: bytes, checked: true,
		})
	}
	add(0, 1, size.Equal(l.U32(1)))
	add(0, 2, size.Equal(l.U32(2)))
	for at := 0; at < elementSize; at += 4 {
		add(at, 4, l.U32(uint32(at+3)).Less(size))
	}
	return e
}

// elementSize is the most bytes that an element has.
const elementSize = 16

func (l *lifter) loadComponents(n, bits int) []U32 {
	e := l.element()
	data := l.load(func(*lifter, transfer) []route { return e.routes }, elementSize)
	return tabulate(n, func(i int) U32 {
		x := orZero(e.selector(i).Equal(l.U32(selectOne)), e.components[0].one(bits))
		for j, c := range e.components {
			chosen := e.selector(i).Equal(l.U32(uint32(selectFirst + j))).And(nonZero(c.width))
			x = ir.Select(chosen, c.decode(data, bits), x)
		}
		return x
	})
}

// storeComponents undoes the selection of a load. A component that no register feeds is zero.
func (l *lifter) storeComponents(bits int, values []U32) {
	e := l.element()
	data := tabulate(elementSize/4, func(int) U32 { return l.U32(0) })
	for j, c := range e.components {
		x := l.U32(0)
		for i, value := range slices.Backward(values) {
			x = ir.Select(e.selector(i).Equal(l.U32(uint32(selectFirst+j))), value, x)
		}
		code := c.encode(x, bits).Shl(c.offset)
		for i := range data {
			data[i] = data[i].Or(orZero(c.isIn(i), code))
		}
	}
	l.store(func(*lifter, transfer) []route { return e.routes }, elementSize, data...)
}
