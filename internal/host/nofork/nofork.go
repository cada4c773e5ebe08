// Package nofork keeps descriptors and mappings from the children that a C program forks. Such a child cannot use the
// GPU, but would hold on to its parent's memory and locks for as long as it lives.
package nofork

import (
	"os"
	"sync/atomic"
)

// Descriptors has a bit for each that a child is to close. The HSA library has it do so, since no Go runs there.
var Descriptors [1 << 20 / 64]atomic.Uint64

func bitOf(f *os.File) (word *atomic.Uint64, bit uint64) {
	fd := f.Fd()
	if fd/64 >= uintptr(len(Descriptors)) {
		return new(atomic.Uint64), 0
	}
	return &Descriptors[fd/64], 1 << (fd % 64)
}

// KeepFile marks a file, which only [Close] may close from then on.
func KeepFile(f *os.File) {
	word, bit := bitOf(f)
	word.Or(bit)
}

// Close closes a file, marked or not.
func Close(f *os.File) error {
	word, bit := bitOf(f)
	word.And(^bit)
	return f.Close()
}
