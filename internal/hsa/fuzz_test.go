package hsa

import (
	"encoding/binary"
	"errors"
	"testing"
	"time"
	"unsafe"

	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/hsa/abi"
)

// Whatever a packet holds, it completes, waits or is refused with a status of its own, and other queues go on.
func FuzzPacket(f *testing.F) {
	process := start(f)
	kernels := process.kernels()
	data, ready, pending := process.words(1024), process.signal(0), process.signal(1)
	sound := process.launch(kernels, "nothing", 1)

	// A fuzzer cannot guess a handle, so a word that is less than their number stands for one.
	kernarg := process.launch(kernels, "nothing", 1, addressOf(data)).KernargAddress
	handles := []uint64{0, uint64(ready.Handle()), uint64(pending.Handle()), kernarg}
	for _, name := range []string{"add_index", "use_scratch", "describe", "use_registers", "trap"} {
		handles = append(handles, process.launch(kernels, name, 1).KernelObject)
	}
	for kernel := 4; kernel < len(handles); kernel++ {
		f.Add(bytesOf(abi.DispatchPacket{
			Header: uint16(abi.PACKET_TYPE_KERNEL_DISPATCH), Setup: 2,
			WorkgroupSizeX: 64, WorkgroupSizeY: 2, GridSizeX: 130, GridSizeY: 3,
			KernelObject: uint64(kernel), KernargAddress: 3, CompletionSignal: 2,
		}))
	}
	f.Add(bytesOf(abi.BarrierPacket{Header: uint16(abi.PACKET_TYPE_BARRIER_OR), DepSignal: [5]abi.Handle{2, 1}}))
	f.Add([]byte{byte(abi.PACKET_TYPE_VENDOR_SPECIFIC), 0, byte(abi.AMD_PACKET_TYPE_BARRIER_VALUE), 0, 0, 0, 0, 0, 1})

	bystander := process.queue(nil)
	f.Fuzz(func(t *testing.T, given []byte) {
		var packet abi.DispatchPacket
		raw := unsafe.Slice((*byte)(unsafe.Pointer(&packet)), packetBytes)
		copy(raw, given)
		firstHandle := 8
		if abi.PacketType(packet.Header) == abi.PACKET_TYPE_KERNEL_DISPATCH {
			firstHandle = int(unsafe.Offsetof(packet.KernelObject))
		}
		for at := firstHandle; at < len(raw); at += 8 {
			if word := binary.LittleEndian.Uint64(raw[at:]); word < uint64(len(handles)) {
				binary.LittleEndian.PutUint64(raw[at:], handles[word])
			}
		}
		process.tb = t
		ready.Swap(0)
		pending.Swap(1)

		q, failed := process.queue(nil), make(chan error, 1)
		q.Serve(Client{Failed: func(err error) { failed <- err }})
		submit(q, packet, nil)
		for start := time.Now(); q.ReadIndex().Load() == 0 && !q.ended.Load() && time.Since(start) < 5*time.Millisecond; {
			time.Sleep(20 * time.Microsecond)
		}
		process.want(q.Destroy(), abi.STATUS_SUCCESS)
		select {
		case err := <-failed:
			if faultStatus(err) == abi.STATUS_ERROR || errors.Is(err, gpu.ErrHostMemory) {
				t.Fatalf("%+v: %v", packet, err)
			}
		default:
		}
		ready.Swap(1)
		submit(bystander, sound, ready)
		process.await(ready)
	})
}

func bytesOf[P abi.DispatchPacket | abi.BarrierPacket](p P) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&p)), unsafe.Sizeof(p))
}
