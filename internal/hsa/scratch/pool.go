// Package scratch lends the memory that holds waves' stacks and spills, by ROCr's rules.
//
// A [Pool] deals blocks out of one GPU's aperture, which is only a range of numbers:
// each block is mapped by itself, so an idle pool takes no address space.
// A small block has room for a full device, and stays with its queue.
// A large one has room for one dispatch, and comes back after it.
// Blocks that come back stay mapped in a cache. An empty pool is as safe to use
// as any other, and only fails to lend.
package scratch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// ErrExhausted means that there is no room for even one workgroup, and none to wait for.
var ErrExhausted = errors.New("out of scratch memory")

// Granule divides the size of every block. It is a multiple of every host's page.
const Granule = 64 << 10

// Backing puts memory behind parts of an aperture.
type Backing interface {
	Map(b *Block) ([]byte, error)
	Unmap(b *Block)
}

// Policy is what ROCr's variables choose.
type Policy struct {
	SingleLimit uint64 // a request beyond it is large; also the size of the reserved block
	AsyncLimit  uint64 // so is one beyond this, which the program may change
	NoReclaim   bool   // no request is large, and occupancy is never lowered
	NoLimiter   bool   // occupancy is never lowered
}

// A Request gives the bytes that one workgroup needs, one dispatch, and a full device.
type Request struct {
	Group, Dispatch, Device uint64
	Cooperative             bool // all its workgroups must be resident
}

// Block is a mapped part of the aperture.
type Block struct {
	Bytes []byte

	at span
	// These are guarded by Pool.mu.
	large, lent bool
	stale       bool // it is to be unmapped when it comes back
}

// Size returns how many bytes are to be mapped.
func (b *Block) Size() uint64 { return b.at.size() }

// Pool is safe for concurrent use.
type Pool struct {
	aperture uint64
	backing  Backing

	mu       sync.Mutex
	policy   Policy
	heap     heap
	blocks   []*Block      // all but the reserved one
	reserved *Block        // may be nil
	returned chan struct{} // closed, and replaced, when a block comes back
}

// NewPool returns a pool with an aperture of some bytes, which may be 0.
func NewPool(aperture uint64, backing Backing, policy Policy) *Pool {
	return &Pool{
		aperture: aperture, backing: backing, policy: policy,
		heap: newHeap(aperture &^ (Granule - 1)), returned: make(chan struct{}),
	}
}

// Reserve sets a block aside for when all else is short, unless there is one
// or the device has too little memory free. After an error, all is as before.
func (p *Pool) Reserve(free uint64) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if size := p.policy.SingleLimit; p.reserved != nil || size == 0 || free/8 <= size {
		return nil
	}
	var err error
	p.reserved, err = p.allocate(p.policy.SingleLimit, false)
	if err == nil {
		p.reserved.large = true // so that queues take turns with it
	}
	return err
}

// AsyncLimit returns that of the policy.
func (p *Pool) AsyncLimit() uint64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.policy.AsyncLimit
}

// SetAsyncLimit changes that of the policy, and unmaps the blocks beyond it as they become idle.
func (p *Pool) SetAsyncLimit(limit uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.policy.AsyncLimit = limit
	for _, b := range p.blocks {
		b.stale = b.stale || b.at.size() > limit
	}
	p.unmap(func(b *Block) bool { return b.stale })
}

// Unreserve unmaps the reserved block, if that is idle and has at least some bytes. It reports whether it did.
func (p *Pool) Unreserve(bytes uint64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.idleReserve() < max(bytes, 1) {
		return false
	}
	p.discard(p.reserved)
	p.reserved = nil
	return true
}

