package test

import (
	"path/filepath"
	"regexp"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

func TestWorksWithOtherTools(t *testing.T) {
	t.Parallel()
	rtc := func(t *testing.T) string { return gfx90a.buildHostProgram(t, "rtc", "testdata/rtc.cpp") }
	hip63 := func(t *testing.T) string { return filepath.Join(testenv.ROCm(t), "lib", "libamdhip64.so.6") }
	script := inModule("test", "testdata", "opens.py")
	for name, c := range map[string]struct {
		args func(t *testing.T) []string
		want string
	}{
		"AddressSanitizer": {func(t *testing.T) []string {
			program := gfx90a.buildHostProgram(t, "rtc-asan", "testdata/rtc.cpp", "-fsanitize=address")
			return []string{"env", "LSAN_OPTIONS=detect_leaks=0", program}
		}, "^42\n$"},
		"hiprtc 5.2": {func(t *testing.T) []string { return []string{rtc(t)} }, "^42\n$"},
		"hiprtc 6.3": {func(t *testing.T) []string {
			return []string{gfx942.buildHostProgram(t, "rtc", "testdata/rtc.cpp", "-lhiprtc")}
		}, "^42\n$"},
		"gdb": {func(t *testing.T) []string {
			gdb := testenv.Tool(t, "gdb")
			program := gfx90a.compile(t, runtimeSource, "-O3")
			return []string{gdb, "-q", "-nx", "-batch", "-ex", "run", "--args", program, "one_launch"}
		}, "(?s)PASS one_launch.*exited normally"},
		"Python, HIP 5.2": {func(t *testing.T) []string {
			return []string{testenv.Tool(t, "python3"), script, "libamdhip64.so.5"}
		}, "^42\n$"},
		"Python, HIP 6.3": {func(t *testing.T) []string {
			return []string{testenv.Tool(t, "python3"), script, hip63(t)}
		}, "^42\n$"},
		"rocminfo": {func(t *testing.T) []string {
			return []string{"--gpu", "gfx950", testenv.Tool(t, "rocminfo")}
		}, `(?s)Name: +gfx950 .*\*\*\* Done`},
		"rocm_agent_enumerator": {func(t *testing.T) []string {
			return []string{"--gpu", "gfx942", "--gpus", "2", testenv.Tool(t, "rocm_agent_enumerator")}
		}, "^gfx000\ngfx942\ngfx942\n$"},
		"amdgpu-arch": {func(t *testing.T) []string {
			return []string{"--gpus", "2", testenv.Tool(t, "amdgpu-arch-22")}
		}, "^gfx90a\ngfx90a\n$"},
	} {
		t.Run(name, func(t *testing.T) {
			o := run(t, c.args(t)...)
			o.mustSucceed(t)
			if !regexp.MustCompile(c.want).MatchString(o.stdout) {
				t.Errorf("want %#q: %v", c.want, o)
			}
		})
	}
}

// HIP takes about a minute to start under Valgrind, so this goes through HSA.
func TestWorksUnderValgrind(t *testing.T) {
	t.Parallel()
	out := make([]uint64, 1+64)
	object := compileModule(t, gfx90a.gpu, 4, 4)
	job := launch{object, []string{"walk"}, 64, 64, []kernelArgument{updated(out), byValue[int32](1)}}
	hsaLauncher(t).run(t, job, testenv.Tool(t, "valgrind"), "-q", "--error-exitcode=1")
	if out[1+9] != (9^1)+4 {
		t.Errorf("the kernel left %v", out)
	}
}
