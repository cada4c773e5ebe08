package hsa

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/vm"
)

const (
	descriptorBytes = 64
	slabDescriptors = 1024
	// So many slots are always spare, so that a stale handle does not name another object at once.
	spareDescriptors = slabDescriptors / 4
)

// descriptors holds those of images and samplers, in memory that kernels can read. A handle is the address of one.
// The zero value is empty.
type descriptors struct {
	mu    sync.Mutex
	live  map[abi.Handle]descriptor
	spare [][]byte // the longest unused first
}

type descriptor struct {
	slot  []byte
	image *image // nil for a sampler
}

func (r *Runtime) addDescriptor(m *image, dwords []uint32) (abi.Handle, error) {
	d := &r.descriptors
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.spare) <= spareDescriptors {
		slab, err := r.root.Allocate(slabDescriptors*descriptorBytes, vm.Runtime)
		if err != nil {
			return 0, r.refuse(abi.STATUS_ERROR_OUT_OF_RESOURCES, err)
		}
		d.spare = slices.Concat(slices.Collect(slices.Chunk(slab.Bytes, descriptorBytes)), d.spare)
	}
	slot := d.spare[0]
	d.spare = d.spare[1:]
	clear(slot)
	for i, dword := range dwords {
		binary.LittleEndian.PutUint32(slot[4*i:], dword)
	}
	if d.live == nil {
		d.live = map[abi.Handle]descriptor{}
	}
	h := abi.Handle(vm.AddrOf(slot))
	d.live[h] = descriptor{slot, m}
	return h, nil
}

func (d *descriptors) find(h abi.Handle) (_ *image, found bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	entry, found := d.live[h]
	return entry.image, found
}

// remove leaves bytes that are no descriptor, so that a kernel which still uses it faults.
func (d *descriptors) remove(h abi.Handle) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	entry, found := d.live[h]
	if !found {
		return abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	delete(d.live, h)
	for i := range entry.slot {
		entry.slot[i] = 0xff
	}
	d.spare = append(d.spare, entry.slot)
	return nil
}
