package test

import (
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

// hostOnly halves the time to compile a program whose kernels all come from a library.
const hostOnly = "--cuda-host-only"

func TestRocRAND(t *testing.T) {
	t.Parallel()
	testenv.RocRAND(t)
	checkLibrary(t, gfx90a.compile(t, "testdata/rocrand.hip", "-O3", hostOnly, "-lrocrand"))
}

func TestRocPRIM(t *testing.T) {
	t.Parallel()
	testenv.RocPRIM(t)
	checkLibrary(t, gfx90a.compile(t, "testdata/rocprim.hip", "-O3"))
}

// checkLibrary runs a program's cases on each engine, but spares the interpreter the large ones.
// The platform is gfx90a, since Debian's libraries are older than gfx942.
func checkLibrary(t *testing.T, program string) {
	t.Helper()
	all := listCases(t, program)
	onEachEngine(t, func(t *testing.T, engine string) {
		names := all
		if engine == "interp" {
			names = withoutLarge(all)
		}
		if report, passed := runCases(t, names, "--engine", engine, program); passed {
			checkRanOn(t, report, gfx90a, engine)
		}
	})
}

func withoutLarge(cases []string) []string {
	return slices.DeleteFunc(slices.Clone(cases), func(name string) bool { return strings.HasSuffix(name, "_large") })
}
