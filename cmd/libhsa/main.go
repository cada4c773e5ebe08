// Libhsa is the core of libhsa-runtime64.so.1, built as a C shared library.
// The front library, in the folder front, loads it and forwards each call of
// hsa_x to wavetank_x. Here the arguments are converted for package hsa, which
// decides everything. Package process starts and ends that runtime.
//
// No pointer into Go's heap is handed to C. A null pointer that a call needs is a bad argument, and a call that
// has no status ends the process on a bad handle.
package main

/*
#include <stdio.h>
#include <stdlib.h>

// flush_output gives up on a stream that another thread holds, rather than hang.
static void flush_output(FILE *stream) {
	if (ftrylockfile(stream) == 0) {
		fflush(stream);
		funlockfile(stream);
	}
}
*/
import "C"

import (
	"os"
	"runtime"
	"runtime/debug"
	"unsafe"

	"github.com/wavetank/wavetank/internal/host/hostmem"
	"github.com/wavetank/wavetank/internal/run/process"
	"github.com/wavetank/wavetank/internal/run/settings"
	"github.com/wavetank/wavetank/internal/tool/progress"
)

// spareProcs is how many of the program's threads, queues and copies can be in
// Go while every worker is. Any more would wait for a worker to be preempted.
const spareProcs = 8

var library *process.Library

func main() {}

//export wavetank_started
func wavetank_started(callers, showDriver, extensionTable, notifyTools pointer) {
	front.extensionTable, front.notifyTools = extensionTable, notifyTools
	reserve, limited := hostmem.Reserve()
	if limited { // garbage must not take what the program's own heap needs
		debug.SetMemoryLimit(int64(reserve / 4 * 3))
	}
	library = process.NewLibrary(process.Host{
		LookupEnv:    lookupEnv,
		MemoryAtHand: hostmem.Unused,
		Progress:     progress.OnTerminal(os.Stderr),
		Stderr:       stderr{},
		Stack:        stacks(callers),
		ShowDriver:   driverShower(showDriver),
		GoMemoryAt:   goMemoryAt,
		Configured:   func(s settings.Settings) { runtime.GOMAXPROCS(s.Threads + spareProcs) },
		Abort:        func() { C.abort() },
		// Plain exit would run HIP's destructors in the midst of its start.
		Exit: func(status int) { C._Exit(C.int(status)) },
	})
}

//export wavetank_exiting
func wavetank_exiting() { library.Exiting() }

// driverShower takes the function of libwavetank-driver.so that changes its folder, or nil without that library.
func driverShower(show pointer) func(folder string) {
	if show == nil {
		return nil
	}
	return func(folder string) { call(show, uint64(uintptr(pointer(staticString(folder))))) }
}

// lookupEnv sees what the program has set, which os.LookupEnv does not.
func lookupEnv(name string) (string, bool) {
	cName := C.CString(name)
	defer C.free(unsafe.Pointer(cName))
	value := C.getenv(cName)
	return C.GoString(value), value != nil
}

// stderr writes after all that the program has printed. An abort may follow,
// and would lose what C has buffered, such as the text of a failed assert.
type stderr struct{}

func (stderr) Write(p []byte) (int, error) {
	C.flush_output(C.stdout)
	C.flush_output(C.stderr)
	return os.Stderr.Write(p)
}
