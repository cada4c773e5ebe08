package conv

import (
	"cmp"
	"math"
	"slices"

	"github.com/wavetank/wavetank/internal/kernels/tile"
)

// A convolution is a nest of loops, each of which moves through two of the three tensors. Those that
// leave the result out are the depth of a matrix product, and the others are its rows and its columns.

// A role is one of the tensors.
type role int

const (
	theX role = iota
	theW
	theY
	roles
)

func (r role) String() string { return "XWY"[r : r+1] }

// The dimensions of a tensor. W has its filters where the others have their images.
const (
	outer = iota
	channel
	spatial    // the first of maxAxes
	dimensions = spatial + maxAxes
)

type tensor struct {
	Tensor
	extents, strides [dimensions]int
	groupStride      int
	elements         int
}

// A move puts the ith iteration of a loop at first + i*step in one dimension of a tensor.
type move struct{ dimension, first, step int }

type loop struct {
	count  int
	absent role
	in     [roles]move
}

// A nest lists its loops from the innermost.
type nest []loop

func (n nest) count() int {
	count := 1
	for _, l := range n {
		count *= l.count
	}
	return count
}

// A product is one launch: result = a times the transpose of b, for each group.
type product struct {
	a, b                 role
	rows, columns, depth nest
}

// A lowering is a valid problem as matrix products.
type lowering struct {
	*Problem
	tensors  [roles]tensor
	result   role
	products []product // in the order that they must run in
}

// maxProducts is the limit for the launches of one problem.
const maxProducts = 1 << 16

func lower(p *Problem) (*lowering, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	l := &lowering{Problem: p, result: [...]role{Forward: theY, BackwardData: theX, BackwardWeights: theW}[p.Direction]}
	if err := l.layOut(); err != nil {
		return nil, err
	}
	channels, filters := p.Channels/p.groups(), p.Filters/p.groups()
	loops := nest{
		{p.Batch, theW, [roles]move{theX: {outer, 0, 1}, theY: {outer, 0, 1}}},
		{channels, theY, [roles]move{theX: {channel, 0, 1}, theW: {channel, 0, 1}}},
		{filters, theX, [roles]move{theW: {outer, 0, 1}, theY: {channel, 0, 1}}},
	}
	if p.Direction == BackwardData {
		return l, l.addPhases(loops)
	}
	for i, a := range p.Axes {
		d := spatial + i
		loops = append(loops,
			loop{a.Output(), theW, [roles]move{theX: {d, -a.Pad, a.stride()}, theY: {d, 0, 1}}},
			loop{a.Filter, theY, [roles]move{theX: {d, 0, a.dilation()}, theW: {d, 0, 1}}})
	}
	l.add(loops)
	return l, nil
}

func (l *lowering) layOut() error {
	l.tensors = [roles]tensor{
		theX: {Tensor: l.X, extents: [dimensions]int{l.Batch, l.Channels, 1, 1, 1}},
		theW: {Tensor: l.W, extents: [dimensions]int{l.Filters, l.Channels / l.groups(), 1, 1, 1}},
		theY: {Tensor: l.Y, extents: [dimensions]int{l.Batch, l.Filters, 1, 1, 1}},
	}
	for r := range roles {
		t := &l.tensors[r]
		for i, a := range l.Axes {
			t.extents[spatial+i] = [roles]int{theX: a.Input, theW: a.Filter, theY: a.Output()}[r]
		}
		t.elements = 1
		for _, d := range [...][dimensions]int{
			ChannelsFirst: {spatial + 2, spatial + 1, spatial, channel, outer},
			ChannelsLast:  {channel, spatial + 2, spatial + 1, spatial, outer},
		}[t.Layout] {
			if t.extents[d] > math.MaxInt32/t.elements {
				shape := slices.Clone(t.extents[:spatial+len(l.Axes)])
				return invalid("%v has the shape %v, and must have fewer than 2^31 elements", r, shape)
			}
			t.strides[d] = t.elements
			t.elements *= t.extents[d]
		}
		grouped := [roles]int{theX: channel, theW: outer, theY: channel}[r]
		t.groupStride = t.extents[grouped] / l.groups() * t.strides[grouped]
	}
	return nil
}

