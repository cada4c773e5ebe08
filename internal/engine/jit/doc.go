// Package jit translates IR to x86 vector code, and agrees with package interp
// bit for bit.
//
// It works on units: runs of instructions that end at a branch or an event.
// A unit is a transaction. All of its guards precede all of its effects, so
// when a guard fails the wave is still exactly at the unit's start, and
// another version of the unit, or the interpreter, takes over. Generated code
// thus never reports a fault itself.
//
// Generated code touches a kernel's memory only inside a range that a guard has
// checked. It never changes once it is installed, and it spends fuel, so that it
// always returns to Go.
//
// A unit is translated when a wave first reaches it:
//
//	trace     rehearses the instructions, and notes the shape of each access
//	build     joins them in one graph, which folds, simplifies and expands
//	          each operation into those that the host has; liveness says
//	          which registers need not be stored
//	schedule  sorts the graph into scalar phases and loops over strips of lanes
//	emit      allocates registers and encodes, through a narrow emitter for
//	          each target
package jit
