package test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/testenv"
)

const kibInMiB = 1024 // ulimit counts in KiB

var limitAdvice = regexp.MustCompile(`needs [\d.]+ GiB of .*: raise that with '(ulimit -[vd] \d+)'`)

// runsOrAdvises requires that a command gives some output under a limit, or else under the one that it asks for.
func (u user) runsOrAdvises(limit, want, command string, args ...string) {
	u.t.Helper()
	o := u.types(limit+"; "+command, args...)
	if advice := limitAdvice.FindStringSubmatch(o.stderr); advice != nil && !o.state.Success() {
		u.sees(want, advice[1]+"; "+command, args...)
	} else if !o.state.Success() || !strings.Contains(o.stdout, want) {
		u.t.Errorf("want %q, or a limit to set: %v", want, o)
	}
}

// Below these limits, Go's runtime can fail before any code of ours has run.
func TestEachLimitGivesAResultOrAdvice(t *testing.T) {
	t.Parallel()
	app := example(t, "saxpy")
	mebibytes := map[string][]int{
		"-v": testenv.Extent([]int{1800, 2100, 2400, 5800, 6000},
			[]int{1800, 1950, 2100, 2250, 2400, 2600, 3000, 4000, 5600, 5800, 6000, 6200, 8000, 16000}),
		"-d": testenv.Extent([]int{200, 600}, []int{200, 300, 400, 500, 600, 1000, 4000}),
	}
	for command, want := range map[string]string{
		`wavetank run "$1"`:                 saxpyIsRight,
		`wavetank check "$1"`:               saxpyIsRight,
		launchSaxpy:                         "argument 4: 2.5",
		"wavetank gemm -m 8 -n 8 -k 8 -i 1": "N,N,0,1,8,8,8,",
		"wavetank conv -n 1 -H 4 -W 4 -i 1": "Verifies OK",
	} {
		u := newUser(t)
		u.sees(want, command, app) // which fills the cache, since the compiler has needs of its own
		for flag, limits := range mebibytes {
			for _, limit := range limits {
				u.runsOrAdvises(fmt.Sprintf("ulimit %s %d", flag, limit*kibInMiB), want, command, app)
			}
		}
	}
}

func TestProgramsRunInSixGigabytes(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, p platform) {
		const limit, right = "ulimit -v 6000000", "all is right"
		u, program := newUser(t), p.compile(t, "testdata/hungry.hip", "-O2")
		u.sees(right, limit+`; wavetank run --gpus 2 "$1" 1000 20`, program)
		u.sees(right, limit+`; wavetank check "$1" 1000 5`, program)
		if p.hip != hip52 { // which counts the free memory itself
			u.sees(right, limit+`; wavetank run "$1" 0 3`, program)
		}
		u.runsOrAdvises(limit, right, `wavetank run --memory 16G "$1" 8000 1`, program)
		u.runsOrAdvises("ulimit -d 1000000", right, `wavetank run --memory 16G "$1" 2000 1`, program)
	})
}

func TestAPreloadedLibraryAdvisesToo(t *testing.T) {
	t.Parallel()
	library := inModule("build", "lib", "wavetank", "libhsa-runtime64.so.1")
	o := newUser(t).types(`ulimit -v 1000000; LD_PRELOAD=$2 "$1"`, example(t, "saxpy"), library)
	if o.state.ExitCode() != record.StatusFailed || !limitAdvice.MatchString(o.stderr) {
		t.Errorf("want status 125, and a limit to set: %v", o)
	}
}
