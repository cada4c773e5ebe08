package hsa

import (
	"unsafe"

	"github.com/wavetank/wavetank/internal/hsa/abi"
)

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
