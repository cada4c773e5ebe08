package lift

import (
	"github.com/wavetank/wavetank/internal/amdgpu/texture"
	"github.com/wavetank/wavetank/internal/engine/ir"
)

// Typed buffer accesses convert up to four components to or from a format.
// That of buffer_* is in the descriptor, so those have a variant for each.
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
		c, routes := l.element()
		l.deliver([]U32{insert(l.otherHalf(), c.toHalf(c.channel(l.loadElement(routes), 0)), 16, 16)})
	}),

	typedStore(1, 32, "buffer_store_format_x", "tbuffer_store_format_x"),
	typedStore(2, 32, "buffer_store_format_xy", "tbuffer_store_format_xy"),
	typedStore(3, 32, "buffer_store_format_xyz", "tbuffer_store_format_xyz"),
	typedStore(4, 32, "buffer_store_format_xyzw", "tbuffer_store_format_xyzw"),
	typedStore(1, 16, "buffer_store_format_d16_x", "tbuffer_store_format_d16_x"),
	typedStore(2, 16, "buffer_store_format_d16_xy", "tbuffer_store_format_d16_xy"),
	typedStore(3, 16, "buffer_store_format_d16_xyz", "tbuffer_store_format_d16_xyz"),
	typedStore(4, 16, "buffer_store_format_d16_xyzw", "tbuffer_store_format_d16_xyzw"),
	define("buffer_store_format_d16_hi_x", func(l *lifter) { l.storeElement(1, 16, []U32{shr(l.data()[0], 16)}) }),
}

// typedLoad gives each of n channels a number of bits in the registers.
func typedLoad(n, bits int, mnemonics ...string) def {
	return def{mnemonics: mnemonics, meaning: func(l *lifter) {
		c, routes := l.element()
		data := l.loadElement(routes)
		l.deliverChannels(c, tabulate(n, func(i int) U32 { return c.channel(data, i) }), bits == 16)
	}}
}

func typedStore(n, bits int, mnemonics ...string) def {
	return def{mnemonics: mnemonics, meaning: func(l *lifter) { l.storeElement(n, bits, l.data()) }}
}

// element returns the format of a typed access, and the routes of its bytes. All of them are in range, or none.
func (l *lifter) element() (c codec, routes []route) {
	l.approximation = convertedFormat
	b, mayBeSwizzled := l.buffer(), true
	if m := l.in.Mem; l.family() == "tbuffer" {
		format := texture.Format{Data: texture.DataFormat(m.DataFormat), Number: texture.NumberFormat(m.NumFormat)}
		c = codec{format, texture.InOrder}
	} else {
		c, mayBeSwizzled = l.specializeBuffer(&b)
	}
	a, size := l.bufferAccess(b), c.Size()
	r := route{Place: l.vectorPlace(ir.Global, transfer{}), size: size, checked: true}
	if size == 0 {
		l.counters = r.Counters
		return c, nil
	}
	r.mask = a.mask.And(a.fits(size))
	if !mayBeSwizzled {
		r.addr = a.linearAddress(0).Add(a.start())
		return c, []route{r}
	}
	r.size = min(size, 4)
	for dword := range (size + 3) / 4 {
		r.first, r.addr = dword, a.address(4*dword)
		routes = append(routes, r)
	}
	return c, routes
}

// specializeBuffer makes constants of all but the address and the length of a buffer.
func (l *lifter) specializeBuffer(b *buffer) (c codec, mayBeSwizzled bool) {
	const aboveAddress, swizzleShift = 0xffff0000, 30
	resource := l.in.Mem.Resource
	v := l.specialize(
		ir.Field{Reg: register(resource, 1), Mask: aboveAddress}, ir.Field{Reg: register(resource, 3), Mask: ^uint32(0)})
	base := b.base
	*b = l.bufferOf([]U32{l.U32(0), l.U32(v[0]), b.records, l.U32(v[1])})
	b.base = base
	c.Format, c.Swizzle = texture.ElementsOf(l.gpu.Generation, [texture.BufferDwords]uint32{3: v[1]})
	return c, v[0]>>swizzleShift != 0
}

func (l *lifter) loadElement(routes []route) []U32 {
	const mostBytes = 16
	if routes == nil {
		return []U32{l.U32(0)}
	}
	return l.load(func(*lifter, transfer) []route { return routes }, mostBytes)
}

func (l *lifter) storeElement(n, bits int, data []U32) {
	c, routes := l.element()
	dwords := c.texel(l.sentChannels(c, data, 1<<n-1, bits == 16))
	l.store(func(*lifter, transfer) []route { return routes }, c.Size(), dwords...)
}
