package main

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/testenv"
)

// mockSuite stands for `wavetank run` and a GoogleTest program at once. Each case does what its name says.
const mockSuite = `#!/bin/sh
for last; do :; done
if [ "$last" = --gtest_list_tests ]; then
	echo 'Query device success: there are 1 devices.'
	echo 'a/0.  # TypeParam = int'
	for name in passes skips idles DISABLED_never fails crashes hangs lacks faults warns vanishes passes_last; do
		echo "  $name  # GetParam() = 1"
	done
	exit
fi
status=0
for name in $(echo "${last#*=}" | tr : " "); do
	[ "$name" != a/0.vanishes ] || exit 0
	echo "[ RUN      ] $name"
	verdict='       OK '
	case $name in
	*skips) verdict='  SKIPPED ' ;;
	*idles) echo 'nothing to do, SKIPPED' ;;
	*fails) verdict='  FAILED  ' status=1 ;;
	*crashes) kill -SEGV $$ ;;
	*hangs) sleep 600 ;;
	*lacks) echo 'wavetank: hsa_amd_ipc_memory_create is not supported' >&2; verdict='  FAILED  ' ;;
	*faults) echo 'wavetank: memory fault in kernel k' >&2; verdict='  FAILED  ' ;;
	*warns) echo 'wavetank: warning: something' >&2 ;;
	esac
	echo "[$verdict] $name, where GetParam() = 1 (0 ms)"
done
exit $status
`

func TestEveryCaseGetsItsVerdict(t *testing.T) {
	program := filepath.Join(t.TempDir(), "mock")
	testenv.Check(t, os.WriteFile(program, []byte(mockSuite), 0o777))
	s := &suite{name: "mock", programs: program, framework: googleTest{}, cases: 1, skipMark: ", SKIPPED"}
	c := &config{wavetank: program, logs: t.TempDir(), width: math.Inf(1), limit: 2 * time.Second}
	j := &job{config: c, suite: s, gpu: target.GFX90A}
	j.run(t.Context())
	j.took = 0

	var out strings.Builder
	known := knownFailures{{s, target.All(), re(`crashes|passes_last`)}}
	err := report(&out, []*job{j}, known)
	const want = `FAILED: mock on gfx90a: mock a/0.fails
unfinished: mock on gfx90a: mock a/0.hangs
unsupported: mock on gfx90a: mock a/0.lacks
    hsa_amd_ipc_memory_create is not supported
FAILED: mock on gfx90a: mock a/0.faults
    memory fault in kernel k
FAILED: mock on gfx90a: mock a/0.vanishes
    the program ended without a verdict
passed, though known.txt lists it: mock on gfx90a: mock a/0.passes_last
message: mock on gfx90a: warning: something

Suite  GPU     Passed  Failed  Known  Skipped  Unsupported  Unfinished  Seconds
mock   gfx90a  3       3       1      2        1            1           0
`
	if !strings.HasPrefix(out.String(), want) || err == nil || !strings.Contains(err.Error(), "3 cases failed") {
		t.Errorf("got %v and\n%s\nwant\n%s", err, &out, want)
	}
}

// The lines are those of the real programs.
func TestFrameworksReadTheirOutput(t *testing.T) {
	for _, c := range []struct {
		framework  framework
		line, name string
		verdict    verdict
	}{
		{thrustTest{}, "Running TestSort<int>...", "TestSort<int>", none},
		{thrustTest{}, "[PASS]     11.207 ms TestSortBool", "TestSortBool", passed},
		{thrustTest{}, "[FAILURE]            TestRemove", "TestRemove", failed},
		{backendOps{}, "  SQR(type=f16,ne=[10,5,4,3]): OK", "SQR(type=f16,ne=[10,5,4,3])", passed},
		{backendOps{}, "[SQR] ERR = 0.5 > 0.0000001   SQR(type=f16,ne=[7,1,5,3]): FAIL",
			"SQR(type=f16,ne=[7,1,5,3])", failed},
		{backendOps{}, "  Backend ROCm0: OK", "", none},
		{miopenDriver{}, "Forward Convolution Verifies OK on GPU reference (0.0003 < 0.0082)", "", passed},
		{miopenDriver{}, "Forward Convolution FAILED: 0.404603 > 0.0082", "", failed},
		{googleTest{}, "[  FAILED  ] 1 test, listed below:", "", none},
	} {
		if name, v := c.framework.read(c.line); name != c.name || v != c.verdict {
			t.Errorf("%q: got %q and %d", c.line, name, v)
		}
	}
}

func TestAWiderSampleHoldsANarrowerOne(t *testing.T) {
	candidates := slices.Repeat([]candidate{{"large", true}}, 90)
	candidates = append(candidates, candidate{"slow", false}, candidate{"small", true})
	take := func(size float64) []int { return sample(candidates, size, rand.New(rand.NewPCG(1, 2))) }
	const slow, small = 90, 91
	if !slices.Contains(take(2), small) || slices.Contains(take(91), slow) || len(take(math.Inf(1))) != len(candidates) {
		t.Errorf("two are %v, and all but one %v", take(2), take(91))
	}
	for size := 1.0; size < 92; size++ {
		wider := take(size + 1)
		if slices.ContainsFunc(take(size), func(i int) bool { return !slices.Contains(wider, i) }) {
			t.Fatalf("%v lacks some of %v", wider, take(size))
		}
	}
}

func TestADataFileIsSampledByWholeRecords(t *testing.T) {
	record := func(text string) string { return fmt.Sprint(text, strings.Repeat("\x00", 24-len(text))) }
	header := "rocBLAS\x00" + record("any bytes") + "ROCblas\x00"
	axpy, gemm := record("axpy\x00quick"), record("gemm\x00quick")
	dir := t.TempDir()
	whole, part := filepath.Join(dir, "whole"), filepath.Join(dir, "part")
	testenv.Check(t, os.WriteFile(whole, []byte(header+axpy+record("gemm\x00nightly")+axpy+gemm), 0o666))
	s := &suite{data: &dataFile{path: whole, mark: "ROCblas"}, cases: 2, quick: re("quick")}
	testenv.Check(t, s.data.writeSample(part, &job{config: &config{width: 1}, suite: s, gpu: target.GFX90A}))
	got, err := os.ReadFile(part)
	if err != nil || !bytes.Equal(got, []byte(header+axpy+gemm)) {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestAKnownFailureNeedsEvidence(t *testing.T) {
	_, err := parseKnown(knownText)
	testenv.Check(t, err)
	for text, want := range map[string]string{
		"# why\n\nrocBLAS all gemm":   "line 3 has no evidence",
		"# why\nrocBLAST all gemm":    "there is no suite",
		"# why\nrocBLAS gfx9000 gemm": "unknown GPU",
		"# why\nrocBLAS all":          "lacks a suite, GPUs or a pattern",
	} {
		if _, err := parseKnown(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
