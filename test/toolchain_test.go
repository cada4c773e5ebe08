package test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

// A platform is a GPU, a size of wave, and the release of HIP that drives it.
type platform struct {
	gpu   string
	lanes int
	hip   hipRelease
}

type hipRelease string

const (
	hip52 hipRelease = "hip5.2" // Debian's
	hip63 hipRelease = "hip6.3" // conda-forge's, which has no compiler or headers
	hip72 hipRelease = "hip7.2" // Debian's newest, in a root of its own
)

var (
	gfx90a  = platform{"gfx90a", 64, hip52}
	gfx942  = platform{"gfx942", 64, hip63}
	gfx1100 = platform{"gfx1100", 32, hip63}
	gfx1201 = platform{"gfx1201", 32, hip63}

	// platforms has one for each release of HIP, which is enough where the kernels do not matter.
	platforms = []platform{gfx90a, gfx942}
	// everyPlatform has each generation with each size of wave, and families at least one Instinct and one Radeon.
	everyPlatform = []platform{gfx90a, gfx942, gfx1100, gfx1100.wide(), gfx1201, gfx1201.wide()}
	families      = testenv.Extent([]platform{gfx90a, gfx942, gfx1100}, everyPlatform)
)

func (p platform) wide() platform { return platform{p.gpu, 64, p.hip} }

func (p platform) String() string { return fmt.Sprintf("%s-%d-%s", p.gpu, p.lanes, p.hip) }

func (p platform) radeon() bool { return strings.HasPrefix(p.gpu, "gfx1") }

// onEachPlatform runs a test on each of [platforms], in parallel.
func onEachPlatform(t *testing.T, test func(t *testing.T, p platform)) {
	t.Helper()
	onPlatforms(t, platforms, test)
}

func onPlatforms(t *testing.T, all []platform, test func(t *testing.T, p platform)) {
	t.Helper()
	t.Parallel()
	for _, p := range all {
		t.Run(p.String(), func(t *testing.T) {
			t.Parallel()
			test(t, p)
		})
	}
}

func waveSizeFlag(lanes int) string {
	if lanes == 64 {
		return "-mwavefrontsize64"
	}
	return "-mno-wavefrontsize64"
}

// linkFlags returns the flags that link a program to the platform's HIP.
func (p platform) linkFlags(t *testing.T) []string {
	t.Helper()
	if p.hip == hip52 {
		testenv.Tool(t, "hipcc") // it comes with the library
		return []string{"-lamdhip64"}
	}
	lib := filepath.Join(testenv.ROCm(t), "lib")
	return []string{"-L" + lib, "-lamdhip64", "-Wl,-rpath," + lib}
}

// compile builds a HIP program, and returns its path.
func (p platform) compile(t *testing.T, source, level string, more ...string) string {
	t.Helper()
	generation := p.gpu[len("gfx") : len(p.gpu)-2]
	flags := append([]string{
		"--offload-arch=" + p.gpu, level, "-std=c++17",
		"-ffp-contract=off", // so that the host and the GPU round at the same places
		"-pthread",
		`-DTARGET="` + p.gpu + `"`, fmt.Sprint("-DLANES=", p.lanes), "-DGENERATION=" + generation,
		waveSizeFlag(p.lanes),
	}, more...)
	stem := strings.TrimSuffix(filepath.Base(source), ".hip")
	name := fmt.Sprintf("%s-%v%s%s", stem, p, level, strings.Join(more, ""))
	if p.hip == hip72 || p.hip == hip52 && p.gpu != gfx942.gpu { // hipcc's clang is older than gfx942
		return build(t, name, "hipcc", source, flags...)
	}
	return build(t, name, "clang++-22", source, slices.Concat(flags, p.linkFlags(t), []string{
		"-include", "testdata/compat.h", "--rocm-path=/usr", "--hip-version=5.2.21153", "-no-hip-rt",
		"--rocm-device-lib-path=" + filepath.Join(testenv.ROCm(t), "lib", "amdgcn", "bitcode"),
	})...)
}

// buildHostProgram compiles C++ that calls HIP, and holds no GPU code.
func (p platform) buildHostProgram(t *testing.T, name, source string, flags ...string) string {
	t.Helper()
	flags = slices.Concat([]string{"-D__HIP_PLATFORM_AMD__"}, p.linkFlags(t), flags)
	return build(t, name+"-"+p.String(), "g++", source, flags...)
}

// compileModule builds testdata/module.cl into a bare code object, and returns its path.
func compileModule(t *testing.T, gpu string, version, step int) string {
	t.Helper()
	testenv.Tool(t, "ld.lld-22")
	return build(t, fmt.Sprintf("module-%s-v%d-%d.co", gpu, version, step), "clang-22", "testdata/module.cl",
		"-target", "amdgcn-amd-amdhsa", "-mcpu="+gpu, "-O2", "-nogpulib",
		fmt.Sprint("-mcode-object-version=", version), fmt.Sprint("-DSTEP=", step))
}

// isForTheRoot reports whether some text has the name of a program that was built for HIP 7.2.
func isForTheRoot(text string) bool { return strings.Contains(text, "-"+string(hip72)) }

// within moves a command into the root with HIP 7.2, if what it is about belongs there.
func within(t *testing.T, subject string, command []string) []string {
	t.Helper()
	if !isForTheRoot(subject) {
		return command
	}
	return inTheRoot(t, command...)
}

func inTheRoot(t *testing.T, command ...string) []string {
	t.Helper()
	testenv.HIPRoot(t)
	return append([]string{testenv.RootScript(), "run", "hip"}, command...)
}

var buildLocks sync.Map // from a file's name to its *sync.Mutex

// build compiles source into build/test, unless the same inputs made what is there.
// Keeping programs spares the next run most of its time, and lets one repeat a failing command.
func build(t *testing.T, name, compiler, source string, flags ...string) string {
	t.Helper()
	lock, _ := buildLocks.LoadOrStore(name, new(sync.Mutex))
	lock.(*sync.Mutex).Lock()
	defer lock.(*sync.Mutex).Unlock()

	path := inModule("build", "test", name)
	args := slices.Concat([]string{source}, flags, []string{"-o", path})
	command := within(t, name, append([]string{compiler}, args...))
	tool := compiler
	if isForTheRoot(name) {
		tool = filepath.Join(testenv.HIPRoot(t), "usr", "bin", compiler)
	}
	want := fingerprint(t, tool, source, args)
	stamp := path + ".inputs"
	if have, err := os.ReadFile(stamp); err == nil && bytes.Equal(have, want) {
		return path
	}
	testenv.Check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	testenv.Check(t, os.RemoveAll(stamp))
	testenv.Run(t, nil, command[0], command[1:]...)
	testenv.Check(t, os.WriteFile(stamp, want, 0o644))
	return path
}

// fingerprint digests a command line, its compiler's date, and what source
// may include: the headers beside it, and the folder of its own name.
func fingerprint(t *testing.T, compiler, source string, args []string) []byte {
	t.Helper()
	tool, err := os.Stat(testenv.Tool(t, compiler))
	testenv.Check(t, err)
	digest := sha256.New()
	fmt.Fprintln(digest, tool.ModTime().Unix(), args)
	ownFolder := strings.TrimSuffix(source, filepath.Ext(source))
	for _, pattern := range []string{source, filepath.Dir(source) + "/*.h", ownFolder + "/*"} {
		files, err := filepath.Glob(pattern)
		testenv.Check(t, err)
		for _, file := range files {
			digest.Write(readFile(t, file))
		}
	}
	return fmt.Appendf(nil, "%x\n", digest.Sum(nil))
}
