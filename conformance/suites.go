package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// A suite is the test programs of one library.
type suite struct {
	name      string
	programs  string // a pattern for their paths
	framework framework
	// code is a file that holds code for the GPUs that the suite can run on, or a folder with an entry for each.
	// Without one, it compiles its kernels as it runs.
	code string
	data *dataFile // where the cases come from, if they are not in the programs
	// dataVariable names the folder of that file, for a program that does not take --data.
	dataVariable string
	// prepare, if set, writes the files that the cases read into the programs' working folder.
	prepare func(ctx context.Context, folder string) error
	// sameCases means that the programs list the same cases on each GPU.
	sameCases bool
	// skipMark is in the output of a case that skips its work, and then passes.
	skipMark string
	lists    sync.Map // of those cases, by program

	cases    int               // in the usual sample, for one GPU
	quick    *regexp.Regexp    // a sample takes all of these before any other; nil for all
	slow     *regexp.Regexp    // and these after all others
	never    *regexp.Regexp    // these ask too much of the host, and are in no sample
	lacks    map[string]string // what Wavetank has not got, and does not say so, for the cases whose names hold a key
	alone    bool              // each case needs a process of its own
	flags    []string          // for `wavetank run`
	args     []string          // for the programs
	settings []string          // variables
}

const (
	libraries = "/usr/lib/x86_64-linux-gnu/"
	tests     = "/usr/libexec/rocm/"
	rocBLAS   = libraries + "librocblas.so.5"
	rocrtst   = "/opt/rocrtst" + tests + "libhsa-runtime64-tests/"
)

var (
	re = regexp.MustCompile

	largeInputs = re(`(?i)large|big|huge|maximum`)

	// Some kernels do work for each compute unit, however small their problem.
	fewCUs = []string{"--cus", "8"}
	// Without it, these programs print nothing for a case that passes.
	everyLine = "GTEST_LISTENER=PASS_LINE_IN_LOG"
)

var suites = []*suite{
	{
		name: "hipBLASLt", programs: tests + "libhipblaslt1-tests/hipblaslt-test", framework: googleTest{},
		code:  tests + "libhipblaslt1-tests/hipblaslt-test",
		data:  &dataFile{path: "/usr/share/hipblaslt/*/test/hipblaslt_gtest.data", mark: "HIPblaslT"},
		cases: 500, quick: re(`smoke|quick`), settings: []string{everyLine},
	},
	{
		name: "rocBLAS", programs: tests + "librocblas5-tests/rocblas-test", framework: googleTest{},
		code: rocBLAS, data: &dataFile{path: "/usr/share/librocblas5-tests/data/rocblas_gtest.data", mark: "ROCblas"},
		cases: 3000, quick: re(`quick`), settings: []string{everyLine},
		never: re(`gemm\w+_[TC][NTC]_32768_`), // each matrix takes 4 GB
	},
	{
		name: "rocSPARSE", programs: tests + "librocsparse1-tests/rocsparse-test", framework: googleTest{},
		code: libraries + "librocsparse.so.1",
		data: &dataFile{path: "/usr/share/librocsparse1-tests/data/rocsparse_test.data", mark: "ROCsparse"},
		// It takes any file after --data for YAML.
		dataVariable: "ROCSPARSE_CLIENTS_TEST_DATA_DIR",
		cases:        1500, quick: re(`quick`), slow: re(`csric0_extra`), settings: []string{everyLine},
	},
	{
		name: "rocSOLVER", programs: tests + "librocsolver0-tests/rocsolver-test", framework: googleTest{},
		code: libraries + "librocsolver.so.0", sameCases: true, cases: 200, quick: re(`^checkin`),
	},
	{
		name: "rocFFT", programs: tests + "librocfft0-tests/rocfft-test", framework: googleTest{},
		code: tests + "librocfft0-tests/rocfft-test", sameCases: true, cases: 20,
		quick: re(`vs_fftw.*_len_(\d{1,4}|\d{1,2}_\d{1,2})_[a-z]+_[io]p_batch_\d{1,2}_`),
		args:  []string{"--seed", "1", "--skip_runtime_fails", "false"},
	},
	{
		name: "rocRAND", programs: tests + "librocrand1-tests/test_*", framework: googleTest{},
		code: libraries + "librocrand.so.1", sameCases: true, cases: 100, slow: re(`mt19937`),
	},
	{
		name: "rocPRIM", programs: tests + "librocprim-tests/test_*", framework: googleTest{},
		code: tests + "librocprim-tests/test_device_scan", sameCases: true, cases: 100, slow: largeInputs,
		settings: []string{"LD_LIBRARY_PATH=" + tests + "librocprim-tests"},
	},
	{
		name: "hipCUB", programs: tests + "libhipcub-tests/test_*", framework: googleTest{},
		code: tests + "libhipcub-tests/test_hipcub_device_scan", sameCases: true, cases: 100, slow: largeInputs,
	},
	{
		name: "rocThrust", programs: tests + "librocthrust-tests/test_*", framework: thrustTest{},
		code: tests + "librocthrust-tests/test_thrust_sort", sameCases: true, cases: 100, slow: largeInputs,
	},
	{
		name: "rocWMMA", programs: tests + "librocwmma-tests/*-validate", framework: googleTest{},
		code:  rocBLAS, // which works out the expected results
		cases: 150, skipMark: ", SKIPPED",
	},
	{
		name: "MIOpen", programs: tests + "libmiopen1-tests/miopen_gtest", framework: googleTest{},
		code: rocBLAS, cases: 40, quick: re(`^Smoke/GPU_`), flags: fewCUs, settings: miopenSettings,
	},
	{
		name: "MIOpenDriver", programs: tests + "libmiopen1-tests/MIOpenDriver", framework: miopenDriver{},
		code: rocBLAS, cases: 6, alone: true, flags: fewCUs, settings: miopenSettings,
	},
	{
		name: "MIGraphX", programs: "/usr/bin/migraphx-driver", framework: migraphxDriver{}, prepare: writeNetworks,
		code: libraries + "migraphx/lib/libmigraphx_device.so.*", cases: 4, alone: true,
		flags: fewCUs, settings: migraphxSettings,
	},
	{
		name: "llama.cpp", programs: "/usr/libexec/*/llama.cpp-tests/test-backend-ops", framework: backendOps{},
		code: libraries + "ggml/*/libggml-hip.so", cases: 1500,
	},
	{
		name: "RCCL", programs: tests + "librccl1-tests/rccl-UnitTests", framework: googleTest{},
		code: libraries + "librccl.so.1", cases: 2, alone: true, flags: append([]string{"--gpus", "2"}, fewCUs...),
		settings: []string{"UT_MIN_GPUS=2", "UT_TIMEOUT_US=60000000"},
	},
	{name: "piglit", programs: piglitFolder + "bin/cl-program-tester", framework: piglitKernels{}, cases: 60, alone: true},
	{name: "piglit-API", programs: piglitFolder + "bin/cl-[ac]*", framework: piglitCalls{}, cases: 48, alone: true},
	{
		name: "rocrtst", programs: rocrtst + "rocrtst64", framework: googleTest{},
		code: rocrtst, cases: 40, alone: true, never: re(`Max_Reference_Count|Memory_Alignment`),
		lacks: map[string]string{"Memory_Async_Copy": "the GPU is not in /sys/bus/pci, where hwloc looks for it"},
		// By default the free memory follows the host's, and a case expects it to change only with its allocations.
		flags:    []string{"--allow-handled-faults", "--memory", "4G"},
		settings: []string{"LD_LIBRARY_PATH=/opt/rocrtst", "ROCRTST_KERNELS_PATH=" + rocrtst},
	},
}