// addPhases lowers the way back to X. With a stride, each position of X meets only some taps of the
// filter. The positions that meet the same ones are a phase, and get a product of their own.
func (l *lowering) addPhases(common nest) error {
	nests := []nest{common}
	whole := common
	reached := true
	for i, a := range l.Axes {
		period := a.stride() / gcd(a.stride(), a.dilation()) // in taps, of the phase that a tap meets
		if len(nests)*min(period, a.Filter) > maxProducts {
			return invalid("its strides and its filter make more than %d phases", maxProducts)
		}
		d := spatial + i
		phases := 0
		var longer []nest
		for tap := range min(period, a.Filter) {
			offset := tap*a.dilation() - a.Pad
			first := (offset%a.stride() + a.stride()) % a.stride()
			if first >= a.Input {
				continue
			}
			phases++
			positions := loop{divideUp(a.Input-first, a.stride()), theW, [roles]move{
				theX: {d, first, a.stride()}, theY: {d, 0, 1},
			}}
			taps := loop{divideUp(a.Filter-tap, period), theX, [roles]move{
				theW: {d, tap, period}, theY: {d, (first - offset) / a.stride(), -period * a.dilation() / a.stride()},
			}}
			for _, n := range nests {
				longer = append(longer, append(slices.Clip(n), positions, taps))
			}
		}
		nests = longer
		reached = reached && phases == min(a.stride(), a.Input)
		whole = append(slices.Clip(whole), loop{a.Input, theW, [roles]move{theX: {d, 0, 1}}})
	}
	if !reached { // a product without depth clears all, for the sake of the positions that meet no tap
		l.add(append(whole, loop{absent: theX}))
	}
	for _, n := range nests {
		l.add(n)
	}
	return nil
}

func divideUp(n, unit int) int { return (n + unit - 1) / unit }

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// stride returns the elements of a tensor between two iterations of a loop.
func (l *lowering) stride(of loop, r role) int {
	return of.in[r].step * l.tensors[r].strides[of.in[r].dimension]
}

// without returns the loops that leave one tensor out, in the order in which another lies in memory.
func (l *lowering) without(loops nest, absent, by role) nest {
	n := slices.DeleteFunc(slices.Clone(loops), func(of loop) bool { return of.absent != absent })
	stride := func(of loop) int { return l.tensors[by].strides[of.in[by].dimension] }
	slices.SortStableFunc(n, func(a, b loop) int { return cmp.Compare(stride(a), stride(b)) })
	return n
}

// run returns how many iterations of a nest, from the first, lie side by side in a tensor.
func (l *lowering) run(n nest, r role) int {
	run := 1
	for _, of := range n {
		if of.count > 1 && l.stride(of, r) != run {
			break
		}
		run *= of.count
	}
	return run
}

func (l *lowering) add(loops nest) {
	const narrowest = 16 // of the tiles, which are more often tall than wide
	a := [roles]role{theX: theY, theW: theX, theY: theX}[l.result]
	b := [roles]role{theX: theW, theW: theY, theY: theW}[l.result]
	rows, columns := l.without(loops, b, l.result), l.without(loops, a, l.result)
	// Lanes run down the rows, so those should be what lies side by side in the result.
	if run := l.run(columns, l.result); run >= narrowest && run > l.run(rows, l.result) {
		a, b = b, a
		rows, columns = columns, rows
	}
	l.products = append(l.products, product{a, b, rows, columns, l.without(loops, l.result, a)})
}

// padded reports whether two nests reach outside a tensor.
func (l *lowering) padded(r role, rows, depth nest) bool {
	var least, greatest [dimensions]int
	for _, n := range []nest{rows, depth} {
		for _, of := range n {
			m := of.in[r]
			last := m.first + (of.count-1)*m.step
			least[m.dimension] += min(m.first, last)
			greatest[m.dimension] += max(m.first, last)
		}
	}
	for d, extent := range l.tensors[r].extents {
		if least[d] < 0 || greatest[d] >= extent {
			return true
		}
	}
	return false
}

func (l *lowering) size(p product) tile.Size {
	return tile.Size{Rows: p.rows.count(), Columns: p.columns.count(), Depth: p.depth.count(), Batch: l.groups()}
}

func (l *lowering) work() tile.Work {
	p := slices.MaxFunc(l.products, func(a, b product) int { return cmp.Compare(a.depth.count(), b.depth.count()) })
	return tile.Work{
		A: l.Type.String(), B: l.Type.String(), Size: l.size(p), Launches: len(l.products),
		Runs:   [2]int{l.run(p.rows, p.a), l.run(p.columns, p.b)},
		Padded: [2]bool{l.padded(p.a, p.rows, p.depth), l.padded(p.b, p.columns, p.depth)},
	}
}
