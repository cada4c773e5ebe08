package lift

import "github.com/wavetank/wavetank/internal/engine/ir"

// Interpolation computes P0 + i·P10 + j·P20 in two steps. The first three lanes of each quad hold P0, P10 and P20.
var interpolationDefs = []def{
	operation("v_interp_p10_f32", interpolateFirst),
	operation("v_interp_p2_f32", interpolateSecond),
	operation("v_interp_p10_f16_f32", interpolateFirst).with(narrow0 | narrow2),
	operation("v_interp_p2_f16_f32", interpolateSecond).with(narrow0 | narrowResult),
	define("v_interp_p10_rtz_f16_f32", func(l *lifter) {
		l.Rounding = ir.TowardZero
		yield(l, interpolateFirst(l))
	}).with(narrow0 | narrow2),
	define("v_interp_p2_rtz_f16_f32", func(l *lifter) {
		l.Rounding = ir.TowardZero
		l.result = []U32{l.halfResult(interpolateSecond(l), ir.TowardZero)}
	}).with(narrow0 | narrowResult),
}

func interpolateFirst(l *lifter) F32 {
	return sourceInQuad(l, 0, 1).FMA(source[F32](l, 1), sourceInQuad(l, 2, 0))
}

func interpolateSecond(l *lifter) F32 {
	return sourceInQuad(l, 0, 2).FMA(source[F32](l, 1), source[F32](l, 2))
}

// sourceInQuad reads source i in one lane of each quad, whether or not that is active.
func sourceInQuad(l *lifter, i int, member uint32) F32 {
	active := l.exec()
	l.active = l.allLanes()
	x := source[F32](l, i)
	l.active = active
	return F32(ir.Shuffle(U32(x), l.PerLane(func(lane int) uint32 { return uint32(lane)&^3 | member })))
}
