package hsa

import (
	"iter"
	"sync"
	"sync/atomic"

	"github.com/wavetank/wavetank/internal/hsa/abi"
)

// lastHandle keeps handles unique across tables and runtimes, so that a stale
// one, or one of the wrong type, names nothing.
var lastHandle atomic.Uint64

func newHandle() abi.Handle { return abi.Handle(lastHandle.Add(1)) }

// table names objects of one type by handle. Finding one takes no lock.
type table[T any] struct {
	missing abi.Status // the error for a handle that names none
	objects sync.Map
}

func (t *table[T]) put(h abi.Handle, object T) { t.objects.Store(h, object) }

func (t *table[T]) add(object T) abi.Handle {
	h := newHandle()
	t.put(h, object)
	return h
}

func (t *table[T]) get(h abi.Handle) (T, error) { return t.found(t.objects.Load(h)) }

func (t *table[T]) remove(h abi.Handle) (T, error) { return t.found(t.objects.LoadAndDelete(h)) }

func (t *table[T]) found(object any, ok bool) (T, error) {
	if !ok {
		var none T
		return none, t.missing
	}
	return object.(T), nil
}

// check fails unless every handle names an object.
func (t *table[T]) check(handles ...abi.Handle) error {
	for _, h := range handles {
		if _, err := t.get(h); err != nil {
			return err
		}
	}
	return nil
}

func (t *table[T]) all() iter.Seq2[abi.Handle, T] {
	return func(yield func(abi.Handle, T) bool) {
		t.objects.Range(func(h, object any) bool { return yield(h.(abi.Handle), object.(T)) })
	}
}
