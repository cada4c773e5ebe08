// Package perfmap names generated code for Linux's perf, in the file where that looks.
//
// The file is only added to, and never reached through a link.
package perfmap

import (
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"unsafe"
)

// Open adds to the map of the calling process.
func Open() (*os.File, error) {
	path := fmt.Sprintf("/tmp/perf-%d.map", os.Getpid())
	// Anyone may have put a link there.
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND|syscall.O_NOFOLLOW, 0o644)
}

// Namer returns a function that adds a line to a map for each piece of code.
func Namer(w io.Writer) func(name string, code []byte) {
	return func(name string, code []byte) {
		start := uintptr(unsafe.Pointer(&code[0]))
		// A profile with a gap is no reason to stop a kernel.
		_, _ = fmt.Fprintf(w, "%x %x %s\n", start, len(code), strings.ReplaceAll(name, "\n", " "))
	}
}
