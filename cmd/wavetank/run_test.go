package main

import (
	"path/filepath"
	"testing"

	"github.com/wavetank/wavetank/internal/run/hsalib"
	"github.com/wavetank/wavetank/internal/testenv"
)

func TestRunKeepsTheProgramsFilesAndEnding(t *testing.T) {
	checkAll(t, []script{
		{"echo in | wavetank run cat", exited(0), "in\n", ""},
		{`wavetank run printf '[%s]' --gpu 'a b' '' -- -h`, exited(0), "[--gpu][a b][][--][-h]", ""},
		{`wavetank run -- sh -c 'echo $0; echo err >&2; exit 3'`, exited(3), "sh\n", "err\n"},
		{`wavetank run sh -c 'echo third >&3' 3>&1`, exited(0), "third\n", ""},
		{`exec wavetank run sh -c 'ulimit -c 0; kill -ABRT $$'`, "signal: aborted", "", ""},
		{`exec wavetank run sh -c 'ulimit -c 0; kill -SEGV $$'`, "signal: segmentation fault", "", ""},
		{`exec wavetank run sh -c 'kill -KILL $$'`, "signal: killed", "", ""},
		{"wavetank run yes | head -1", exited(0), "y\n", ""},
		{"ulimit -Sn 500; wavetank run sh -c 'ulimit -Sn'", exited(0), "500\n", ""},
		{`wavetank run act fine; wavetank run false; ls -A "$TMPDIR"`, exited(0), "", ""},
	})
}

func TestOrphansAreReaped(t *testing.T) {
	const orphan = `(true & echo $! >pid); while kill -0 $(cat pid) 2>/dev/null; do sleep 0.01; done; exit 3`
	script{"wavetank run sh -c '" + orphan + "'", exited(3), "", ""}.check(t)
}

func TestTheCallersOwnChildrenAreNotWaitedFor(t *testing.T) {
	const outlives = `{ while kill -0 $$; do sleep 0.1; done; } >/dev/null 2>&1 & `
	script{outlives + "exec wavetank run --wait 1h true", exited(0), "", ""}.check(t)
}

func TestRunExplainsWhyAProgramCannotStart(t *testing.T) {
	checkAll(t, []script{
		{"wavetank run ./app", exited(127), "", `cannot run "./app": no such file`},
		{"touch app; chmod +x app; wavetank run app", exited(127), "", "write ./app"},
		{"touch app; wavetank run ./app", exited(126), "", "no permission to execute it"},
		{"wavetank run /", exited(126), "", "is a directory"},
		{"echo text > app; chmod +x app; wavetank run ./app", exited(126), "", "neither a program"},
		{"echo '#!/no/shell' > app; chmod +x app; wavetank run ./app", exited(126), "", "its interpreter"},
		{"TMPDIR=/no/folder wavetank run true", exited(125), "", "set TMPDIR"},
		{`mkdir -p bin lib/wavetank; cp "$(command -v wavetank)" bin; bin/wavetank run true`,
			exited(125), "", "libhsa-runtime64.so.1 is not in"},
		{`wavetank run --gpu gfx90a "$APP"`,
			exited(125), "", "holds code for gfx1100, gfx942, but none for gfx90a: choose --gpu gfx942"},
	}, "APP="+programFor(t, "gfx942,gfx1100"))
}

func TestRunOnSeveralGPUs(t *testing.T) {
	const outcomes = ` 2>&1 | awk '/^gfx/ { $2 = $3 = ""; $0 = $0; $1 = $1; print }'`
	const failsOnRadeon = ` sh -c 'case $WAVETANK_GPU in gfx1*) exit 3; esac'`
	checkAll(t, []script{
		{"wavetank run --gpu 'gfx942, RX7900XTX,mi300x' printenv WAVETANK_GPU", exited(0), "gfx942\ngfx1100\n", "Outcome"},
		{"WAVETANK_GPU=gfx1201,gfx90a wavetank run printenv WAVETANK_GPU", exited(0), "gfx1201\ngfx90a\n", "Outcome"},
		{"wavetank run --gpu gfx1100,gfx942" + failsOnRadeon, exited(3), "", "Outcome"},
		{"wavetank run --gpu gfx1100,gfx942" + failsOnRadeon + outcomes,
			exited(0), "gfx1100 failed: exit status 3\ngfx942 passed\n", ""},
		{`wavetank run --gpu all "$APP"` + outcomes + " | grep -v skipped | cut -d' ' -f1",
			exited(0), "gfx942\ngfx1100\n", ""},
		{`wavetank run --gpu gfx90a,gfx942 "$APP"`, exited(125), "", "but none for gfx90a"},
		{"wavetank run --gpu gfx942,gfx1100 --stats s.json true; ls s.*",
			exited(0), "s.gfx1100.json\ns.gfx942.json\n", "Outcome"},
		{"touch f; ln -s f s; wavetank run --gpu gfx942,gfx1100 --stats s true; ls s.*", exited(0),
			"s.gfx1100\ns.gfx942\n", "Outcome"},
		{"wavetank check --gpu gfx942,gfx1100 --report r.sarif.json true; grep -l 2.1.0 r.*", exited(0),
			"r.gfx1100.sarif.json\nr.gfx942.sarif.json\n", "Outcome"},
		{"echo in >f; wavetank run --gpu gfx942,gfx1100 cat <f", exited(0), "in\nin\n", "Outcome"},
		{"(sleep 0.2; seq 9) | wavetank run --gpu gfx942,gfx1100 sh -c 'read x; echo $x'",
			exited(125), "1\n", "has used up the pipe"},
		{"sleep 0.1 | wavetank run --gpu gfx942,gfx1100 sleep 0.2", exited(0), "", "passed"},
		{"echo in | wavetank run --gpu gfx942,gfx1100 cat", exited(125), "in\n", "has used up the pipe"},
		{"yes | wavetank run --gpu gfx942,gfx1100 true", exited(0), "", "Outcome"},
		{"wavetank run --gpu gfx942,gfx9 echo ran", exited(125), "", `unknown GPU "gfx9"`},
		{"wavetank profile --gpu all echo ran", exited(125), "", `unknown GPU "all"`},
		{`exec wavetank run --gpu all sh -c 'trap "exit 0" TERM; echo ran; kill $PPID; while sleep 0.1; do :; done'`,
			"signal: terminated", "ran\n", "Outcome"},
	}, "APP="+programFor(t, "gfx942,gfx1100"))
}