// Acquire lends a block with room for at least one workgroup.
func (p *Pool) Acquire(ctx context.Context, r Request) (*Block, error) {
	for {
		p.mu.Lock()
		b, returned := p.lend(r), p.returned
		waits := b == nil && p.hasLentLarge()
		if b == nil && !waits {
			b = p.lendLess(r)
		}
		p.mu.Unlock()
		switch {
		case b != nil:
			return b, nil
		case !waits:
			return nil, fmt.Errorf("%w: it needs %d bytes for a workgroup and %d in all, from a pool of %d",
				ErrExhausted, r.Group, r.Dispatch, p.aperture)
		}
		select {
		case <-returned:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// lend finds room for the whole request, by ever more costly means.
func (p *Pool) lend(r Request) *Block {
	size, large := r.Device, false
	if !p.policy.NoReclaim && p.isTooLarge(size) {
		size, large = r.Dispatch, true
	}
	if b := p.lookUp(size, large); b != nil {
		return b
	}
	for _, makeRoom := range []func(){func() {}, p.trim, p.trimAll} {
		makeRoom()
		if b := p.lendNew(size, large); b != nil {
			return b
		}
	}
	return p.lendReserved(size)
}

// isTooLarge reports whether a block is more than a queue may keep: past a limit, or past an eighth of the pool
// together with those in use.
func (p *Pool) isTooLarge(size uint64) bool {
	if size > min(p.policy.SingleLimit, p.policy.AsyncLimit) {
		return true
	}
	inUse := p.heap.used - p.idleBytes() - p.idleReserve()
	return inUse+size > p.heap.size/8
}

// lendLess lowers the occupancy, by halves, down to one workgroup.
func (p *Pool) lendLess(r Request) *Block {
	if p.policy.NoReclaim || p.policy.NoLimiter {
		return nil
	}
	for groups := r.Dispatch / r.Group; groups > 0; groups /= 2 {
		if b := p.lendNew(groups*r.Group, true); b != nil {
			return b
		}
		if b := p.lendReserved(groups * r.Group); b != nil || r.Cooperative {
			return b
		}
	}
	return nil
}

// lookUp finds an idle block: for a large request the smallest that will do, and otherwise only its like.
func (p *Pool) lookUp(size uint64, large bool) (best *Block) {
	for _, b := range p.blocks {
		fits := large && b.at.size() >= size || !b.large && b.at.size() == roundUp(size)
		if fits && !b.lent && (best == nil || b.at.size() < best.at.size()) {
			best = b
		}
	}
	if best != nil {
		best.lent = true
		best.large = large
	}
	return best
}

func (p *Pool) lendNew(size uint64, large bool) *Block {
	b, err := p.allocate(size, large)
	if err != nil {
		return nil
	}
	b.lent = true
	b.large = large || !p.policy.NoReclaim && b.at.start > p.heap.highSplit()
	p.blocks = append(p.blocks, b)
	return b
}

func (p *Pool) lendReserved(size uint64) *Block {
	if p.idleReserve() < size {
		return nil
	}
	p.reserved.lent = true
	return p.reserved
}

func (p *Pool) allocate(size uint64, high bool) (*Block, error) {
	take := p.heap.takeLow
	if high {
		take = p.heap.takeHigh
	}
	at, ok := take(roundUp(size))
	if !ok {
		return nil, fmt.Errorf("the pool of %d bytes has no room for %d", p.heap.size, size)
	}
	b := &Block{at: at}
	var err error
	b.Bytes, err = p.backing.Map(b)
	if err != nil {
		p.heap.give(at)
		return nil, fmt.Errorf("mapping %d bytes: %w", size, err)
	}
	return b, nil
}

// Keeps reports whether the borrower of b may hold on to it between dispatches.
func (p *Pool) Keeps(b *Block) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !b.large && !b.stale
}

// Release takes a block back.
func (p *Pool) Release(b *Block) {
	p.mu.Lock()
	defer p.mu.Unlock()
	b.lent = false
	p.unmap(func(b *Block) bool { return b.stale })
	close(p.returned)
	p.returned = make(chan struct{})
}

// Trim unmaps the idle blocks, but for the reserved one.
func (p *Pool) Trim() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.trim()
}

func (p *Pool) trim() { p.unmap(func(*Block) bool { return true }) }

func (p *Pool) trimAll() {
	p.trim()
	for _, b := range p.blocks {
		b.stale = true
	}
}

func (p *Pool) unmap(chosen func(*Block) bool) {
	p.blocks = slices.DeleteFunc(p.blocks, func(b *Block) bool {
		if b.lent || !chosen(b) {
			return false
		}
		p.discard(b)
		return true
	})
}

func (p *Pool) discard(b *Block) {
	p.backing.Unmap(b)
	p.heap.give(b.at)
}

// IdleBytes returns what [Pool.Trim] would free.
func (p *Pool) IdleBytes() uint64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.idleBytes()
}

func (p *Pool) idleBytes() (n uint64) {
	for _, b := range p.blocks {
		if !b.lent {
			n += b.at.size()
		}
	}
	return n
}

func (p *Pool) idleReserve() uint64 {
	if p.reserved == nil || p.reserved.lent {
		return 0
	}
	return p.reserved.at.size()
}

func (p *Pool) hasLentLarge() bool {
	if p.reserved != nil && p.reserved.lent {
		return true
	}
	return slices.ContainsFunc(p.blocks, func(b *Block) bool { return b.lent && b.large })
}

func roundUp(size uint64) uint64 { return (size + Granule - 1) &^ (Granule - 1) }
