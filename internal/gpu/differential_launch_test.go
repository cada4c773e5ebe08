package gpu

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/vm"
)

const (
	gib = 1 << 30

	// windowReach is how far a window of fuzzMemory extends to each side of its middle.
	windowReach = 192 << 10

	// maxItems bounds a grid, even if each workgroup is rounded up to whole waves.
	// The results have outRows words for each work-item.
	maxItems = 4096
	outRows  = 16

	// longLoop bounds the trips of a loop in which a wave should run out of fuel.
	longLoop = 1000
)

// The middles of the windows, as distances from a multiple of 4 GiB.
const (
	splitWindow     = 1 * gib            // its halves are two mappings
	protectedWindow = -1 * gib           // its upper half is read-only
	outWindow       = -41*gib + 1234<<12 // no index leads here from another
)

// wrapWindows are where an index of 0, ±1<<31 or 1<<32 leads, for elements of 1 to 16 bytes. An index that
// wraps thus finds other data, and need not fault.
var wrapWindows = []int64{
	0, 2 * gib, -2 * gib, 4 * gib, -4 * gib, 8 * gib, -8 * gib, 16 * gib, -16 * gib, 32 * gib, -32 * gib, 64 * gib,
}

// fuzzMemory is a few windows in a vast range that is otherwise unmapped. All devices see it at one address.
type fuzzMemory struct {
	origin  vm.Addr
	windows map[int64][]byte
	initial memoryImage
	aliases []int64 // the middles of some windows again, at addresses that the host does not have
}

// A memoryImage holds a copy of each window.
type memoryImage map[int64][]byte

func newFuzzMemory(t *testing.T) *fuzzMemory {
	const reach = 72 * gib
	pages, err := vm.Reserve(2 * reach)
	testenv.Check(t, err)
	t.Cleanup(pages.Release)
	start := vm.AddrOf(pages)
	m := &fuzzMemory{origin: (start + reach) &^ (4*gib - 1), windows: map[int64][]byte{}, initial: memoryImage{}}
	d := newDice(0, 0)
	for _, middle := range append(slices.Clone(wrapWindows), splitWindow, protectedWindow, outWindow) {
		m.windows[middle] = pages[m.at(middle-windowReach)-start:][:2*windowReach]
		for range 2 * windowReach / 4 {
			word := pick(d, d.Uint32(), d.Uint32N(100), math.Float32bits(float32(d.NormFloat64())))
			m.initial[middle] = binary.LittleEndian.AppendUint32(m.initial[middle], word)
		}
	}
	return m
}

func (m *fuzzMemory) at(distance int64) vm.Addr { return m.origin + vm.Addr(distance) }

func (m *fuzzMemory) lend(root *vm.Root) {
	for middle, window := range m.windows {
		switch middle {
		case splitWindow:
			testenv.Must(root.MapHost(window[:windowReach]))
			testenv.Must(root.MapHost(window[windowReach:]))
		case protectedWindow:
			testenv.Must(0, root.Protect(testenv.Must(root.MapHost(window)), windowReach, windowReach))
		default:
			testenv.Must(root.MapHost(window))
		}
	}
	m.aliases = nil
	for _, middle := range wrapWindows[:2] {
		alias := testenv.Must(root.MapAlias(m.windows[middle]))
		m.aliases = append(m.aliases, int64(alias.Addr-m.origin)+windowReach)
	}
}

func (m *fuzzMemory) reset() {
	for middle, window := range m.windows {
		copy(window, m.initial[middle])
	}
}

func (m *fuzzMemory) saveTo(image memoryImage) {
	for middle, window := range m.windows {
		image[middle] = append(image[middle][:0], window...)
	}
}

// differences describes the first few words of each window that are not as in an image.
func (m *fuzzMemory) differences(want memoryImage) (found []string) {
	for middle, window := range m.windows {
		if bytes.Equal(window, want[middle]) {
			continue
		}
		for i, shown := 0, 0; i < len(window) && shown < 4; i += 4 {
			word := func(of []byte) uint32 { return binary.LittleEndian.Uint32(of[i:]) }
			if word(window) != word(want[middle]) {
				found = append(found, fmt.Sprintf("the word at %v is %#x, want %#x; it began as %#x",
					vm.AddrOf(window[i:]), word(window), word(want[middle]), word(m.initial[middle])))
				shown++
			}
		}
	}
	slices.Sort(found)
	return found
}

// fuzzArguments are those of every random kernel. They include the shape of the launch.
type fuzzArguments struct {
	A, B, C, Out, Table vm.Addr
	Far                 int64 // is added to indices of 64 bits, as Offset is to those of 32
	Offset, N           uint32
	Stride              [3]int32
	Trips, Key          uint32
	Scale               float32
	Size, Grid          [3]uint32
}

func (a *fuzzArguments) items() int { return int(a.Grid[0] * a.Grid[1] * a.Grid[2]) }

// A launchChooser makes a series of launches. Each keeps most of the one before,
// so that an engine comes to rely on things which then change.
type launchChooser struct {
	dice
	kernel *fuzzKernel
	memory *fuzzMemory
	fuzzArguments
}

func (c *launchChooser) next() fuzzArguments {
	first := c.items() == 0
	if first || c.oneIn(5) {
		c.chooseShape()
	}
	for _, choose := range []func(){c.chooseStrides, c.choosePlaces, c.chooseScalars} {
		if first || c.oneIn(3) {
			choose()
		}
	}
	a := c.fuzzArguments
	if c.kernel.races && c.oneIn(4) {
		c.endanger(&a)
	}
	return a
}

