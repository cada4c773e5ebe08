package signal

import (
	"os"
	"slices"
	"unsafe"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/vm"
)

// sharedQuarantine is how many destroyed signals keep their page, for a packet that has yet to look at one.
const sharedQuarantine = 256

// NewShared returns a signal that lies in a file of one page. Other processes may change it at any time.
func (set *Set) NewShared(file *os.File) (*Signal, error) {
	page, err := set.root.MapFile(vm.EveryAgent, file, vm.PageSize, vm.Runtime)
	if err != nil {
		return nil, err
	}
	// It has no mailbox, since that is an address in one process.
	s := &Signal{set: set, shared: (*abi.Signal)(unsafe.Pointer(&page.Bytes[0])), page: page}
	s.shared.Kind = abi.AMD_SIGNAL_KIND_USER
	s.exposed.Store(true)
	s.live.Store(true)
	set.byHandle.Store(s.Handle(), s)
	return s, nil
}

// retireShared unmaps the signal that was destroyed longest ago, if that is long enough and nothing still watches it.
func (set *Set) retireShared(s *Signal) error {
	set.mu.Lock()
	set.retiredShared = append(set.retiredShared, s)
	old := set.retiredShared[:max(len(set.retiredShared)-sharedQuarantine, 0)]
	i := slices.IndexFunc(old, func(s *Signal) bool { return len(s.watchers) == 0 })
	if i < 0 {
		set.mu.Unlock()
		return nil
	}
	oldest := old[i]
	set.retiredShared = slices.Delete(set.retiredShared, i, i+1)
	set.mu.Unlock()

	set.byHandle.Delete(oldest.Handle())
	return set.root.Free(oldest.page)
}
