package test

import (
	"fmt"
	"testing"
)

// launchSaxpy gives 2.5 times 1.
const launchSaxpy = `printf '\0\0\200\77' >x; wavetank launch "$1" --arg 1 --arg 2.5 --arg in:x --arg out:f32:1`

// A limit on the size of files stands for a full disk, and a folder below a file for one that is missing or read-only.
func TestBadFoldersAndFullDisks(t *testing.T) {
	t.Parallel()
	u, app := newUser(t), example(t, "saxpy")
	const full, nowhere, source = "ulimit -f 0; ", "/dev/null/folder", "testdata/module.cl"
	compile := fmt.Sprintf("wavetank cc %q -o out.co -- -nogpulib -DSTEP=1", inModule("test", source))

	u.sees(saxpyIsRight, `HOME=`+nowhere+` wavetank run "$1"`, app)
	u.sees(saxpyIsRight, `unset HOME; wavetank run "$1"`, app)
	u.sees("argument 4: 2.5", `export HOME=`+nowhere+` TMPDIR=`+nowhere+`; `+launchSaxpy, app)
	u.sees("1 kernel", "HOME="+nowhere+" "+compile+" && wavetank info out.co")
	u.isTold("set TMPDIR", `TMPDIR=`+nowhere+` wavetank run "$1"`, app)
	u.isTold("set TMPDIR", "TMPDIR="+nowhere+" "+compile)
	u.isTold("set TMPDIR", full+`wavetank run "$1"`, app)
	u.isTold("set TMPDIR", full+"WAVETANK_CACHE=off "+compile)
	u.isTold("cannot write y.bin: file too large", `echo old >y.bin; `+launchSaxpy+` >/dev/null; `+
		full+`wavetank launch "$1" --arg 0 --arg 0 --arg null --arg out:f32:1:y.bin`, app)
	u.sees("old\n", "cat y.bin; ls -A . tmp | grep wavetank- && exit 1; :")

	for _, command := range []string{
		"version", "--help", "info", "isa", "options", "gemm -m 8 -n 8 -k 8 -i 1", "conv -n 1 -H 4 -W 4",
	} {
		u.isTold("cannot write the output: no space left", "wavetank "+command+" >/dev/full")
	}
}

func TestAFindingSurvivesAFullDisk(t *testing.T) {
	t.Parallel()
	// HIP's own files need room at its start, and the record none until its end.
	const fill = `#include <signal.h>
		#include <sys/resource.h>
		__attribute__((constructor)) static void start(void) { signal(SIGXFSZ, SIG_IGN); }
		int hipFree(void *p) { return setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0}); }`
	newUser(t).isTold("the disk may be full", `echo "$2" | cc -xc - -shared -fPIC -o fill.so &&
		wavetank check sh -c 'LD_PRELOAD=./fill.so:$LD_PRELOAD exec "$0"' "$1"`, example(t, "overrun"), fill)
}

func TestAClosedPipeLosesNoReport(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	// The command starts once the pipe's reader has gone.
	cutOff := func(command string) string {
		return fmt.Sprintf(`rm -f gone
			{ until [ -e gone ]; do sleep 0.01; done; %s; echo status $? >status; } | { exec <&-; touch gone; }
			cat status`, command)
	}
	u.sees("status 66\n1\n", cutOff(`wavetank check --report r.json "$1" 2>&1 >/dev/null`)+
		"; grep -c '\"out-of-bounds\"' r.json; ls -A tmp | grep . && exit 1; :", example(t, "overrun"))
	u.sees("status 125\n1\n", cutOff("wavetank suite examples/gemm.yaml --tier quick --junit r.xml")+
		"; grep -c '</testsuites>' r.xml")
	u.sees("status 141", cutOff("wavetank isa"))
}

func TestEightCopiesAtOnce(t *testing.T) {
	t.Parallel()
	const eight = `for i in 1 2 3 4 5 6 7 8; do
		wavetank cc "$2" -o out.co -- -nogpulib -DSTEP=1 && wavetank info out.co >/dev/null &&
			wavetank run --stats stats.json "$1" &
	done | grep -c "$3"
	python3 -m json.tool stats.json >/dev/null && ls -A tmp .cache/wavetank/compile | grep -c '[0-9]'`
	newUser(t).sees("8\n1\n", eight, example(t, "saxpy"), inModule("test", "testdata", "module.cl"), saxpyIsRight)
}

// Reading any of these whole would take hours, and far more than the 3 GB that the command may have.
func TestInputPastALimitIsRefusedQuickly(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.sees("", `cp "$1" code.co && cp "$1" large.co && printf __CLANG_OFFLOAD_BUNDLE__ >bundle && mkdir models &&
		truncate -s 2000M large.co && truncate -s 1T code.co bundle huge huge.hip models/gemm_metadata.tn.model`,
		compileModule(t, "gfx90a", 5, 1))
	for _, c := range []struct{ command, want string }{
		{"wavetank info code.co", "past the limit of 2147483648"},
		{"wavetank launch large.co", "more than a quarter of the memory at hand"},
		{"wavetank disasm bundle", "past the limit of 16 MiB"},
		{"wavetank run huge.hip", "larger than the limit of 256 MiB"},
		{"wavetank cc examples/saxpy.hip -o out -- @huge", "larger than the limit of 1 MiB"},
		{"wavetank options --table huge", "larger than the limit of 4 MiB"},
		{"wavetank suite huge", "longer than 1048576 bytes"},
		{"yes 'Tests: [{M: 1}]' | wavetank suite /dev/stdin", "past the limit of 2 MiB"},
		{"echo 'Tests: [{M: 1..9999, N: 1..9999}]' | wavetank suite /dev/stdin", "the limit for all is 1000000"},
		{"yes '' | wavetank check --suppressions /dev/stdin true", "past the limit of 100000 lines"},
		{"yes '' | wavetank rank train -o out /dev/stdin", "past the limit of 200000 lines"},
		{"wavetank conv --from /dev/zero", "longer than 1048576 bytes"},
		{
			`wavetank launch "$1" --arg 1 --arg 1 --arg in:huge --arg null`,
			"more than a quarter of the memory at hand",
		},
		{`mkfifo pipe && wavetank launch "$1" --arg 1 --arg 1 --arg in:pipe --arg null`, "not a regular file"},
	} {
		u.isTold(c.want, "ulimit -v 3000000; "+c.command, example(t, "saxpy"))
	}
	u.sees("not a file of up to 16 MiB", "ulimit -v 3000000; wavetank gemm --models models -m 8 -n 8 -k 8 2>&1")
}
