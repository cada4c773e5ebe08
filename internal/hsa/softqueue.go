package hsa

import (
	"math/bits"

	"github.com/wavetank/wavetank/internal/hsa/abi"
)

// CreateSoftQueue returns a queue whose packets the program itself takes. The doorbell stays the program's own.
func (r *Runtime) CreateSoftQueue(
	region abi.Handle, size uint32, kind abi.QueueType, features abi.QueueFeature, doorbell abi.Handle,
) (abi.Handle, error) {
	if region == 0 || bits.OnesCount32(size) != 1 || kind > abi.QUEUE_TYPE_SINGLE || features == 0 {
		return 0, abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	if _, err := r.liveSignal(doorbell); err != nil {
		return 0, err
	}
	addr, err := r.AllocateInRegion(region, queueBytes(size))
	if err != nil {
		return 0, err
	}
	m := r.space.Load().root.Find(addr)
	q := r.newQueue(m, abi.Queue{Type: kind, Features: features, Size: size, DoorbellSignal: doorbell})
	close(q.stopped)
	q.ended.Store(true)
	r.queues.put(q.handle(), q)
	return q.handle(), nil
}

func (q *Queue) isSoft() bool { return q.agent == nil }
