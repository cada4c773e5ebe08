// Package hsatest has what the tests of the runtime, of its process and of its C library share:
// the HSA headers, some kernels and a pretended host.
package hsatest

import (
	_ "embed" // for the kernels
	"os"
	"path/filepath"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

// Headers is an installed set of HSA headers.
type Headers struct {
	Include string // the folder that holds hsa/hsa.h
}

// Prelude includes every header that the runtime follows.
const Prelude = `#include <stddef.h>
#include <stdio.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <hsa/amd_hsa_signal.h>
#include <hsa/hsa_ven_amd_loader.h>
#if __has_include(<hsa/hsa_amd_tool.h>)
#include <hsa/hsa_amd_tool.h>
#endif
`

// System returns the system's headers, which may be old.
func System(tb testing.TB) Headers {
	tb.Helper()
	if _, err := os.Stat("/usr/include/hsa/hsa.h"); err != nil {
		testenv.Missing(tb, "libhsa-runtime-dev")
	}
	return Headers{"/usr/include"}
}

// ROCm returns the headers of ROCm 6.3.
func ROCm(tb testing.TB) Headers {
	tb.Helper()
	return Headers{filepath.Join(testenv.ROCm(tb), "include")}
}

// Newest returns the headers of ROCm 7.2 in a [testenv.Full] run, and otherwise those of 6.3.
func Newest(tb testing.TB) Headers {
	tb.Helper()
	if !testenv.Full {
		return ROCm(tb)
	}
	include := tb.TempDir() // without the root's C library
	headers := filepath.Join(testenv.HIPRoot(tb), "usr", "include", "hsa")
	testenv.Check(tb, os.Symlink(headers, filepath.Join(include, "hsa")))
	return Headers{include}
}

// CC runs the C compiler on [Prelude] and source, and returns its output.
func (h Headers) CC(tb testing.TB, source string, flags ...string) string {
	tb.Helper()
	args := append([]string{"-I" + h.Include, "-x", "c", "-", "-x", "none"}, flags...)
	return string(testenv.Run(tb, []byte(Prelude+source), "cc", args...))
}

//go:embed kernels.cl
var kernels []byte

// Kernels compiles kernels.cl into a code object for a GPU.
func Kernels(tb testing.TB, gpu string) []byte {
	tb.Helper()
	testenv.Tool(tb, "ld.lld-22")
	return testenv.Run(tb, kernels, "clang-22", "-x", "cl", "-", "-cl-std=CL2.0", "-O2", "-nogpulib",
		"-target", "amdgcn-amd-amdhsa", "-mcpu="+gpu, "-Wl,-z,undefs", "-o", "-")
}
