package main

// #include <stdlib.h>
import "C"

import (
	"sync"
	"unsafe"

	"github.com/wavetank/wavetank/internal/hsa"
	"github.com/wavetank/wavetank/internal/hsa/abi"
)

// front has the functions of front/tools/tools.h that the core calls.
var front struct{ extensionTable, notifyTools pointer }

//export wavetank_start
func wavetank_start() status {
	err := library.Init()
	if err != nil {
		return statusOf(err)
	}
	return do(func(r *hsa.Runtime) error {
		r.OnToolEvent(func(e abi.ToolEvent) { callWithCopy(front.notifyTools, e) })
		return nil
	})
}

//export wavetank_stop
func wavetank_stop() status { return statusOf(library.ShutDown()) }

//export wavetank_unsupported
func wavetank_unsupported(call pointer) status { return statusOf(library.Unsupported(text(call))) }

//export wavetank_gpu_is_unused
func wavetank_gpu_is_unused() bool { return library.GPUIsUnused() }

//export wavetank_hip_has_no_device
func wavetank_hip_has_no_device() { library.HIPHasNoDevice() }

// HIP calls this under AMD_LOG_LEVEL. ROCr would log the work of the hardware's queues and copy engines,
// and there is none.
//
//export wavetank_amd_enable_logging
func wavetank_amd_enable_logging(flags, file pointer) status {
	return do(func(*hsa.Runtime) error { return nil }, flags)
}

// staticStrings holds the C strings handed out so far, which must last for ever.
var staticStrings sync.Map

func staticString(text string) *C.char {
	kept, ok := staticStrings.Load(text)
	if !ok {
		kept, _ = staticStrings.LoadOrStore(text, C.CString(text))
	}
	return kept.(*C.char)
}

//export wavetank_status_string
func wavetank_status_string(code status, result **C.char) status {
	s := abi.Status(code)
	if result == nil || !s.Known() {
		return statusOf(errArgument)
	}
	*result = staticString(s.Error())
	return statusOf(nil)
}

// callWithCopy calls a C function with the address of a copy of v, and then any other arguments.
func callWithCopy[T any](function pointer, v T, more ...uint64) uint64 {
	copied := C.CBytes(array[byte](pointer(&v), uint64(unsafe.Sizeof(v))))
	defer C.free(copied)
	return call(function, append([]uint64{uint64(uintptr(copied))}, more...)...)
}

//export wavetank_amd_register_system_event_handler
func wavetank_amd_register_system_event_handler(callback pointer, data address) status {
	return do(func(r *hsa.Runtime) error {
		r.OnEvent(func(e abi.Event) bool { return abi.Status(callWithCopy(callback, e, data)) == abi.STATUS_SUCCESS })
		return nil
	}, callback)
}

//export wavetank_system_get_info
func wavetank_system_get_info(name uint32, result pointer) status {
	return info("hsa_system_get_info", name, result, func(r *hsa.Runtime) (hsa.Value, error) {
		return r.SystemInfo(abi.SystemInfo(name))
	})
}
