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

// SetSVMAttributes changes those of some pages.
func (r *Runtime) SetSVMAttributes(p unsafe.Pointer, size uint64, pairs []abi.SVMPair) error {
	if err := r.checkSVMPairs(pairs); err != nil {
		return err
	}
	pages, err := r.svmPages(p, size)
	if err != nil {
		return err
	}
	return r.changePages(pages, func(p *pageAttributes) {
		for _, pair := range pairs {
			r.setAttribute(p, pair)
		}
	})
}

func (r *Runtime) checkSVMPairs(pairs []abi.SVMPair) error {
	seen := map[abi.SVMPair]bool{}
	for _, pair := range pairs {
		subject := abi.SVMPair{Attribute: pair.Attribute}
		var err error
		switch pair.Attribute {
		case abi.AMD_SVM_ATTRIB_READ_ONLY, abi.AMD_SVM_ATTRIB_HIVE_LOCAL, abi.AMD_SVM_ATTRIB_READ_MOSTLY,
			abi.AMD_SVM_ATTRIB_MIGRATION_GRANULARITY, abi.AMD_SVM_ATTRIB_GPU_EXEC:
		case abi.AMD_SVM_ATTRIB_GLOBAL_FLAG:
			if abi.SVMModel(pair.Value) > abi.AMD_SVM_GLOBAL_FLAG_COARSE_GRAINED {
				err = abi.STATUS_ERROR_INVALID_ARGUMENT
			}
		case abi.AMD_SVM_ATTRIB_PREFERRED_LOCATION:
			if pair.Value != 0 {
				err = r.agents.check(abi.Handle(pair.Value))
			}
		case abi.AMD_SVM_ATTRIB_AGENT_ACCESSIBLE, abi.AMD_SVM_ATTRIB_AGENT_ACCESSIBLE_IN_PLACE,
			abi.AMD_SVM_ATTRIB_AGENT_NO_ACCESS:
			subject = abi.SVMPair{Attribute: abi.AMD_SVM_ATTRIB_ACCESS_QUERY, Value: pair.Value}
			err = r.agents.check(abi.Handle(pair.Value))
		default:
			err = abi.STATUS_ERROR_INVALID_ARGUMENT
		}
		if err != nil {
			return err
		}
		if seen[subject] {
			return abi.STATUS_ERROR_INCOMPATIBLE_ARGUMENTS
		}
		seen[subject] = true
	}
	return nil
}

// setAttribute takes a pair that has been checked.
func (r *Runtime) setAttribute(p *pageAttributes, pair abi.SVMPair) {
	switch pair.Attribute {
	case abi.AMD_SVM_ATTRIB_GLOBAL_FLAG:
		p.coarse = abi.SVMModel(pair.Value) == abi.AMD_SVM_GLOBAL_FLAG_COARSE_GRAINED
	case abi.AMD_SVM_ATTRIB_READ_ONLY:
		p.readOnly = pair.Value != 0
	case abi.AMD_SVM_ATTRIB_HIVE_LOCAL:
		p.hiveLocal = pair.Value != 0
	case abi.AMD_SVM_ATTRIB_READ_MOSTLY:
		p.readMostly = pair.Value != 0
	case abi.AMD_SVM_ATTRIB_MIGRATION_GRANULARITY:
		p.granularity = min(pair.Value, maxGranularity)
	case abi.AMD_SVM_ATTRIB_PREFERRED_LOCATION:
		p.preferred = abi.Handle(pair.Value)
	case abi.AMD_SVM_ATTRIB_GPU_EXEC: // it cannot be read back, and only loaded code runs
	default:
		a, _ := r.agents.get(abi.Handle(pair.Value))
		p.allowed, p.inPlace, p.denied = p.allowed|a.bit, p.inPlace&^a.bit, p.denied&^a.bit
		if pair.Attribute == abi.AMD_SVM_ATTRIB_AGENT_ACCESSIBLE_IN_PLACE {
			p.inPlace |= a.bit
		}
		if pair.Attribute == abi.AMD_SVM_ATTRIB_AGENT_NO_ACCESS {
			p.denied |= a.bit
		}
	}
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

// SVMAttributes fills in pairs with what holds for all of some pages.
func (r *Runtime) SVMAttributes(p unsafe.Pointer, size uint64, pairs []abi.SVMPair) error {
	pages, err := r.svmPages(p, size)
	if err != nil {
		return err
	}
	r.svm.mu.Lock()
	defer r.svm.mu.Unlock()
	for i, question := range pairs {
		for part, p := range r.svm.pages.In(pages) {
			answer, err := r.attribute(p.orDefault(), question)
			if err != nil {
				return err
			}
			if part.Start > pages.Start && answer != pairs[i] {
				answer = mixed(pairs[i], answer)
			}
			pairs[i] = answer
		}
	}
	return nil
}

func (r *Runtime) attribute(p pageAttributes, question abi.SVMPair) (abi.SVMPair, error) {
	bit := map[bool]uint64{true: 1}
	value, known := map[abi.SVMAttribute]uint64{
		abi.AMD_SVM_ATTRIB_GLOBAL_FLAG:           bit[p.coarse],
		abi.AMD_SVM_ATTRIB_READ_ONLY:             bit[p.readOnly],
		abi.AMD_SVM_ATTRIB_HIVE_LOCAL:            bit[p.hiveLocal],
		abi.AMD_SVM_ATTRIB_READ_MOSTLY:           bit[p.readMostly],
		abi.AMD_SVM_ATTRIB_MIGRATION_GRANULARITY: p.granularity,
		abi.AMD_SVM_ATTRIB_PREFERRED_LOCATION:    uint64(p.preferred),
		abi.AMD_SVM_ATTRIB_PREFETCH_LOCATION:     uint64(p.prefetched),
	}[question.Attribute]
	if known {
		return abi.SVMPair{Attribute: question.Attribute, Value: value}, nil
	}
	if question.Attribute != abi.AMD_SVM_ATTRIB_ACCESS_QUERY {
		return question, abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	a, err := r.agents.get(abi.Handle(question.Value))
	answer := abi.SVMPair{Attribute: abi.AMD_SVM_ATTRIB_AGENT_ACCESSIBLE, Value: question.Value}
	switch {
	case err != nil || a == r.cpu:
	case r.svm.accessOf(p).Read&a.bit == 0:
		answer.Attribute = abi.AMD_SVM_ATTRIB_AGENT_NO_ACCESS
	case p.inPlace&a.bit != 0:
		answer.Attribute = abi.AMD_SVM_ATTRIB_AGENT_ACCESSIBLE_IN_PLACE
	}
	return answer, err
}

// mixed returns the answer for pages that give two different ones.
func mixed(a, b abi.SVMPair) abi.SVMPair {
	switch a.Attribute {
	case abi.AMD_SVM_ATTRIB_GLOBAL_FLAG:
		a.Value = uint64(abi.AMD_SVM_GLOBAL_FLAG_INDETERMINATE)
	case abi.AMD_SVM_ATTRIB_MIGRATION_GRANULARITY:
		a.Value = min(a.Value, b.Value)
	case abi.AMD_SVM_ATTRIB_AGENT_ACCESSIBLE, abi.AMD_SVM_ATTRIB_AGENT_ACCESSIBLE_IN_PLACE,
		abi.AMD_SVM_ATTRIB_AGENT_NO_ACCESS:
		a.Attribute = abi.AMD_SVM_ATTRIB_AGENT_NO_ACCESS
	default:
		a.Value = 0
	}
	return a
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
