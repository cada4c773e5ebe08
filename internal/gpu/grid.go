package gpu

import (
	"fmt"
	"math/bits"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// grid is the shape of a dispatch.
type grid struct {
	groups [3]uint32 // how many workgroups
	size   [3]uint32 // of a workgroup
	edge   [3]uint32 // of the last workgroup in each dimension
	total  uint64
}

func newGrid(gpu *target.GPU, dispatch *Dispatch) (grid, error) {
	if n := items(dispatch.Workgroup); n < 1 || n > uint64(gpu.MaxWorkgroup) {
		return grid{}, fmt.Errorf("%w: %s work-items, where %v allows from 1 to %d",
			ErrWorkgroup, product(dispatch.Workgroup), gpu, gpu.MaxWorkgroup)
	}
	g := grid{total: 1}
	for i, n := range dispatch.Grid {
		g.size[i] = uint32(dispatch.Workgroup[i])
		g.groups[i] = uint32(divideUp(uint64(n), uint64(g.size[i])))
		g.edge[i] = (n-1)%g.size[i] + 1
		var overflow uint64
		overflow, g.total = bits.Mul64(g.total, uint64(g.groups[i]))
		if overflow != 0 {
			return grid{}, fmt.Errorf("%w: %s work-items make 2^64 workgroups or more", ErrGrid, product(dispatch.Grid))
		}
	}
	return g, nil
}

// locate returns the id of the workgroup with a linear index.
func (g *grid) locate(index uint64) [3]uint32 {
	x, y := uint64(g.groups[0]), uint64(g.groups[1])
	return [3]uint32{uint32(index % x), uint32(index / x % y), uint32(index / x / y)}
}

// indexOf is the inverse of locate.
func (g *grid) indexOf(id *[3]uint32) uint64 {
	return (uint64(id[2])*uint64(g.groups[1])+uint64(id[1]))*uint64(g.groups[0]) + uint64(id[0])
}

// advance makes id that of the next workgroup.
func (g *grid) advance(id *[3]uint32) {
	for i := range id {
		id[i]++
		if id[i] < g.groups[i] {
			return
		}
		id[i] = 0
	}
}

func items(size [3]uint16) uint64 { return uint64(size[0]) * uint64(size[1]) * uint64(size[2]) }

func product[T uint16 | uint32](size [3]T) string {
	return fmt.Sprintf("%d x %d x %d", size[0], size[1], size[2])
}

// sizeOf returns the size of the workgroups of one shape.
func (g *grid) sizeOf(shape int) [3]uint32 {
	size := g.size
	for i := range size {
		if shape>>i&1 != 0 {
			size[i] = g.edge[i]
		}
	}
	return size
}
