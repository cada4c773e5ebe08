package conv

import (
	"context"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/internal/kernels/tile"
)

// These are the structures of conv.h.
type (
	arguments struct {
		a, b                              operandArgument
		result, rowOffsets, columnOffsets uint64
		groupStride                       uint32
		typ                               Type
		m, n, k, _                        uint32
	}
	operandArgument struct {
		data, rows, steps   uint64
		groupStride, padded uint32
		extents             [maxAxes]uint32
		_                   uint32
	}
)

// placeWords is the length of a Place: an offset, and the spatial coordinates.
const placeWords = 1 + maxAxes

// checkMemory looks at what lowering did not need.
func (l *lowering) checkMemory() error {
	size := uint64(l.Type.Size())
	for r := range roles {
		switch t := l.tensors[r]; {
		case tile.Absent(t.Data):
			return invalid("%v has no Data", r)
		case t.Data.Size() < t.elements*l.Type.Size():
			return invalid("%v needs %d bytes, and its Data has %d", r, t.elements*l.Type.Size(), t.Data.Size())
		case t.Data.Addr()%size != 0:
			return invalid("%v is not aligned to its elements", r)
		}
	}
	span := func(r role) (start, end uint64) {
		start = l.tensors[r].Data.Addr()
		return start, start + uint64(l.tensors[r].elements)*size
	}
	start, end := span(l.result)
	for r := range roles {
		if from, to := span(r); r != l.result && from < end && start < to {
			return invalid("%v overlaps %v", l.result, r)
		}
	}
	return nil
}

// tabulate appends, for each iteration of a nest, the first few words of its Place in a tensor.
func (l *lowering) tabulate(table []uint32, n nest, r role, words int) []uint32 {
	placeOf := func(dimension, coordinate int) (place [placeWords]uint32) {
		place[0] = uint32(coordinate * l.tensors[r].strides[dimension])
		if dimension >= spatial {
			place[1+dimension-spatial] = uint32(coordinate)
		}
		return place
	}
	if n.count() == 0 {
		return table
	}
	start := len(table)
	table = append(table, make([]uint32, words)...)
	for _, of := range n {
		first := placeOf(of.in[r].dimension, of.in[r].first)
		for w := range words {
			table[start+w] += first[w]
		}
	}
	// Each further iteration of a loop repeats what the loops within it made, one step on.
	for _, of := range n {
		step := placeOf(of.in[r].dimension, of.in[r].step)
		inner := len(table) - start
		for i := range (of.count - 1) * inner {
			table = append(table, table[start+i]+step[i&(words-1)])
		}
	}
	return table
}

// launch runs one product. Its tables last as long as that.
func (l *lowering) launch(ctx context.Context, kernels *tile.Library, p product, partition tile.Partition) error {
	size := l.size(p)
	// The device refuses what the host has no room for, so it is asked first.
	tables, err := wavetank.Alloc[uint32](kernels.Device, (placeWords+1)*(size.Rows+size.Columns)+2*placeWords*size.Depth)
	if err != nil {
		return err
	}
	defer tables.Free()
	contents := make([]uint32, 0, tables.Len())
	table := func(n nest, r role, words int) (address uint64) {
		address = tables.Addr() + 4*uint64(len(contents))
		contents = l.tabulate(contents, n, r, words)
		return address
	}
	operand := func(r role, rows nest) operandArgument {
		t := &l.tensors[r]
		a := operandArgument{data: t.Data.Addr(), groupStride: uint32(t.groupStride)}
		a.rows = table(rows, r, placeWords)
		a.steps = table(p.depth, r, placeWords)
		for i := range a.extents {
			a.extents[i] = uint32(t.extents[spatial+i])
		}
		if l.padded(r, rows, p.depth) {
			a.padded = 1
		}
		return a
	}
	result := &l.tensors[l.result]
	args := arguments{
		a: operand(p.a, p.rows), b: operand(p.b, p.columns),
		result: result.Data.Addr(), rowOffsets: table(p.rows, l.result, 1), columnOffsets: table(p.columns, l.result, 1),
		groupStride: uint32(result.groupStride), typ: l.Type,
		m: uint32(size.Rows), n: uint32(size.Columns), k: uint32(size.Depth),
	}
	if err := tables.Write(contents); err != nil {
		return err
	}
	return kernels.Launch(ctx, partition, wavetank.Value(args))
}
