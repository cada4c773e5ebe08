// Package vm holds the device's address spaces.
//
// A [Root] is a set of mappings with their backing memory. A [Registry] names
// roots by handle and generation. A dispatch takes one [Snapshot] of its root
// when it is admitted, and each worker looks at that through its own [View].
// Replacing a root leaves its snapshots good, and invalidating revokes them.
//
// Invariants:
//   - Resolving an address takes no lock. The mappings of a root are an
//     immutable tree, replaced as a whole by each change. Only the memory that
//     comes from a [Pager] is looked up under a lock.
//   - A call that takes access away returns only after every view has left or
//     has taken a new stamp. Only then is backing memory released, so a stale
//     [Range] is never a stale host pointer.
//   - Backing memory lies outside the Go heap, starts as zeros, and costs
//     nothing until it is touched.
//
// Lock order:
//
//	Registry.mu
//	Root.mu
//	viewSet.pauseMu
//	  pagedMemory.mu
//	    viewSet.viewsMu, and the pager's
//
// Only pauseMu is held while waiting for views.
package vm
