package test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/testenv"
)

// Each program here reaches the files through other calls of the C library.
func TestEveryProcessSeesTheDriversFiles(t *testing.T) {
	t.Parallel()
	const nodes = "/sys/class/kfd/kfd/topology/nodes"
	python := testenv.Tool(t, "python3") + " -c "
	for _, c := range []struct{ script, want string }{
		{`test -c /dev/kfd && test -r /dev/kfd && cat /sys/module/amdgpu/initstate`, "live"},
		{`ls ` + nodes + ` && ls -l /sys/class/drm/ >/dev/null`, "0 1 2"},
		{
			`echo /sys/class/drm/* /dev/dri/r*`,
			"/sys/class/drm/card0 /sys/class/drm/card1 /sys/class/drm/renderD128 /sys/class/drm/renderD129 " +
				"/dev/dri/renderD128 /dev/dri/renderD129",
		},
		{
			`grep -hE '^(gfx_target|simd_count|num_xcc)' ` + nodes + `/2/properties`,
			"simd_count 1216 gfx_target_version 90402 num_xcc 8",
		},
		{`cd ` + nodes + `/1/io_links && awk '/^type/ { print $2 }' */properties`, "2 11"},
		{`find //sys/./devices/virtual/kfd -name gpu_id | sort | xargs cat`, "0 1 2"},
		{`ls -la /dev/dri >/dev/null && cat /dev/dri/../null /sys/class/drm/../drm/card1/dev`, "226:1"},
		{`cat /sys/class/drm/renderD129/device/vendor`, "0x1002"},
		{`readlink -f /sys/class/drm/card1/device`, "/sys/devices/pci7fff:02/7fff:02:00.0"},
		{`cat "$(realpath -P /sys/class/pci_bus/7fff:01)/../../7fff:01:00.0/class"`, "0x038000"},
		{
			python + `'import ctypes; found = (ctypes.c_size_t * 9)(); ` +
				`ctypes.CDLL(None).glob(b"/dev/dri/card*", 0, 0, found); print(found[0])'`,
			"2",
		},
		{python + `'import os; print(*sorted(os.listdir("/sys/class/drm/card0/device/drm")))'`, "card0 renderD128"},
		{
			python + `'import ctypes; c = ctypes.CDLL(None); c.realpath.restype = ctypes.c_char_p; ` +
				`print(c.realpath(b"/sys/class/pci_bus/7fff:02/../../7fff:02:00.0", None).decode())'`,
			"/sys/devices/pci7fff:02/7fff:02:00.0",
		},
	} {
		o := run(t, "--gpu", "gfx942", "--gpus", "2", "sh", "-c", c.script)
		if got := strings.Join(strings.Fields(o.stdout), " "); got != c.want || o.stderr != "" {
			t.Errorf("want %q: %v", c.want, o)
		}
	}
}

func TestOtherPathsAreLeftAlone(t *testing.T) {
	t.Parallel()
	const script = `exec 2>&1
		ls /sys/class /sys/class/net /sys/devices /sys/devices/system /sys/class/pci_bus \
			/sys/module/amdgpu_other /dev/kfd0
		umask 0; echo text >dev; stat -c %a dev; cat dev /sys/devices/system/cpu/possible`
	inside := run(t, "sh", "-c", script)
	outside := execute(t, nil, "sh", "-c", script)
	if inside.stdout != outside.stdout {
		t.Errorf("%v\nwant\n%s", inside, outside.stdout)
	}
}

// Before glibc 2.27, a caller with calls of its own could leave gl_lstat unset.
func TestAnOldProgramGetsTheOldGlob(t *testing.T) {
	t.Parallel()
	const source = `#define _GNU_SOURCE
		#include <glob.h>
		#include <sys/stat.h>
		__asm__(".symver glob, glob@GLIBC_2.2.5");
		int main(void) { return glob("/etc/passwd", GLOB_ALTDIRFUNC, 0, &(glob_t){.gl_stat = stat}); }`
	program := filepath.Join(t.TempDir(), "program")
	testenv.Run(t, []byte(source), "cc", "-xc", "-", "-o", program)
	run(t, program).mustSucceed(t)
}

// The command knows no better than gfx90a, since a shell hides the program from it.
func TestTheDriversFilesFollowTheGPUThatAProcessChooses(t *testing.T) {
	t.Parallel()
	const script = `import ctypes; ctypes.CDLL("libhsa-runtime64.so.1").hsa_init(); ` +
		`print(open("/sys/class/kfd/kfd/topology/nodes/1/name").read())`
	o := run(t, "env", "WAVETANK_GPU=gfx1201", testenv.Tool(t, "python3"), "-c", script)
	o.mustSucceed(t)
	if strings.TrimSpace(o.stdout) != "gfx1201" {
		t.Errorf("want gfx1201: %v", o)
	}
}

func TestLossOfTheDeviceIsNeverSilent(t *testing.T) {
	t.Parallel()
	tool, dir := wavetank(t), t.TempDir()
	front := filepath.Join(filepath.Dir(tool), "..", "lib", "wavetank", "libhsa-runtime64.so.1")
	hip, program := filepath.Join(dir, "libamdhip64.so.9"), filepath.Join(dir, "program")
	testenv.Run(t, nil, "cc", "-shared", "-fPIC", "testdata/future_hip.c", front, "-o", hip)
	const user = `#include <stdlib.h>
		int hipGetDeviceCount(int *);
		int hipGetDevice(int *);
		int main(int argc, char **argv) {
			if (*argv[1] == 'a' && hipGetDeviceCount(&argc))
				abort();
			hipGetDevice(&argc);
			return atoi(argv[1]);
		}`
	testenv.Run(t, []byte(user), "cc", "-xc", "-", "-xnone", hip, "-Wl,--allow-shlib-undefined", "-o", program)

	for _, c := range []struct {
		attribute, verdict, exit string
		status                   int
		said                     []string
	}{
		{"0", "accept", "0", 0, nil},
		{"0", "hide", "3", 3, nil},
		{"0xa1ff", "reject", "0", record.StatusFailed, []string{
			"HIP rejected the GPU, gfx90a, after hsa_agent_get_info for attribute 0xa1ff was refused",
		}},
		{"0xa1ff", "reject", "1", record.StatusFailed, []string{
			"HIP rejected the GPU", "itself ended with exit status 1",
		}},
		{"0xa000", "reject", "0", record.StatusFailed, []string{
			"HIP rejected the GPU.* last query.* hsa_agent_get_info for attribute 0xa000",
		}},
		{"0xa000", "reject", "abort", record.StatusFailed, []string{"HIP rejected the GPU.* attribute 0xa000"}},
		{"0xa1ff", "accept", "0", record.StatusFailed, []string{
			"never used after hsa_agent_get_info for attribute 0xa1ff was refused",
		}},
	} {
		o := run(t, "env", "ATTRIBUTE="+c.attribute, "VERDICT="+c.verdict, program, c.exit)
		if o.state.ExitCode() != c.status || c.said == nil && o.stderr != "" {
			t.Errorf("want status %d: %v", c.status, o)
		} else if c.said != nil {
			o.mustFail(t, c.said...)
		}
	}
}

// HIP 5.2 and 6.3 abort, so the program never gets to handle the fault.
func TestAnAbortIsNoHandledFault(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, p platform) {
		program := p.compile(t, faultsSource, "-O3")
		for _, fault := range []string{"null", "trap"} {
			o := run(t, "--allow-handled-faults", "sh", "-c", `"$0" "$1"; true`, program, fault)
			if o.state.ExitCode() != record.StatusFault {
				t.Errorf("want status 66: %v", o)
			}
		}
	})
}