// workgroupSizes has those for kernels of 1, 2 and 3 dimensions.
var workgroupSizes = [][][3]uint32{
	{{64, 1, 1}, {64, 1, 1}, {256, 1, 1}, {256, 1, 1}, {128, 1, 1}, {100, 1, 1}, {32, 1, 1}, {7, 1, 1}, {1024, 1, 1}},
	{{16, 16, 1}, {16, 16, 1}, {17, 3, 1}, {64, 2, 1}, {8, 8, 1}, {32, 4, 1}, {1, 64, 1}, {64, 1, 1}, {32, 32, 1}},
	{{8, 8, 4}, {8, 8, 4}, {4, 4, 4}, {5, 3, 7}, {16, 2, 2}, {16, 16, 1}},
}

func (c *launchChooser) chooseShape() {
	c.Size = pick(c.dice, workgroupSizes[c.kernel.dimensions-1]...)
	room := maxItems
	if c.kernel.long {
		room /= 8
	}
	groups := max(room/int((c.Size[0]*c.Size[1]*c.Size[2]+63)&^63), 1)
	groups = c.between((groups+3)/4, groups)
	c.Grid = [3]uint32{1, 1, 1}
	for axis := c.kernel.dimensions - 1; axis >= 0; axis-- {
		count := groups
		if axis > 0 {
			count = c.between(1, min(groups, 3))
		}
		groups /= count
		c.Grid[axis] = uint32(count) * c.Size[axis]
		if c.oneIn(3) {
			c.Grid[axis] -= c.Uint32N(c.Size[axis])
		}
	}
}

func (c *launchChooser) chooseStrides() {
	row, plane := int32(c.Grid[0]), int32(c.Grid[0]*c.Grid[1])
	row = min(row, 128) // a grid of one row would otherwise stride out of its window
	c.Stride = [3]int32{
		pick[int32](c.dice, 1, 1, 1, 1, 2, 3, 0, -1),
		pick(c.dice, row, row, row+1, 64, 1, 0, -row),
		pick(c.dice, min(plane, 512), 256, 1, 0),
	}
}

// someItem returns the number of a work-item: one in the first wave, the first of some wave, or any.
func (c *launchChooser) someItem() int64 {
	return int64(pick(c.dice, c.IntN(64), c.IntN(c.items())&^63, c.IntN(c.items()), c.IntN(int(c.Grid[0]))))
}

// choosePlaces chooses the pointers, and the offsets from them.
func (c *launchChooser) choosePlaces() {
	windows := append(slices.Clone(wrapWindows), splitWindow)
	c.Offset, c.Far = pick(c.dice, 0, 0, c.Uint32N(100)), pick(c.dice, 0, c.Int64N(100), -c.someItem())
	wraps := c.oneIn(2)
	if wraps {
		c.Offset = uint32(pick[int64](c.dice, 1<<31, 1<<32) - c.someItem())
		c.Far = pick[int64](c.dice, 0, 1<<31, 1<<32) - c.someItem()
	}
	// Even without an offset, a negative step or stride makes an unsigned index wrap.
	if wraps || !c.oneIn(3) {
		windows = []int64{0}
	} else if c.oneIn(2) {
		windows = c.memory.aliases
	}
	pointers := []*vm.Addr{&c.A, &c.B, &c.C, &c.Table}
	for i, p := range pointers {
		// Most buffers start below the middle, and so cross a multiple of 4 GiB.
		*p = c.memory.at(pick(c.dice, windows...) + 16*pick(c.dice, -c.someItem()/4, int64(c.between(-2048, 2048))))
		if i > 0 && c.oneIn(3) {
			*p = *pointers[c.IntN(i)] + vm.Addr(pick(c.dice, 0, 0, 0, 4, -4, 8, -8, 16, -16, 64, 248, -256, 1024))
		}
	}
	c.Out = c.memory.at(outWindow - 4*maxItems*outRows/2)
}

func (c *launchChooser) chooseScalars() {
	c.N = uint32(pick(c.dice, int64(c.items()), int64(c.items()), int64(c.items())-c.someItem()/8, c.someItem()))
	c.Key = pick(c.dice, c.Uint32(), c.Uint32(), c.Uint32N(8), -c.Uint32N(64))
	c.Scale = pick(c.dice, 1, -0.75, 1e-39, 3e37, float32(c.NormFloat64()))
	c.Trips = c.Uint32N(14)
	if c.kernel.long && c.oneIn(2) {
		c.Trips = c.Uint32N(longLoop)
	}
}

// endanger changes a launch so that it is likely to fault after some work-items have run.
func (c *launchChooser) endanger(a *fuzzArguments) {
	distance := c.someItem() * pick[int64](c.dice, 1, 4, 4, 16) &^ 7
	var place int64
	switch c.IntN(7) {
	case 0:
		a.Stride[c.IntN(c.kernel.dimensions)] = pick[int32](c.dice, 100, -100, 4096, 1<<23, 1<<26, math.MinInt32)
		return
	case 1:
		place = pick[int64](c.dice, 1, 2, 4) // which only an atomic minds
	case 2:
		place = protectedWindow - distance
	case 3:
		place, a.Stride[0] = -windowReach+distance, -1
	default:
		place = windowReach - distance
	}
	a.Offset, a.Far = 0, 0
	// A kernel may not use every pointer, so several move.
	for _, p := range pick(c.dice, []*vm.Addr{&a.A, &a.B, &a.C}, []*vm.Addr{&a.A, &a.B}, []*vm.Addr{&a.C, &a.Out}) {
		*p = c.memory.at(place)
	}
}
