package ir

import "slices"

// Space is where an address points.
type Space uint8

const (
	// Global is the device's address space. Addresses have 64 bits, and one
	// that is not mapped faults.
	Global Space = iota
	// Local is the workgroup's LDS. Addresses are 32-bit offsets. As on the
	// hardware, dwords past its end read as zero and ignore stores.
	Local
	// Private is the lane's own scratch. Addresses are 32-bit offsets, and
	// one past its end faults.
	Private
)

// Scope is the set of waves with which an operation is coherent.
type Scope uint8

// The scopes, narrowest first.
const (
	WaveScope Scope = iota
	WorkgroupScope
	DeviceScope
	SystemScope
)

// Counters is a set of the counters on which a wave awaits its accesses.
type Counters uint8

// The counters. Where the hardware has one for two of these, a wait names both.
const (
	VectorCounter Counters = 1 << iota // vmcnt, or loadcnt
	LocalCounter                       // lgkmcnt, or dscnt
	ExportCounter                      // expcnt
	StoreCounter                       // vscnt, or storecnt. CDNA keeps stores in order with loads, on VectorCounter
	ScalarCounter                      // lgkmcnt, or kmcnt. What it counts completes in any order
	SampleCounter                      // samplecnt. Before RDNA4, samples are on VectorCounter
)

// Fence is what a cache operation does.
type Fence uint8

// The fences.
const (
	Acquire Fence = 1 << iota // invalidates
	Release                   // writes back
	Nearby                    // it reaches only the caches of the workgroup
)

// AccessKind is what an access does to memory.
type AccessKind uint8

// The kinds. Those from Swap on are atomic: lane by lane in ascending order,
// they read a naturally aligned word of 4 or 8 bytes and replace it.
const (
	Load AccessKind = iota
	Store
	Swap
	CompareSwap // the operands are the new value, then the expected one
	AtomicAdd
	AtomicAnd
	AtomicOr
	AtomicXor
	AtomicMinU
	AtomicMinS
	AtomicMaxU
	AtomicMaxS
	AtomicFAdd         // memory is the first operand of the sum
	AtomicFAddFlushing // the same, but a denormal operand or sum counts as a zero of its sign
	AtomicUpdate       // whatever [Access.Update] computes; slower than the others
)

// Atomic reports whether k reads and writes in one step.
func (k AccessKind) Atomic() bool { return k >= Swap }

// Op returns the operation by which an atomic from AtomicAdd to AtomicFAddFlushing
// combines memory with its operand.
func (k AccessKind) Op() Op {
	return [...]Op{
		AtomicAdd: OpAdd, AtomicAnd: OpAnd, AtomicOr: OpOr, AtomicXor: OpXor,
		AtomicMinU: OpMinU, AtomicMinS: OpMinS, AtomicMaxU: OpMaxU, AtomicMaxS: OpMaxS,
		AtomicFAdd: OpFAdd, AtomicFAddFlushing: OpFAdd,
	}[k]
}

// MaxAccess is the most bytes that one lane moves in one access.
const MaxAccess = 64

// Place says where an access goes and how it is ordered.
type Place struct {
	Space       Space
	Scope       Scope
	NonTemporal bool
	Counters    Counters // those that cover the access
}

// Access is one memory operation of a wave. It needs no alignment unless it
// is atomic. All its lanes are checked before any stores, stores to one byte
// land in lane order, and an aligned dword is not torn, nor is an aligned access that is [Access.Indivisible].
type Access struct {
	Place
	Kind    AccessKind
	Size    int // bytes for each lane: 1, 2 or a multiple of 4; narrow loads zero-extend
	Addr    Ref
	Mask    Ref
	Data    []Ref     // the dwords of a store, or of an atomic's operands
	Update  *Function // the new word of an AtomicUpdate. Parameter 0 is the old one, and the operands follow
	Uniform bool      // it happens once, not once for each lane
	Used    bool      // something uses what it read
}

// Dwords returns the number of dwords that one lane reads or stores.
func (a *Access) Dwords() int { return (a.Size + 3) / 4 }

