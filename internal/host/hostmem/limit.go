package hostmem

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"syscall"
)

// A limit is one of those that `ulimit` sets on what a process maps, whether or not that is touched.
//
// A mapping of our own that runs into it only fails, but Go's heap, a new thread and most callers of malloc
// end the process. Our mappings therefore leave them a reserve: a share of the limit, and the threads' stacks.
type limit struct {
	resource   int
	field      string // of /proc/self/status, which has what counts against it
	flag, what string
	runtime    uint64 // about what Go's runtime takes, which does with less if it must
}

var (
	addressLimit = limit{syscall.RLIMIT_AS, "VmSize:", "-v", "address space", 1536 << 20}
	dataLimit    = limit{syscall.RLIMIT_DATA, "VmData:", "-d", "data", 192 << 20} // of private, writable mappings
	limits       = []limit{addressLimit, dataLimit}
)

// The reserve has one part in reserveShare of the limit. The front of the HSA library counts on the same.
const reserveShare = 5

// usage is a limit's state.
type usage struct{ allowed, used, stacks uint64 }

func softLimit(resource int) (bytes uint64, set bool) {
	var r syscall.Rlimit
	err := syscall.Getrlimit(resource, &r)
	return r.Cur, err == nil && r.Cur < math.MaxInt64
}

// usage costs one system call if the limit is not set.
func (l limit) usage() (u usage, set bool) {
	allowed, set := softLimit(l.resource)
	if !set {
		return u, false
	}
	const usualStack, otherThreads = 8 << 20, 4
	stack, limited := softLimit(syscall.RLIMIT_STACK)
	if !limited {
		stack = usualStack
	}
	used := host{os.DirFS("/")}.table("/proc/self/status")[l.field] << 10
	return usage{allowed, used, stack * uint64(runtime.GOMAXPROCS(0)+otherThreads)}, true
}

func (u usage) left() uint64 { return u.allowed - min(u.allowed, u.used) }

func (u usage) reserve() uint64 { return u.allowed/reserveShare + u.stacks }

func (u usage) mappable() uint64 { return u.left() - min(u.left(), u.reserve()) }

// allows lets small mappings have some of the reserve, so that kernels still run once a program has taken all else.
func (u usage) allows(bytes uint64) bool {
	const small = 32 << 20
	return bytes <= u.mappable() || bytes <= small && bytes+u.reserve()/3*2 <= u.left()
}

// least returns the smallest of some figure over the limits that are set.
func least(figure func(usage) uint64) (bytes uint64, limited bool) {
	bytes = unlimited
	for _, l := range limits {
		if u, set := l.usage(); set {
			bytes = min(bytes, figure(u))
			limited = true
		}
	}
	return bytes, limited
}

// Mappable returns a size that [CheckMapping] allows, with room to align it. Without limits it is the largest number.
func Mappable() uint64 {
	const slack = 40 << 20
	bytes, _ := least(func(u usage) uint64 { return u.mappable() - min(u.mappable(), slack) })
	return bytes
}

// Reserve returns what mappings leave for the heaps of Go and C, if the process has a limit.
func Reserve() (bytes uint64, limited bool) {
	return least(func(u usage) uint64 { return u.allowed / reserveShare })
}

// A LimitError says what limit a process would need.
type LimitError struct {
	limit           limit
	allowed, needed uint64
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("the process needs %s of %s, and its limit is %s: raise that with 'ulimit %s %d'",
		GiB(e.needed), e.limit.what, GiB(e.allowed), e.limit.flag, e.needed>>10)
}

func (l limit) check(bytes uint64) error {
	if u, set := l.usage(); set && !u.allows(bytes) {
		return l.shortage(u, bytes)
	}
	return nil
}

// shortage asks for a limit under which some more bytes would be mappable.
func (l limit) shortage(u usage, bytes uint64) error {
	const step = 64 << 20       // by which Go's heap grows, so runs differ by as much
	margin := 3*step + bytes/16 // under a higher limit, malloc and the scratch pool take more
	least := (max(u.used, l.runtime) + u.stacks + bytes + margin) / (reserveShare - 1) * reserveShare
	return &LimitError{l, u.allowed, (least/step + 1) * step}
}

// CheckStart returns a [*LimitError] unless Go's heap can grow, and its threads start.
func CheckStart() error {
	const heap, device = 128 << 20, 256 << 20
	for _, l := range limits {
		if u, set := l.usage(); set && u.left() < u.stacks+heap {
			return l.shortage(u, device)
		}
	}
	return nil
}

// CheckAddresses returns a [*LimitError] unless there is room for a mapping that is shared, or cannot be written.
func CheckAddresses(bytes uint64) error { return addressLimit.check(bytes) }

// CheckMapping returns a [*LimitError] unless there is room for a mapping of any kind.
func CheckMapping(bytes uint64) error {
	if err := CheckAddresses(bytes); err != nil {
		return err
	}
	return dataLimit.check(bytes)
}
