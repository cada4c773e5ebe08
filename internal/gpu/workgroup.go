package gpu

import (
	"fmt"
	"sync"
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// workgroup is a resident workgroup. A runner reuses one for each that it
// starts, until it has to park it.
type workgroup struct {
	index       uint64 // linear
	id          [3]uint32
	scratchSlot int // while it is parked

	// slots[:live] are the waves that have started and not ended. The next to
	// start takes slots[live], so without barriers every wave of a dispatch
	// runs in one register file, which stays in the cache.
	slots   []*slot
	live    int
	arrived int // of the live waves, those at a barrier

	pages vm.Pages // the LDS, then the registers of each slot
}

// slot holds one wave.
type slot struct {
	_ [56]byte // after the allocator's header, this starts the registers on a cache line
	wave.Wave
	code      *Code // the object that PC was last found in
	atBarrier bool
	spin      spinDetector
}

// slotSkew keeps the first registers of successive slots out of each other's cache sets.
const slotSkew = 5 * int(unsafe.Sizeof(wave.Register{}))

// ldsMargin lies before the LDS. A masked move whose idle lanes reach into a page
// that is not resident takes hundreds of cycles, and a scan's lanes do reach back.
const ldsMargin = 1024

// fit lays out g's storage for a dispatch.
func (g *workgroup) fit(n needs) error {
	const fileSize = int(unsafe.Sizeof(wave.VectorFile{}))
	stride := fileSize + slotSkew
	files := ldsMargin + n.lds
	if size := files + n.waves*stride; size > len(g.pages) {
		g.pages.Release()
		var err error
		g.pages, err = vm.Reserve(size)
		if err != nil {
			return fmt.Errorf("no room for a workgroup's registers: %w", err)
		}
	}
	for len(g.slots) < n.waves {
		g.slots = append(g.slots, new(slot))
	}
	for i, s := range g.slots[:n.waves] {
		s.Vector = (*wave.VectorFile)(unsafe.Pointer(&g.pages[files+i*stride]))
		s.LDS = g.pages[ldsMargin:files:files]
		s.atBarrier, s.Suspension = false, nil
	}
	g.live, g.arrived = 0, 0
	return nil
}

func (g *workgroup) identity() wave.Group { return wave.Group{ID: g.id, Index: uint32(g.index)} }

// bindScratch gives each slot its part of the workgroup's scratch.
func (g *workgroup) bindScratch(scratch []byte, n needs) {
	for i, s := range g.slots[:n.waves] {
		s.Scratch = scratch[i*n.scratch:][:n.scratch:n.scratch]
	}
}

// retire frees the slot of the wave that has ended at slots[i].
func (g *workgroup) retire(i int) {
	g.live--
	if i < g.live {
		ended := g.slots[i]
		copy(g.slots[i:], g.slots[i+1:g.live+1])
		g.slots[g.live] = ended
	}
}

// arrive records that a wave has reached a barrier.
func (g *workgroup) arrive(s *slot) {
	s.atBarrier = true
	g.arrived++
}

// openBarrier lets waves go on if all have arrived. Those that have ended do not count.
// Where a barrier is split, a wave arrives by its signal, whether or not it has begun to wait.
func (g *workgroup) openBarrier(split bool) {
	live, rounds := g.slots[:g.live], ^uint32(0)
	if !split && g.arrived == g.live {
		for _, s := range live {
			s.atBarrier = false
		}
		g.arrived = 0
		return
	}
	for _, s := range live {
		rounds = min(rounds, s.Scalar[wave.Arrivals])
	}
	if g.arrived < g.live && rounds == 0 {
		return
	}
	for _, s := range live {
		if s.atBarrier && s.Scalar[wave.Arrivals] == rounds {
			s.atBarrier = false
			g.arrived--
		}
	}
}

// spareGroups is how many workgroups' storage is kept for parking, beyond what the threads use.
const spareGroups = 32

// groupPool keeps the storage of some finished workgroups. It lends the one
// used last, which may still be in the cache.
type groupPool struct {
	keep int

	mu   sync.Mutex
	idle []*workgroup
}

func (p *groupPool) take(n needs) (*workgroup, error) {
	p.mu.Lock()
	g := pop(&p.idle)
	p.mu.Unlock()
	if g == nil {
		g = new(workgroup)
	}
	if err := g.fit(n); err != nil {
		return nil, err
	}
	return g, nil
}

func (p *groupPool) give(g *workgroup) {
	p.mu.Lock()
	kept := len(p.idle) < p.keep
	if kept {
		p.idle = append(p.idle, g)
	}
	p.mu.Unlock()
	if !kept {
		g.pages.Release()
	}
}

func (p *groupPool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, g := range p.idle {
		g.pages.Release()
	}
	p.idle = nil
}
