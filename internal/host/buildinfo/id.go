package buildinfo

import (
	"debug/elf"
	"reflect"
	"sync"

	"github.com/wavetank/wavetank/internal/host/loaded"
)

// ID returns the digest that Go's linker has made of all the code in this program or library, or "" if that is
// not to be had. Unlike a version, it tells apart any two builds from one checkout.
var ID = sync.OnceValue(func() string {
	here := uint64(reflect.ValueOf(Version).Pointer())
	for _, s := range loaded.Segments() {
		if s.Start <= here && here < s.End {
			return idOf(s.Path) // that of a file which has been replaced ends in "(deleted)", and so cannot be opened
		}
	}
	return ""
})

func idOf(path string) string {
	file, err := elf.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close() //nolint:errcheck // it was only read
	note := file.Section(".note.go.buildid")
	if note == nil {
		return ""
	}
	id, _ := note.Data() // which is empty after an error
	return string(id)
}
