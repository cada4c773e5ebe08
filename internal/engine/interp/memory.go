package interp

import (
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// dwords holds what an access moves, by dword and then by lane.
type dwords [ir.MaxAccess / 4][ir.MaxLanes]uint32

// weaklyOrdered hosts reorder more than a load with an earlier store, so they
// need a fence wherever the wave waits for its accesses.
const weaklyOrdered = runtime.GOARCH != "amd64"

// fencer orders all of a thread's earlier accesses before its later ones.
type fencer struct{ count atomic.Uint32 }

func (f *fencer) fence() { f.count.Add(1) }

// access performs a, leaving what it reads in data.
func (m *Machine) access(a *ir.Access, data *dwords) bool {
	mask := m.mask(a.Mask)
	if a.Uniform {
		mask &= 1
	}
	if mask == 0 {
		return true
	}

	for i, r := range a.Data {
		copy(data[i][:], m.perLane(r))
	}

	// Every lane is checked before any stores.
	var places [ir.MaxLanes][]byte
	for lane := range eachLane(mask) {
		address := m.word(a.Addr, lane)
		var fault wave.FaultKind
		places[lane], fault = m.locate(a, address)
		if m.lenient && fault.OutOfBounds() {
			mask &^= 1 << lane
			for i := range a.Dwords() {
				data[i][lane] = 0
			}
		} else if fault != wave.NoFault {
			if a.Uniform {
				lane = wave.NoLane
			}
			return m.fault(wave.Fault{
				Kind: fault, Lane: lane, Space: a.Space, Addr: vm.Addr(address), Size: a.Size, Write: a.Kind != ir.Load,
			})
		}
	}
	if m.dry && a.Kind != ir.Load {
		return true
	}
	if a.Kind == ir.Load && a.Synchronizes() {
		m.fences.fence()
	}

	for lane := range eachLane(mask) {
		switch place := places[lane]; {
		case a.Space == ir.Private:
			m.accessScratch(a, int(m.word(a.Addr, lane)), data, lane)
		case len(place) < a.Size:
			var padded [ir.MaxAccess]byte
			copy(padded[:], place)
			transfer(a, padded[:a.Size], data, lane)
			copy(place, padded[:])
		default:
			transfer(a, place, data, lane)
		}
	}
	return true
}

// locate checks one lane's access and returns its host bytes. They are fewer
// than a.Size at the end of LDS, and none for scratch, which is interleaved.
func (m *Machine) locate(a *ir.Access, address uint64) ([]byte, wave.FaultKind) {
	size := uint64(a.Size)
	if a.Kind.Atomic() && address%size != 0 {
		return nil, wave.Misaligned
	}
	switch a.Space {
	case ir.Local:
		lds := m.wave.LDS
		if address+size > uint64(len(lds)) && m.view.Exact() {
			return nil, wave.LDSOverflow
		} else if address >= uint64(len(lds)) {
			return nil, wave.NoFault
		}
		if room := uint64(len(lds)) - address; room < size {
			size = room &^ 3
		}
		return lds[address:][:size], wave.NoFault
	case ir.Private:
		if address+size > uint64(len(m.wave.Scratch)/m.lanes) {
			return nil, wave.ScratchOverflow
		}
		return nil, wave.NoFault
	}

	holds := func(r *vm.Range) bool {
		offset := address - uint64(r.Start)
		return offset < uint64(len(r.Bytes)) && offset+size <= uint64(len(r.Bytes))
	}
	if !holds(&m.held) {
		m.held, _ = m.view.Resolve(vm.Addr(address))
		if !holds(&m.held) {
			return nil, wave.Unmapped
		}
	}
	if a.Kind != ir.Load && !m.held.Writable {
		return nil, wave.ReadOnly
	}
	return m.held.Bytes[address-uint64(m.held.Start):][:size], wave.NoFault
}

// accessScratch works on a contiguous copy of the dwords that one lane touches.
func (m *Machine) accessScratch(a *ir.Access, address int, data *dwords, lane int) {
	var line [ir.MaxAccess + 4]byte
	first, count := address/4, (address%4+a.Size+3)/4
	dword := func(i int) *[4]byte { return (*[4]byte)(m.wave.Scratch[4*((first+i)*m.lanes+lane):]) }
	for i := range count {
		*(*[4]byte)(line[4*i:]) = *dword(i)
	}
	transfer(a, line[address%4:][:a.Size], data, lane)
	if a.Kind != ir.Load {
		for i := range count {
			*dword(i) = [4]byte(line[4*i:])
		}
	}
}

// transfer performs one lane's access. Dwords move in pairs, so that an
// aligned word of 8 bytes is never torn.
func transfer(a *ir.Access, memory []byte, data *dwords, lane int) {
	var whole quad
	switch isQuad := a.Size == len(whole) && a.Indivisible(); {
	case a.Kind == ir.Load && isQuad:
		moveQuad(&whole, (*quad)(memory))
		load(whole[:], data, lane)
	case a.Kind == ir.Load:
		load(memory, data, lane)
	case a.Kind == ir.Store && isQuad:
		store(whole[:], data, lane)
		moveQuad((*quad)(memory), &whole)
	case a.Kind == ir.Store:
		store(memory, data, lane)
	default:
		modify(a, memory, data, lane)
	}
}

type quad [16]byte

// moveQuad is one load and one store of the host's. Inlined, the compiler might take it apart.
//
//go:noinline
//go:norace
func moveQuad(to, from *quad) { *to = *from }

// load and store are hidden from Go's race detector, as generated code is. It knows nothing of a GPU's order.
//
//go:norace
func load(memory []byte, data *dwords, lane int) {
	i := 0
	for ; len(memory) >= 8; memory, i = memory[8:], i+2 {
		data.setWord(i, 8, lane, *wordAt[uint64](memory))
	}
	switch len(memory) {
	case 4:
		data[i][lane] = *wordAt[uint32](memory)
	case 2:
		data[i][lane] = uint32(*wordAt[uint16](memory))
	case 1:
		data[i][lane] = uint32(memory[0])
	}
}

//go:norace
func store(memory []byte, data *dwords, lane int) {
	i := 0
	for ; len(memory) >= 8; memory, i = memory[8:], i+2 {
		*wordAt[uint64](memory) = data.word(i, 8, lane)
	}
	switch len(memory) {
	case 4:
		*wordAt[uint32](memory) = data[i][lane]
	case 2:
		*wordAt[uint16](memory) = uint16(data[i][lane])
	case 1:
		memory[0] = byte(data[i][lane])
	}
}

// wordAt returns the word at the start of memory. Every host has the GPU's byte order.
func wordAt[T uint16 | uint32 | uint64](memory []byte) *T { return (*T)(unsafe.Pointer(&memory[0])) }

// word returns the 4 or 8 bytes of a lane that start at dword i.
func (d *dwords) word(i, size, lane int) uint64 {
	if size == 8 {
		return uint64(d[i][lane]) | uint64(d[i+1][lane])<<32
	}
	return uint64(d[i][lane])
}

func (d *dwords) setWord(i, size, lane int, x uint64) {
	d[i][lane] = uint32(x)
	if size == 8 {
		d[i+1][lane] = uint32(x >> 32)
	}
}
