package hsa

import (
	"errors"
	"sync"
	"unsafe"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/host/interval"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/vm"
)

// sharedVirtualMemory is what the program has said of pages of host memory, which HIP calls managed memory and advice.
// Nothing ever migrates, so only access has an effect. The rest is kept to be read back.
type sharedVirtualMemory struct {
	byDefault vm.Agents // the GPUs that need no leave to use a page

	changing sync.Mutex // orders changes, and is held while they wait for kernels

	mu    sync.Mutex // kernels take it too
	pages interval.Map[pageAttributes]
}

// pageAttributes are zero for a page that the program has said nothing of.
type pageAttributes struct {
	set                                     bool
	coarse, readOnly, hiveLocal, readMostly bool
	granularity                             uint64
	preferred, prefetched                   abi.Handle
	allowed, inPlace, denied                vm.Agents
}

// The driver's default and limit for the log2 of the pages that migrate together.
const usualGranularity, maxGranularity = 9, 18

func (p pageAttributes) orDefault() pageAttributes {
	if p.set {
		return p
	}
	return pageAttributes{set: true, granularity: usualGranularity}
}

func (s *sharedVirtualMemory) accessOf(p pageAttributes) vm.Access {
	gpus := (s.byDefault | p.allowed) &^ p.denied
	if p.readOnly {
		return vm.Access{Read: gpus}
	}
	return gpus.Full()
}

func (r *Runtime) startSVM() {
	if r.config.System.GPU.XNACK == target.XNACKOn && r.config.GoMemoryAt != nil {
		r.svm.byDefault = vm.EveryAgent
		r.root.SetPager(pager{r})
	}
}

func pagesOf(addr vm.Addr, size uint64) interval.Span {
	return interval.Span{Start: uint64(addr) &^ (vm.PageSize - 1), End: wholePages(uint64(addr) + size)}
}

func pagesOfMapping(m *vm.Mapping) interval.Span { return pagesOf(m.Addr, uint64(len(m.Bytes))) }

// addManaged hears of new memory for which attributes decide the access.
func (r *Runtime) addManaged(m *vm.Mapping) error {
	charged := r.cpu.charge(m.Bytes)
	if !charged {
		return abi.STATUS_ERROR_OUT_OF_RESOURCES
	}
	r.svm.forget(pagesOfMapping(m)) // the program may have had memory there
	r.tools.allocated(m)
	return r.root.Share(m, r.svm.byDefault)
}

func (r *Runtime) removeManaged(m *vm.Mapping) {
	r.svm.forget(pagesOfMapping(m))
	r.cpu.refund(m.Bytes, nil)
}

func (s *sharedVirtualMemory) forget(pages interval.Span) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pages.Set(pages, pageAttributes{})
}

func (s *sharedVirtualMemory) hasAttributes(m *vm.Mapping) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	same, p := s.pages.At(uint64(m.Addr))
	return p.set || !same.Covers(pagesOfMapping(m))
}

var errNoMemory = errors.New("cannot use the attributes of memory that the process does not have")

// svmPages returns the pages that hold some bytes, all of which must exist.
func (r *Runtime) svmPages(p unsafe.Pointer, size uint64) (interval.Span, error) {
	bytes, err := hostBytes(p, size)
	if err != nil {
		return interval.Span{}, r.refuse(abi.STATUS_ERROR, errNoMemory)
	}
	return pagesOf(vm.AddrOf(bytes), size), nil
}

// changePages edits the attributes of some pages, and gives the GPUs the access that follows.
func (r *Runtime) changePages(pages interval.Span, edit func(*pageAttributes)) error {
	s := &r.svm
	s.changing.Lock()
	defer s.changing.Unlock()

	changes := map[interval.Span]vm.Access{}
	edited := func(p pageAttributes) pageAttributes {
		p = p.orDefault()
		edit(&p)
		return p
	}
	s.mu.Lock()
	for part, old := range s.pages.In(pages) {
		if access := s.accessOf(edited(old)); access != s.accessOf(old) {
			changes[part] = access
		}
	}
	s.pages.Update(pages, edited)
	s.mu.Unlock()

	for part, access := range changes {
		if err := r.setPageAccess(part, access); err != nil {
			return err
		}
	}
	return nil
}

// setPageAccess changes managed memory and the program's own. Memory from a pool keeps the access that it has.
func (r *Runtime) setPageAccess(pages interval.Span, access vm.Access) error {
	for pages.Start < pages.End {
		m := r.root.Find(vm.Addr(pages.Start))
		if m == nil || m.Kind != vm.Managed {
			break
		}
		inside := pages.Intersect(pagesOfMapping(m))
		if err := r.root.SetPages(m, inside, access); err != nil {
			return err
		}
		pages.Start = inside.End
	}
	if pages.Start < pages.End && r.config.GoMemoryAt != nil {
		r.root.SetPager(pager{r})
	}
	return nil
}

// Prefetch notes where some pages are wanted. It completes a signal, which may be none, after the dependencies.
func (r *Runtime) Prefetch(p unsafe.Pointer, size uint64, to abi.Handle, after []abi.Handle, done abi.Handle) error {
	if err := r.agents.check(to); err != nil {
		return err
	}
	pages, err := r.svmPages(p, size)
	if err == nil {
		err = r.changePages(pages, func(p *pageAttributes) { p.prefetched = to })
	}
	if err != nil {
		return err
	}
	return r.completeAfter(after, done)
}

// Discard hears that the contents of some ranges no longer matter. It keeps them, and goes on like [Runtime.Prefetch].
func (r *Runtime) Discard(starts []unsafe.Pointer, sizes []uint64, after []abi.Handle, done abi.Handle) error {
	if len(starts) == 0 || len(sizes) != len(starts) {
		return abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	for i, p := range starts {
		if _, err := hostBytes(p, sizes[i]); err != nil {
			return err
		}
	}
	return r.completeAfter(after, done)
}

func (r *Runtime) completeAfter(dependencies []abi.Handle, completion abi.Handle) error {
	if completion == 0 {
		return errorOf(r.untilZero(dependencies))
	}
	return r.copyAfter(dependencies, completion)
}