// Synchronizes reports whether a is how waves of different workgroups
// communicate: an atomic, or a load that must see their stores.
func (a *Access) Synchronizes() bool {
	return a.Space == Global && (a.Kind.Atomic() || a.Kind == Load && a.Scope >= DeviceScope)
}

// Indivisible reports whether each lane's 8 or 16 bytes must move at once, since another workgroup may be
// using them as one atomic word. That holds for any store, because some GPUs mark only the atomic loads.
func (a *Access) Indivisible() bool {
	return a.Space == Global && (a.Size == 8 || a.Size == 16) && (a.Kind == Store || a.Synchronizes())
}

// Polls reports whether a wave could wait for another by repeating in.
func (in *Instruction) Polls() bool {
	return slices.ContainsFunc(in.Accesses, func(a Access) bool { return a.Synchronizes() && a.Used })
}

// Load reads size bytes for each lane in mask, and returns them as dwords.
// The address is a [U64] for Global and a [U32] otherwise. With a uniform
// address and mask, a Global or Local load is uniform.
func (b *Builder) Load(p Place, addr Word, size int, mask Bool) []U32 {
	return b.access(Access{Place: p, Kind: Load, Size: size}, addr, mask, nil)
}

// Store writes the low size bytes of data for each lane in mask.
func (b *Builder) Store(p Place, addr Word, size int, mask Bool, data ...U32) {
	must(len(data) == (size+3)/4, "a store's size disagrees with its data")
	b.access(Access{Place: p, Kind: Store, Size: size}, addr, mask, data)
}

// Atomic applies kind to a word as wide as the operands, and returns the old word.
func Atomic[T Typed](p Place, kind AccessKind, addr Word, mask Bool, operands ...T) T {
	must(kind.Atomic() && kind != AtomicUpdate, "not a named atomic")
	return atomic(Access{Place: p, Kind: kind}, addr, mask, operands)
}

// AtomicFunc atomically replaces a word with f of it and of the operands, and
// returns the old word. f must derive every value, constants too, from its arguments.
func AtomicFunc[T Typed](p Place, f func(old T, operands ...T) T, addr Word, mask Bool, operands ...T) T {
	inner := NewBuilder(0, 0)
	params := make([]T, 1+len(operands))
	for i := range params {
		params[i] = T{inner.emit(OpParam, operands[0].value().Type(), uint64(i))}
	}
	result := f(params[0], params[1:]...).value()
	update := &Function{Nodes: inner.in.Nodes, Result: result.ref}
	return atomic(Access{Place: p, Kind: AtomicUpdate, Update: update}, addr, mask, operands)
}

func atomic[T Typed](a Access, addr Word, mask Bool, operands []T) T {
	var data []U32
	for _, x := range operands {
		data = append(data, Dwords(x)...)
	}
	a.Size = 4 * len(data) / len(operands)
	return FromDwords[T](mask.b.access(a, addr, mask, data)...)
}

func (b *Builder) access(a Access, addr Word, mask Bool, data []U32) []U32 {
	address := addr.value()
	must((address.Type() == B64) == (a.Space == Global), "an address's width disagrees with its space")
	must(a.Size == 1 || a.Size == 2 || a.Size%4 == 0 && 0 < a.Size && a.Size <= MaxAccess, "bad access size")
	a.Addr, a.Mask = address.ref, mask.ref
	a.Uniform = a.Space != Private && !address.Varying() && !mask.Varying()
	for _, d := range data {
		a.Data = append(a.Data, d.ref)
		a.Uniform = a.Uniform && !d.Varying()
	}
	b.in.Accesses = append(b.in.Accesses, a)
	op := b.add(Node{Op: OpAccess, Varying: !a.Uniform, Imm: uint64(len(b.in.Accesses) - 1)})
	if a.Kind == Store {
		return nil
	}
	results := make([]U32, a.Dwords())
	for i := range results {
		results[i] = U32{b.emit(OpResult, B32, uint64(i), op)}
	}
	return results
}

// Wait holds the wave until at most pending accesses are outstanding on the counters.
func (b *Builder) Wait(counters Counters, pending uint32) {
	b.emit(OpWait, Void, uint64(counters), b.U32(pending).Value)
}

// Fence records a cache operation.
func (b *Builder) Fence(f Fence) { b.emit(OpFence, Void, uint64(f)) }
