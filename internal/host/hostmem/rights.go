package hostmem

import (
	"os"
	"strconv"
	"strings"

	"github.com/wavetank/wavetank/internal/host/interval"
)

// Rights say what the process may do with some memory.
type Rights uint8

// The rights.
const (
	NoRights Rights = iota
	ReadOnly
	ReadWrite
)

// RightsAt returns those at an address, with the widest span around it that has the same. Without /proc there are none.
func RightsAt(address uint64) (same interval.Span, rights Rights) {
	return host{os.DirFS("/")}.rights().At(address)
}

func (h host) rights() *interval.Map[Rights] {
	var all interval.Map[Rights]
	for line := range strings.Lines(h.read("/proc/self/maps")) {
		start, rest, _ := strings.Cut(line, "-")
		end, permissions, _ := strings.Cut(rest, " ")
		var s interval.Span
		s.Start, _ = strconv.ParseUint(start, 16, 64) // the kernel has written them
		s.End, _ = strconv.ParseUint(end, 16, 64)
		if strings.HasPrefix(permissions, "rw") {
			all.Set(s, ReadWrite)
		} else if strings.HasPrefix(permissions, "r") {
			all.Set(s, ReadOnly)
		}
	}
	return &all
}