func TestRunPassesSettingsAsVariables(t *testing.T) {
	const show = " env | grep -E '^WAVETANK_(GPU|CUS|MEMORY|THREADS|ENGINE)=.' | sort | xargs"
	checkAll(t, []script{
		{"wavetank run" + show, exited(0), "\n", ""},
		{"wavetank run --gpu=MI300X --cus 2 --memory 1.5g --threads 3 --engine AVX-512" + show, exited(0),
			"WAVETANK_CUS=2 WAVETANK_ENGINE=avx512 WAVETANK_GPU=gfx942 WAVETANK_MEMORY=1536 MiB WAVETANK_THREADS=3\n", ""},
		{"WAVETANK_CUS=bad WAVETANK_THREADS=4 WAVETANK_ENGINE=interp wavetank run --cus 2 --engine auto" + show, exited(0),
			"WAVETANK_CUS=2 WAVETANK_THREADS=4\n", ""},
	})
}

// HIP 6.3 finds AMD's library through an RPATH, which LD_LIBRARY_PATH cannot beat.
func TestOurLibraryWins(t *testing.T) {
	dir := t.TempDir()
	mockLibrary(t, dir, 7)
	app := filepath.Join(dir, "my app")
	testenv.Run(t, []byte("int hsa_init(void); int main(void) { return hsa_init(); }"), "cc", "-xc", "-", "-xnone",
		filepath.Join(dir, hsalib.Front), "-Wl,--disable-new-dtags,-rpath,$ORIGIN", "-o", app)
	checkAll(t, []script{
		{`"$APP"`, exited(7), "", ""},
		{`wavetank run "$APP"`, exited(ourLibrarysResult), "", ""},
		{`mkdir tmp; TMPDIR=tmp wavetank run sh -c 'cd / && sh -c "\"\$APP\""'`, exited(ourLibrarysResult), "", ""},
		{`LD_PRELOAD="$RIVAL" wavetank run "$APP"`, exited(ourLibrarysResult), "", ""},
		{`wavetank run wavetank run "$APP"`, exited(ourLibrarysResult), "", ""},
		{`mkdir 'my tmp'; TMPDIR='my tmp' wavetank run "$APP"`, exited(ourLibrarysResult), "", ""},
		{`LD_PRELOAD=libm.so.6 wavetank run sh -c 'echo ${LD_PRELOAD%%:*}'`, exited(0), "libm.so.6\n", ""},
	}, "APP="+app, "RIVAL="+filepath.Join(dir, hsalib.Front))
}

func TestAFailureBelowIsNeverSuccess(t *testing.T) {
	checkAll(t, []script{
		{"wavetank run act fine", exited(0), "", ""},
		{"wavetank run act fault", exited(66), "", "): summary of the fault\n"},
		{"wavetank run act setup", exited(125), "", "summary of the setup"},
		{"wavetank run sh -c 'act fine & act fault 2>/dev/null & act fine; wait'", exited(66), "", "summary of the fault"},
		{"wavetank run sh -c 'act fault; exit 8'", exited(8), "", "summary of the fault"},
		{"wavetank run sh -c 'wavetank run act fault 2>/dev/null; echo $?; wavetank run act fine; echo $?'",
			exited(66), "66\n0\n", "summary of the fault"},
		{"wavetank run sh -c 'for i in $(seq 23); do act fault; done'", exited(66), "", "and in 3 more processes"},
		{`wavetank run sh -c 'echo { > "$WAVETANK_RECORDS/1.json"'`, exited(125), "", "record 1.json is damaged"},
		{`wavetank run sh -c 'act fault; rm -r "$WAVETANK_RECORDS"'`, exited(125), "", "cannot tell how all kernels fared"},
	})
}

func TestRunWritesOneReport(t *testing.T) {
	const dispatches = "grep -m1 -o 'dispatches.*'"
	checkAll(t, []script{
		{"wavetank run --stats 'my stats' sh -c 'cd /; act fine; act fine; exit 1'; " + dispatches + " 'my stats'; ls -A",
			exited(0),
			"dispatches\": 2,\nmy stats\n", ""},
		{"WAVETANK_STATS=stats wavetank run true; " + dispatches + " stats", exited(0), "dispatches\": 0,\n", ""},
		{"{ wavetank run --stats /dev/stderr echo first; echo last; } > log 2>&1; grep -v '^ ' log | xargs",
			exited(0), "first { } last\n", ""},
		{"WAVETANK_STATS=/dev/stdout wavetank run wavetank run act fine | grep -c version", exited(0), "1\n", ""},
		{"wavetank run --stats no/stats echo ran", exited(125), "", "cannot write no/stats"},
		{"mkdir out; wavetank run --stats out/stats rmdir out", exited(125), "", "cannot write out/stats"},
	})
}
