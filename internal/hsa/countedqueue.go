package hsa

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync"
	"unsafe"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/vm"
)

// Counted queues are newer than the headers of ROCm 7.2, against which package abi is checked.
const (
	queueInfoUseCount   abi.QueueInfo = 2 // HSA_QUEUE_INFO_USE_COUNT
	queueInfoHardwareID abi.QueueInfo = 3 // HSA_QUEUE_INFO_HW_ID
)

// countedQueues are queues that the runtime shares out. They last as long as it does.
type countedQueues struct {
	mu    sync.Mutex
	pools map[queuePool][]*Queue
}

type queuePool struct {
	agent    abi.Handle
	priority abi.QueuePriority
}

// sharing has a counted queue's handles, one for each user. Each is the address of a copy of its hsa_queue_t.
// They are guarded by countedQueues.mu.
type sharing struct{ held, released []abi.Handle }

// AcquireQueue returns a new handle for one of a GPU's queues of some priority. Once there are GPU_MAX_HW_QUEUES of
// those, that is the one with the fewest users. As in ROCr, a queue keeps the onError of its first user.
func (r *Runtime) AcquireQueue(
	agent abi.Handle, kind abi.QueueType, priority abi.QueuePriority, onError func(abi.Handle, abi.Status),
) (abi.Handle, error) {
	switch {
	case priority > abi.AMD_QUEUE_PRIORITY_HIGH:
		return 0, abi.STATUS_ERROR_INVALID_ARGUMENT
	case kind != abi.QUEUE_TYPE_MULTI:
		return 0, abi.STATUS_ERROR_INVALID_QUEUE_CREATION
	}
	r.counted.mu.Lock()
	defer r.counted.mu.Unlock()
	q, err := r.queueToShare(queuePool{agent, priority}, onError)
	if err != nil {
		return 0, err
	}
	h, err := q.spareHandle()
	if err != nil {
		return 0, err
	}
	q.sharing.held = append(q.sharing.held, h)
	return h, nil
}

func (r *Runtime) queueToShare(pool queuePool, onError func(abi.Handle, abi.Status)) (*Queue, error) {
	most, mostErr := r.countFromEnv("GPU_MAX_HW_QUEUES", 4)
	size, sizeErr := r.countFromEnv("HSA_COUNTED_QUEUE_SIZE", 16384)
	if err := cmp.Or(mostErr, sizeErr); err != nil {
		return nil, r.refuse(abi.STATUS_ERROR_INVALID_ARGUMENT, err)
	}
	queues := r.counted.pools[pool]
	if len(queues) >= int(most) {
		return slices.MinFunc(queues, func(a, b *Queue) int { return len(a.sharing.held) - len(b.sharing.held) }), nil
	}
	if !isQueueSize(size) {
		return nil, r.refuse(abi.STATUS_ERROR_INVALID_ARGUMENT,
			fmt.Errorf("HSA_COUNTED_QUEUE_SIZE: %d is not a power of two up to %d", size, maxQueueSize))
	}
	q, err := r.newGPUQueue(pool.agent, size, abi.QUEUE_TYPE_MULTI, onError)
	if err != nil {
		return nil, err
	}
	q.sharing = &sharing{}
	q.start(q.runRing)
	if r.counted.pools == nil {
		r.counted.pools = map[queuePool][]*Queue{}
	}
	r.counted.pools[pool] = append(queues, q)
	return q, nil
}

func (r *Runtime) countFromEnv(variable string, fallback uint32) (uint32, error) {
	text, _ := r.config.LookupEnv(variable)
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.ParseUint(text, 10, 32)
	if err != nil || n == 0 {
		return 0, fmt.Errorf("%s: %q is not a whole number above 0", variable, text)
	}
	return uint32(n), nil
}

// spareHandle returns a handle of the queue that nobody holds.
func (q *Queue) spareHandle() (abi.Handle, error) {
	s, r := q.sharing, q.runtime
	if len(s.released) > 0 {
		h := s.released[0]
		s.released = s.released[1:]
		return h, nil
	}
	m, err := r.root.Allocate(uint64(unsafe.Sizeof(*q.shared)), vm.Runtime)
	if err != nil {
		return 0, r.refuse(abi.STATUS_ERROR_OUT_OF_RESOURCES, err)
	}
	*(*abi.Queue)(unsafe.Pointer(&m.Bytes[0])) = q.shared.HSAQueue
	h := abi.Handle(m.Addr)
	r.queues.put(h, q)
	return h, nil
}

// ReleaseQueue gives up a handle from [Runtime.AcquireQueue].
func (r *Runtime) ReleaseQueue(h abi.Handle) error {
	q, err := r.Queue(h)
	if err != nil {
		return err
	}
	r.counted.mu.Lock()
	defer r.counted.mu.Unlock()
	s := q.sharing
	if s == nil || !slices.Contains(s.held, h) {
		return abi.STATUS_ERROR
	}
	s.held = slices.DeleteFunc(s.held, func(other abi.Handle) bool { return other == h })
	s.released = append(s.released, h)
	return nil
}

// useCount is -1 for a queue that is not counted, and an error for one that nobody uses.
func (q *Queue) useCount() (Value, error) {
	if q.sharing == nil {
		return valueOf(uint32(math.MaxUint32)), nil
	}
	q.runtime.counted.mu.Lock()
	defer q.runtime.counted.mu.Unlock()
	if len(q.sharing.held) == 0 {
		return nil, abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	return u32(len(q.sharing.held)), nil
}
