// Package jit translates IR to host vector code, and agrees with package interp bit for bit.
//
// It has three tiers. A block is interpreted while it is cold, and then translated alone. That shows which ways
// the waves take and what their accesses look like. Once a kernel is hot, all its blocks are compiled as one
// region, which runs whole workgroups without returning to Go. Blocks and regions share one compiler.
//
// Either way, a block is a transaction: all of its guards precede all of its effects. When one fails, a side
// exit leaves the wave exactly at the block's start, and another translation or the interpreter takes over.
// Generated code thus never reports a fault itself. It touches a kernel's memory only inside a range that a
// guard has checked, never changes once it is installed, and spends fuel, so that it always returns to Go.
//
// The packages below this one are the compiler, in the order of its work:
//
//	trace    finds a block, and predicts its accesses from a dry run
//	flow     says which registers are live
//	build    makes a graph of waves from a block or a region
//	graph    defines graphs, simplifies them, and places their nodes
//	lower    makes a graph of host vectors from one of waves
//	backend  is the interface to a host's instruction set, and amd64 implements it
//	frame    lays out the memory that generated code shares with Go
//
// This package keeps the translations (program.go), saves and restores them (store.go), runs blocks (machine.go)
// and regions (region.go), and decides when a block is no longer cold (cold.go) and when a kernel is hot (kernel.go).
package jit
