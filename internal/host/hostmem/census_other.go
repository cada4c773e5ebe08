//go:build !linux

package hostmem

// A census does not matter where the memory at hand is not known.
type census struct{}

func newCensus() census            { return census{} }
func (census) close()              {}
func (census) paid(*byte, int) int { return 0 }
