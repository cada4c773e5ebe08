package main

// #include <stdlib.h>
import "C"

import (
	"sync"
	"unsafe"

	"github.com/wavetank/wavetank/internal/hsa"
	"github.com/wavetank/wavetank/internal/hsa/abi"
)

//export wavetank_start
func wavetank_start() status { return statusOf(library.Init()) }

//export wavetank_shut_down
func wavetank_shut_down() status { return statusOf(library.ShutDown()) }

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

//export wavetank_extension_get_name
func wavetank_extension_get_name(extension uint16, result pointer) status {
	return get(result, func(r *hsa.Runtime) (*C.char, error) {
		name, err := r.ExtensionName(abi.Extension(extension))
		return staticString(name), err
	})
}

//export wavetank_amd_register_system_event_handler
func wavetank_amd_register_system_event_handler(callback pointer, data address) status {
	return do(func(r *hsa.Runtime) error {
		r.OnEvent(func(e abi.Event) bool {
			event := C.CBytes(array[byte](pointer(&e), uint64(unsafe.Sizeof(e))))
			defer C.free(event)
			return abi.Status(call(callback, uint64(uintptr(event)), data)) == abi.STATUS_SUCCESS
		})
		return nil
	}, callback)
}

//export wavetank_system_get_info
func wavetank_system_get_info(name uint32, result pointer) status {
	return info("hsa_system_get_info", name, result, func(r *hsa.Runtime) (hsa.Value, error) {
		return r.SystemInfo(abi.SystemInfo(name))
	})
}

//export wavetank_system_extension_supported
func wavetank_system_extension_supported(extension, major, minor uint16, result pointer) status {
	return get(result, func(r *hsa.Runtime) (bool, error) { return r.SystemSupports(abi.Extension(extension)) })
}

//export wavetank_system_major_extension_supported
func wavetank_system_major_extension_supported(extension, major uint16, minor, result pointer) status {
	return get(result, func(r *hsa.Runtime) (bool, error) { return r.SystemSupports(abi.Extension(extension)) }, minor)
}

//export wavetank_system_get_extension_table
func wavetank_system_get_extension_table(extension, major, minor uint16, table pointer) status {
	return do(func(r *hsa.Runtime) error { return r.ExtensionTable(abi.Extension(extension)) }, table)
}

//export wavetank_system_get_major_extension_table
func wavetank_system_get_major_extension_table(extension, major uint16, size uint64, table pointer) status {
	return do(func(r *hsa.Runtime) error { return r.ExtensionTable(abi.Extension(extension)) }, table)
}
