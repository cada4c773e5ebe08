package hsa

import (
	"unsafe"

	"github.com/wavetank/wavetank/internal/host/hostmem"
	"github.com/wavetank/wavetank/internal/host/interval"
	"github.com/wavetank/wavetank/internal/vm"
)

// pager is the [vm.Pager] for the program's own memory, such as that from malloc. A kernel may use it under XNACK,
// or where its attributes allow. Wavetank's own memory lies in the same process, and is never part of that.
type pager struct{ *Runtime }

// programsAt reports whether an address is not Wavetank's, with the widest span around it of which the same holds.
func (p pager) programsAt(address uint64) (interval.Span, bool) {
	notOwn, isOwn := hostmem.OwnAt(address)
	notGo, isGo := p.config.GoMemoryAt(address)
	return notOwn.Intersect(notGo), !isOwn && !isGo
}

func (p pager) PageIn(a vm.Addr) (interval.Span, vm.Access, bool) {
	allowed, access := p.svm.accessAround(uint64(a))
	if _, ok := p.programsAt(uint64(a)); !ok || access.Read == vm.NoAgent {
		return allowed, access, false
	}
	mapped, rights := hostmem.RightsAt(uint64(a))
	if rights != hostmem.ReadWrite {
		access.Write = vm.NoAgent
	}
	programs, ok := p.programsAt(uint64(a)) // again, since we may have mapped some of that meanwhile
	return allowed.Intersect(mapped).Intersect(programs), access, ok && rights != hostmem.NoRights
}

// Unchanged cannot afford to ask for the rights. Losing one shows as a fault on the host, but gaining one would not.
func (p pager) Unchanged(s interval.Span, access vm.Access) bool {
	programs, ok := p.programsAt(s.Start)
	_, err := hostBytes(unsafe.Add(nil, s.Start), s.Len())
	return ok && programs.Covers(s) && err == nil && access.Write != vm.NoAgent
}

// accessAround returns what the attributes allow at an address, with the widest span around it that has the same.
func (s *sharedVirtualMemory) accessAround(address uint64) (interval.Span, vm.Access) {
	s.mu.Lock()
	defer s.mu.Unlock()
	all, attributes := s.pages.At(address)
	access := s.accessOf(attributes)
	for all.Start > 0 {
		before, p := s.pages.At(all.Start - 1)
		if s.accessOf(p) != access {
			break
		}
		all.Start = before.Start
	}
	for after, p := range s.pages.In(interval.Span{Start: all.End, End: ^uint64(0)}) {
		if s.accessOf(p) != access {
			break
		}
		all.End = after.End
	}
	return all, access
}
