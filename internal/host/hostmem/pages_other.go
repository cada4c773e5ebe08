//go:build !linux

package hostmem

// A pageCounter does not matter where the memory at hand is not known.
type pageCounter struct{}

func newPageCounter() pageCounter         { return pageCounter{} }
func (pageCounter) close()                {}
func (pageCounter) backed(*byte, int) int { return 0 }