// Debian's MIOpen has none of the kernels that are written in assembly, and would choose them all the same.
var miopenSettings = []string{"MIOPEN_DEBUG_GCN_ASM_KERNELS=0"}

func lookUpSuite(name string) (*suite, error) {
	var names []string
	for _, s := range suites {
		if strings.EqualFold(s.name, name) {
			return s, nil
		}
		names = append(names, s.name)
	}
	return nil, fmt.Errorf("there is no suite %q: choose from %s", name, strings.Join(names, ", "))
}

// find returns the paths that match a pattern, of which there must be one.
func find(pattern string) ([]string, error) {
	paths, _ := filepath.Glob(pattern) // the patterns are ours
	if len(paths) == 0 {
		return nil, fmt.Errorf("nothing matches %s", pattern)
	}
	return paths, nil
}

// runsOn returns those of the GPUs that the suite has code for.
func (s *suite) runsOn(gpus []*target.GPU) ([]*target.GPU, error) {
	if s.code == "" {
		_, err := find(s.programs)
		return gpus, err
	}
	paths, err := find(s.code)
	if err != nil {
		return nil, err
	}
	var targets []codeobj.TargetID
	if entries, err := os.ReadDir(paths[0]); err == nil {
		for _, e := range entries {
			targets = append(targets, codeobj.TargetID(e.Name()))
		}
	} else {
		f, err := codeobj.Open(paths[0])
		if err != nil {
			return nil, err
		}
		defer f.Close() //nolint:errcheck // it was only read
		targets = f.Targets()
	}
	return codeobj.Suited(gpus, targets), nil
}

func (s *suite) isQuick(name string) bool {
	return (s.quick == nil || s.quick.MatchString(name)) && (s.slow == nil || !s.slow.MatchString(name))
}

// sampleSize gives a quarter to a GPU that only repeats an earlier one's family.
func (s *suite) sampleSize(gpu *target.GPU, width float64) float64 {
	if !slices.Contains(target.Families(), gpu) {
		width /= 4
	}
	return width * float64(s.cases)
}
