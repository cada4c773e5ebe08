//go:build !linux

package hostmem

// resident does not matter where the memory at hand is not known.
func resident(*byte, int) int { return 0 }
