// Package hostmem tells how much of the host's memory is at hand.
package hostmem

// Available returns the bytes that this process can still use.
func Available() (bytes uint64, known bool) { return 0, false }
