package tile

import (
	"errors"
	"fmt"
	"math"
)

// Size is that of a batch of products. Each part is below 2³¹, and only the depth may be 0.
type Size struct{ Rows, Columns, Depth, Batch int }

// Tuning holds the choices that need no other kernel. 0 counts as 1.
type Tuning struct {
	SplitK int // the parts of each tile, under that schedule
	Band   int // the columns of tiles that are taken together
}

// A Partition divides a size into the tiles of one kernel, and those among the workgroups of one launch.
type Partition struct {
	family *Family
	index  int
	size   Size
	tiles  int
	groups int
	argument
}

// argument is a partition as the kernel gets it: the struct Plan of tile.h.
type argument struct {
	rows, columns, depth         uint32
	tilesDown, tilesAcross, band uint32
	steps, share, total, _       uint32
	arrivals, parts              uint64
}

// leastPart is about the depth at which a part of a tile takes as long to compute as to hand in.
const leastPart = 256

var errTooLarge = errors.New("it has too many tiles or steps for one launch of this kernel: " +
	"divide the problem, or take a solution with larger tiles")

func divideUp(n, unit int) int { return (n + unit - 1) / unit }

// Partition divides a size for the kernel with an index, on a GPU with some compute units.
func (f *Family) Partition(index int, size Size, tuning Tuning, cus int) (Partition, error) {
	switch {
	case index < 0 || index >= len(f.Kernels):
		return Partition{}, fmt.Errorf("there is no solution %d: its types have %d", index, len(f.Kernels))
	case tuning.SplitK < 0 || tuning.SplitK > 1 && f.Kernels[index].Schedule != SplitK:
		return Partition{}, fmt.Errorf("solution %d cannot have a SplitK of %d", index, tuning.SplitK)
	case tuning.Band < 0:
		return Partition{}, fmt.Errorf("solution %d cannot have a Band of %d", index, tuning.Band)
	}
	k := f.Kernels[index]
	down, across := divideUp(size.Rows, k.Rows), divideUp(size.Columns, k.Columns)
	steps := max(divideUp(size.Depth, k.Depth), 1)
	if down*across > math.MaxInt32/size.Batch {
		return Partition{}, errTooLarge
	}
	p := Partition{family: f, index: index, size: size, tiles: down * across * size.Batch}
	share := steps
	total := p.tiles // whole tiles count no steps
	switch k.Schedule {
	case Whole:
		p.groups = p.tiles
	case SplitK:
		share = divideUp(steps, min(max(tuning.SplitK, 1), steps))
		steps = divideUp(steps, share) * share
		total = p.tiles * steps
		p.groups = total / share
	case StreamK:
		total = p.tiles * steps
		share = max(divideUp(total, cus), leastPart/k.Depth)
		p.groups = divideUp(total, share)
	}
	if total > math.MaxInt32 || p.groups > math.MaxUint32/f.threads(k) {
		return Partition{}, errTooLarge
	}
	p.argument = argument{
		rows: uint32(size.Rows), columns: uint32(size.Columns), depth: uint32(size.Depth),
		tilesDown: uint32(down), tilesAcross: uint32(across), band: uint32(min(max(tuning.Band, 1), across)),
		steps: uint32(steps), share: uint32(share), total: uint32(total),
	}
	return p, nil
}

func (p Partition) kernel() Kernel { return p.family.Kernels[p.index] }

// partsAt returns where the parts follow the counts of arrivals.
func (p Partition) partsAt() int { return divideUp(4*p.tiles, 256) * 256 }

// Workspace returns the bytes of device memory that a launch takes while it runs.
func (p Partition) Workspace() int {
	k := p.kernel()
	if p.share == p.steps { // no tile is shared
		return 0
	}
	parts := map[Schedule]int{SplitK: 1, StreamK: 2}[k.Schedule] * p.groups
	return p.partsAt() + parts*k.Rows*k.Columns*p.family.sumSize()
}

// Cost estimates the time that a launch takes on the emulator, in no unit.
func (p Partition) Cost() float64 {
	const (
		staging   = 32 // an element of an operand, against one multiplication
		finishing = 64
		threads   = 4 // that a host is likely to have
	)
	k := p.kernel()
	area := float64(k.Rows * k.Columns)
	perTerm := area + staging*float64(k.Rows+k.Columns)
	work := float64(p.tiles)*float64(p.size.Depth)*perTerm + float64(p.groups)*area*finishing
	if k.Schedule != Whole {
		work += float64(p.groups) * area * leastPart
	}
	return work / float64(min(p.groups, threads))
}
