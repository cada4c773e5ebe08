package lift

import (
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// Loads that turn rows of a matrix into the columns that a product wants.
var transposedDefs = []def{
	loadTransposed(8, 16, "ds_read_b64_tr_b16"), loadTransposed(8, 8, "ds_read_b64_tr_b8"),
	loadTransposed(12, 6, "ds_read_b96_tr_b6").approximately(unconfirmedLanes),
	loadTransposed(8, 4, "ds_read_b64_tr_b4").approximately(unconfirmedLanes),
	loadSquares(16, "global_load_tr_b128"), loadSquares(8, "global_load_tr_b64"),
}

const (
	unconfirmedLanes approximation = "deals elements to lanes as the 8- and 16-bit forms do; " +
		"the hardware's order is not confirmed"
	unconfirmedSquares approximation = "deals elements to lanes as it does in wave32; " +
		"the hardware's order is not confirmed"
)

// loadTransposed takes what each 16 lanes read as one stream of elements, and deals them out to those lanes in turn.
func loadTransposed(size, width int, mnemonic string) def {
	each := 8 * size / width
	return define(mnemonic, func(l *lifter) {
		l.Require(isZero(l.pair(wave.Exec).Not()), "a transposing read needs every lane to be active")
		loaded := l.load(byFamily, size)
		own := l.PerLane(func(lane int) uint32 { return uint32(lane % each * width) })
		l.deliver(packFields(width, tabulate(each, func(n int) U32 {
			from := l.PerLane(func(lane int) uint32 { return uint32(lane&^(row-1) + (row*n+lane%row)/each) })
			theirs := tabulate(len(loaded), func(i int) U32 { return ir.Shuffle(loaded[i], from) })
			low, high := theirs[0], theirs[1]
			for i := 1; i < len(theirs); i++ {
				reaches := l.lanesWhere(func(lane int) bool { return lane%each*width/32 >= i })
				low, high = ir.Select(reaches, theirs[i], low), ir.Select(reaches, theirs[min(i+1, len(theirs)-1)], high)
			}
			if 32%width == 0 {
				return field(low.Shr(own), 0, width)
			}
			return field(funnelShift(high, low, own), 0, width)
		})))
	})
}

// loadSquares transposes the two squares that each 16 of the first 32 lanes read, unless no lane is active.
// Those lanes take turns between the squares: in runs of eight for halves, and of four for bytes.
// If there are 32 more lanes, they get the second half of each result.
func loadSquares(width int, mnemonic string) def {
	const side = 8
	run := width / 2
	reader := func(square, line int) int { return line/run*2*run + square*run + line%run }
	return define(mnemonic, func(l *lifter) {
		if l.gpu.Lanes != 32 {
			l.approximation = unconfirmedSquares
		}
		running := l.noLanes(wave.Exec).Not()
		l.active = running.And(l.lanesWhere(func(lane int) bool { return lane < 32 }))
		loaded, each := l.load(byFamily, width), side*32/l.gpu.Lanes
		own := l.PerLane(func(lane int) uint32 { return uint32(lane % side * width) })
		l.active = running
		l.deliver(packFields(width, tabulate(each, func(n int) U32 {
			from := l.PerLane(func(lane int) uint32 { return uint32(lane&row + reader(lane/side%2, lane/32*each+n)) })
			x := ir.Shuffle(loaded[0], from)
			for i := 1; i < len(loaded); i++ {
				x = ir.Select(l.lanesWhere(func(lane int) bool { return lane%side*width/32 == i }), ir.Shuffle(loaded[i], from), x)
			}
			return field(x.Shr(own), 0, width)
		})))
	})
}
