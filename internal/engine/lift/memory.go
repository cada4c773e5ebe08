package lift

import (
	"slices"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// The start of a mnemonic says how it finds its address; see [byFamily].
var memoryDefs = []def{
	load(1, zeroExtended, "global_load_ubyte", "flat_load_ubyte", "scratch_load_ubyte", "buffer_load_ubyte", "ds_read_u8",
		"s_load_u8", "s_buffer_load_u8"),
	load(1, signExtended, "global_load_sbyte", "flat_load_sbyte", "scratch_load_sbyte", "buffer_load_sbyte", "ds_read_i8",
		"s_load_i8", "s_buffer_load_i8"),
	load(2, zeroExtended,
		"global_load_ushort", "flat_load_ushort", "scratch_load_ushort", "buffer_load_ushort", "ds_read_u16",
		"s_load_u16", "s_buffer_load_u16"),
	load(2, signExtended,
		"global_load_sshort", "flat_load_sshort", "scratch_load_sshort", "buffer_load_sshort", "ds_read_i16",
		"s_load_i16", "s_buffer_load_i16"),
	load(4, zeroExtended, "global_load_dword", "flat_load_dword", "scratch_load_dword", "buffer_load_dword",
		"ds_read_b32", "s_load_dword", "s_buffer_load_dword"),
	load(8, zeroExtended, "global_load_dwordx2", "flat_load_dwordx2", "scratch_load_dwordx2", "buffer_load_dwordx2",
		"ds_read_b64", "s_load_dwordx2", "s_buffer_load_dwordx2"),
	load(12, zeroExtended, "global_load_dwordx3", "flat_load_dwordx3", "scratch_load_dwordx3", "buffer_load_dwordx3",
		"ds_read_b96", "s_load_b96", "s_buffer_load_b96"),
	load(16, zeroExtended, "global_load_dwordx4", "flat_load_dwordx4", "scratch_load_dwordx4", "buffer_load_dwordx4",
		"ds_read_b128", "s_load_dwordx4", "s_buffer_load_dwordx4"),
	load(32, zeroExtended, "s_load_dwordx8", "s_buffer_load_dwordx8"),
	load(64, zeroExtended, "s_load_dwordx16", "s_buffer_load_dwordx16"),

	load(1, intoLow, "global_load_ubyte_d16", "flat_load_ubyte_d16", "scratch_load_ubyte_d16",
		"buffer_load_ubyte_d16", "ds_read_u8_d16"),
	load(1, intoHigh, "global_load_ubyte_d16_hi", "flat_load_ubyte_d16_hi", "scratch_load_ubyte_d16_hi",
		"buffer_load_ubyte_d16_hi", "ds_read_u8_d16_hi"),
	load(1, intoLow|signExtended, "global_load_sbyte_d16", "flat_load_sbyte_d16", "scratch_load_sbyte_d16",
		"buffer_load_sbyte_d16", "ds_read_i8_d16"),
	load(1, intoHigh|signExtended, "global_load_sbyte_d16_hi", "flat_load_sbyte_d16_hi", "scratch_load_sbyte_d16_hi",
		"buffer_load_sbyte_d16_hi", "ds_read_i8_d16_hi"),
	load(2, intoLow, "global_load_short_d16", "flat_load_short_d16", "scratch_load_short_d16",
		"buffer_load_short_d16", "ds_read_u16_d16"),
	load(2, intoHigh, "global_load_short_d16_hi", "flat_load_short_d16_hi", "scratch_load_short_d16_hi",
		"buffer_load_short_d16_hi", "ds_read_u16_d16_hi"),

	load(1, zeroExtended, "global_load_lds_ubyte", "scratch_load_lds_ubyte").after(loadToLDS),
	load(1, signExtended, "global_load_lds_sbyte", "scratch_load_lds_sbyte").after(loadToLDS),
	load(2, zeroExtended, "global_load_lds_ushort", "scratch_load_lds_ushort").after(loadToLDS),
	load(2, signExtended, "global_load_lds_sshort", "scratch_load_lds_sshort").after(loadToLDS),
	load(4, zeroExtended, "global_load_lds_dword", "scratch_load_lds_dword").after(loadToLDS),
	load(12, zeroExtended, "global_load_lds_dwordx3").after(loadToLDS),
	load(16, zeroExtended, "global_load_lds_dwordx4").after(loadToLDS),
	define("buffer_store_lds_dword", storeFromLDS),

	store(1, "global_store_byte", "flat_store_byte", "scratch_store_byte", "buffer_store_byte", "ds_write_b8"),
	store(2, "global_store_short", "flat_store_short", "scratch_store_short", "buffer_store_short", "ds_write_b16"),
	store(4, "global_store_dword", "flat_store_dword", "scratch_store_dword", "buffer_store_dword",
		"ds_write_b32", "s_store_dword", "s_buffer_store_dword"),
	store(8, "global_store_dwordx2", "flat_store_dwordx2", "scratch_store_dwordx2", "buffer_store_dwordx2",
		"ds_write_b64", "s_store_dwordx2", "s_buffer_store_dwordx2"),
	store(12, "global_store_dwordx3", "flat_store_dwordx3", "scratch_store_dwordx3", "buffer_store_dwordx3",
		"ds_write_b96"),
	store(16, "global_store_dwordx4", "flat_store_dwordx4", "scratch_store_dwordx4", "buffer_store_dwordx4",
		"ds_write_b128", "s_store_dwordx4", "s_buffer_store_dwordx4"),
	storeHigh(1, "global_store_byte_d16_hi", "flat_store_byte_d16_hi", "scratch_store_byte_d16_hi",
		"buffer_store_byte_d16_hi", "ds_write_b8_d16_hi"),
	storeHigh(2, "global_store_short_d16_hi", "flat_store_short_d16_hi", "scratch_store_short_d16_hi",
		"buffer_store_short_d16_hi", "ds_write_b16_d16_hi"),

	loadBy(twoAddresses(1), 8, "ds_read2_b32"), storeBy(twoAddresses(1), 8, "ds_write2_b32"),
	loadBy(twoAddresses(1), 16, "ds_read2_b64"), storeBy(twoAddresses(1), 16, "ds_write2_b64"),
	loadBy(twoAddresses(64), 8, "ds_read2st64_b32"), storeBy(twoAddresses(64), 8, "ds_write2st64_b32"),
	loadBy(twoAddresses(64), 16, "ds_read2st64_b64"), storeBy(twoAddresses(64), 16, "ds_write2st64_b64"),
	loadBy(byLane, 4, "ds_read_addtid_b32"), storeBy(byLane, 4, "ds_write_addtid_b32"),
	loadBy(globalByLane, 4, "global_load_addtid_b32"), storeBy(globalByLane, 4, "global_store_addtid_b32"),
	define("global_load_block", loadBlock).also("scratch_load_block"),
	define("global_store_block", storeBlock).also("scratch_store_block"),
	loadBy(scalarRoutes(64), 4, "s_scratch_load_dword"), storeBy(scalarRoutes(64), 4, "s_scratch_store_dword"),
	loadBy(scalarRoutes(64), 8, "s_scratch_load_dwordx2"), storeBy(scalarRoutes(64), 8, "s_scratch_store_dwordx2"),
	loadBy(scalarRoutes(64), 16, "s_scratch_load_dwordx4"), storeBy(scalarRoutes(64), 16, "s_scratch_store_dwordx4"),
}

// A placement says how a load of less than a dword fills its register.
type placement uint8

const (
	zeroExtended placement = 0
	signExtended placement = 1 << iota
	intoLow
	intoHigh
)

func load(size int, how placement, mnemonics ...string) def {
	return def{mnemonics: mnemonics, meaning: func(l *lifter) {
		data := l.load(byFamily, size)
		if how&signExtended != 0 {
			data[0] = U32(field(I32(data[0]), 0, 8*size))
		}
		switch {
		case how&intoLow != 0:
			data[0] = insert(l.otherHalf(), data[0], 0, 16)
		case how&intoHigh != 0:
			data[0] = insert(l.otherHalf(), data[0], 16, 16)
		}
		l.deliver(data)
	}}
}

func loadToLDS(l *lifter) { l.in.Mem.LDS = true }

func storeFromLDS(l *lifter) {
	take(&l.in.Mem.LDS)
	r := l.directRoute(1)
	l.store(byFamily, r.size, l.Load(r.Place, r.addr, r.size, r.mask)...)
}

// eachOfBlock runs f for the dwords of a block, with the lanes that move each. M0 has a bit for those that any does.
func (l *lifter) eachOfBlock(f func(i int, r route)) {
	whole := byFamily(l, transfer{size: 4})[0]
	for i := range 32 {
		r := whole
		r.mask = r.mask.And(hasBit(l.Scalar(wave.M0), i))
		if r.Space == ir.Global {
			r.addr = plus(r.addr.(U64), 4*i)
		} else {
			r.addr = plus(r.addr.(U32), 4*i)
		}
		f(i, r)
	}
}

func loadBlock(l *lifter) {
	l.eachOfBlock(func(i int, r route) {
		l.SetVector(register(l.in.Dst, i), l.Load(r.Place, r.addr, 4, r.mask)[0], r.mask)
	})
}

func storeBlock(l *lifter) {
	l.eachOfBlock(func(i int, r route) {
		l.Store(r.Place, r.addr, 4, r.mask, l.Vector(register(l.in.Mem.Data, i), r.mask))
	})
}

// otherHalf returns what a load into one half of its last register leaves in the other.
func (l *lifter) otherHalf() U32 {
	l.keepsHalf = true
	if l.gpu.Has(target.SRAMECC) {
		return l.U32(0)
	}
	return l.dword(l.in.Dst, formatOf[U32](), int(l.in.Dst.Dwords)-1, l.exec())
}

func loadBy(locate addressing, size int, mnemonic string) def {
	return define(mnemonic, func(l *lifter) { l.deliver(l.load(locate, size)) })
}

func (l *lifter) load(locate addressing, size int) []U32 {
	t := transfer{size: size}
	return gather(t, locate(l, t), func(r route) []U32 { return l.Load(r.Place, r.addr, r.size, r.mask) })
}

// gather makes an access on each route, and merges what they read.
func gather(t transfer, routes []route, access func(route) []U32) []U32 {
	data := make([]U32, (t.size+3)/4)
	for _, r := range routes {
		for i, x := range access(r) {
			switch earlier := data[r.first+i]; {
			case earlier != U32{}:
				x = ir.Select(r.mask, x, earlier)
			case r.checked:
				x = orZero(r.mask, x)
			}
			data[r.first+i] = x
		}
	}
	return data
}

// deliver writes what was read to the LDS or the destination, if there is one.
func (l *lifter) deliver(data []U32) {
	toLDS := take(&l.in.Mem.LDS)
	if toLDS {
		r := l.directRoute(len(data))
		l.Store(r.Place, r.addr, r.size, r.mask, data...)
	} else if present(l.in.Dst) {
		l.write(l.in.Dst, l.exec(), data...)
	}
}

// data reads what a store or an atomic sends.
func (l *lifter) data() []U32 {
	return slices.Concat(l.dwords(l.in.Mem.Data, l.exec()), l.dwords(l.in.Mem.Data2, l.exec()))
}

func store(size int, mnemonics ...string) def { return storeBy(byFamily, size, mnemonics...) }

func storeBy(locate addressing, size int, mnemonics ...string) def {
	return def{mnemonics: mnemonics, meaning: func(l *lifter) { l.store(locate, size, l.data()...) }}
}

func storeHigh(size int, mnemonics ...string) def {
	return def{mnemonics: mnemonics, meaning: func(l *lifter) { l.store(byFamily, size, shr(l.data()[0], 16)) }}
}

func (l *lifter) store(locate addressing, size int, data ...U32) {
	for _, r := range locate(l, transfer{size: size}) {
		l.Store(r.Place, r.addr, r.size, r.mask, r.share(data)...)
	}
}

// share returns the part of the data that goes by r.
func (r route) share(data []U32) []U32 { return data[r.first:][:(r.size+3)/4] }
