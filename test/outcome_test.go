package test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
	"github.com/wavetank/wavetank/internal/testenv"
)

// A scenario is a shell script in which $APP is testdata/steps.hip, and `await COMMAND` repeats a test until it holds.
type scenario struct {
	script string
	status int
	said   string // a pattern for the standard error
}

func (s scenario) play(t *testing.T) user {
	t.Helper()
	const prelude = `export APP="$1"; await() { until "$@" 2>/dev/null; do sleep 0.05; done; }; `
	u := newUser(t)
	o := u.types(prelude+s.script+"; exit $?", gfx90a.compile(t, "testdata/steps.hip", "-O2", "-g"))
	if o.state.ExitCode() != s.status || !regexp.MustCompile("(?s)"+s.said).MatchString(o.stderr) {
		t.Fatalf("want status %d and %#q: %v", s.status, s.said, o)
	}
	return u
}

func playAll(t *testing.T, scenarios map[string]scenario) {
	t.Helper()
	t.Parallel()
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s.play(t)
		})
	}
}

func readJSON[T any](u user, name string) (value T) {
	u.t.Helper()
	testenv.Check(u.t, json.Unmarshal(readFile(u.t, filepath.Join(u.home, name)), &value))
	return value
}

func TestACheckOrProfileOfNoKernelFails(t *testing.T) {
	const unused, opened = "no kernel ran.*clears the environment.*--allow-no-kernels", "no kernel ran.*opened the GPU"
	playAll(t, map[string]scenario{
		"no GPU":         {`wavetank check true`, 125, unused},
		"cleared":        {`wavetank check env -i "$APP" clean`, 125, unused},
		"partly cleared": {`wavetank check env -u WAVETANK_CHECK "$APP" overrun`, 125, "was not checked"},
		"one of two": {
			`wavetank check sh -c '"$APP" clean; env -u WAVETANK_CHECK "$APP" overrun'`, 125, "was not checked",
		},
		"only opened":   {`wavetank check "$APP" open`, 125, opened},
		"only HIP's":    {`wavetank check "$APP" memset`, 125, opened},
		"HIP's matches": {`wavetank check --kernel fillBuffer "$APP" memset clean`, 125, "no kernel that ran matches"},
		"profile":       {`wavetank profile "$APP" memset`, 125, opened},
		"several GPUs":  {`wavetank check --gpu gfx90a,gfx942 true`, 125, "gfx90a .*failed.*gfx942 .*failed"},
		"variable":      {`WAVETANK_CHECK=all wavetank run true`, 125, unused},
		"inner check":   {`wavetank check sh -c '"$APP" clean; wavetank check true'`, 125, unused},
		"report":        {`wavetank check --report r.json true; grep '"incomplete": true' r.json`, 0, unused},

		"own status": {`wavetank check sh -c 'exit 77'`, 77, unused},
		"leak":       {`wavetank check --leaks "$APP" open`, 66, "found 1 leak"},
		"flag":       {`wavetank check --allow-no-kernels true && wavetank profile --allow-no-kernels true`, 0, ""},
		"allowed":    {`WAVETANK_ALLOW_NO_KERNELS=1 wavetank check --gpu all true`, 0, ""},
		"inner run":  {`wavetank check sh -c 'wavetank run true && wavetank run "$APP" clean'`, 0, "found nothing"},
		"plain run":  {`wavetank run true && wavetank run --stats s.json "$APP" open`, 0, "^$"},
	})
}

func TestBackgroundProcessesCount(t *testing.T) {
	const (
		opens  = `sh -c '"$APP" clean ready pause >log 2>&1 & echo $! >pid; until [ -e ready ]; do sleep 0.05; done'`
		daemon = `sh -c '"$APP" clean; sleep 1000 >log 2>&1 & echo $! >pid'`
		tidy   = `; status=$?; kill -KILL $(cat pid) 2>/dev/null; (exit $status)`
		found  = "found 1 out-of-bounds"
	)
	stopped := func(signal string) string {
		return `env --default-signal wavetank run --stats s.json ` + opens + ` 2>err & await grep -q waiting err
			kill -` + signal + ` $!; wait $!; status=$?; grep '"dispatches": 1' s.json && (exit $status)` + tidy
	}
	playAll(t, map[string]scenario{
		"last line":    {`wavetank check sh -c '"$APP" overrun &'`, 66, found},
		"own session":  {`wavetank check setsid -f "$APP" clean sleep overrun`, 66, "waiting for .*" + found},
		"slow to open": {`wavetank check sh -c '"$APP" sleep overrun &'`, 66, found},
		"one by one":   {`wavetank check sh -c '{ "$APP" clean sleep; "$APP" overrun; } &'`, 66, found},
		"starts late":  {`wavetank check --wait 2m sh -c '{ sleep 4; "$APP" overrun; } &'`, 66, found},
		"fault":        {`wavetank run sh -c 'ulimit -c 0; "$APP" trap &'`, 66, "memory fault"},
		"statistics":   {`wavetank run --stats s.json sh -c '"$APP" many &' && grep '"dispatches": 100' s.json`, 0, ""},
		"never ends":   {`wavetank run --wait 0 ` + opens + tidy, 125, `steps.* \(process \d+\) is still using the GPU`},
		"daemon":       {`wavetank check ` + daemon + tidy, 0, `not waiting for .*\(process \d+\).*found nothing`},
		"Ctrl-C":       {stopped("INT"), 130, ""},
		"TERM":         {stopped("TERM"), 143, ""},
		"no folder":    {`wavetank check env WAVETANK_RECORDS=/gone "$APP" overrun`, 125, "cannot report"},
		"inner check":  {`wavetank run sh -c 'WAVETANK_CHECK=all "$APP" overrun'`, 66, found},
	})
}

func TestAKernelThatIsCutShortIsNoCleanCheck(t *testing.T) {
	const cut = "ended during a kernel.*the check is incomplete"
	playAll(t, map[string]scenario{
		"killed":             {`wavetank check sh -c '"$APP" many spin kill; exit 0'`, 125, cut},
		"_exit":              {`wavetank check "$APP" clean spin _exit`, 125, cut},
		"exit":               {`wavetank check --wait 0 "$APP" spin`, 125, cut},
		"slow after exit":    {`wavetank check "$APP" spin release_later`, 66, "found 1 out-of-bounds"},
		"leaks unseen":       {`wavetank check --leaks "$APP" clean _exit`, 125, "not checked for leaks"},
		"_exit when idle":    {`wavetank check "$APP" many _exit`, 0, "wavetank: found nothing\n$"},
		"found, then killed": {`wavetank check sh -c '"$APP" many overrun kill; exit 0'`, 66, "found 1 out-of-bounds"},
	})
}

type statistics struct {
	Incomplete bool
	Kernels    []struct {
		Name             string
		Dispatches       int
		WaveInstructions int `json:"wave_instructions"`
	}
}

// String names the kernels that did any work, the busiest first.
func (s statistics) String() string {
	parts := []string{fmt.Sprint("incomplete: ", s.Incomplete)}
	for _, k := range s.Kernels {
		if k.WaveInstructions > 0 {
			parts = append(parts, fmt.Sprintf("%d of %.4s", k.Dispatches, k.Name))
		}
	}
	return strings.Join(parts, ", ")
}

func TestStatisticsOfAProcessThatIsCutShort(t *testing.T) {
	t.Parallel()
	const run, short = `wavetank run --stats s.json "$APP" `, "incomplete: true, 2 of fill"
	const hung = `clean clean spin pause & await grep -q '"name": "spin' s.json; `
	const both = "incomplete: true, 1 of spin, 2 of fill"
	for name, test := range map[string]struct {
		scenario
		want string
	}{
		"exit":           {scenario{run + "clean clean", 0, "^$"}, "incomplete: false, 2 of fill"},
		"_exit":          {scenario{run + "clean clean _exit", 0, "statistics are incomplete"}, short},
		"crash":          {scenario{run + "clean clean abort", 134, ""}, short},
		"killed":         {scenario{run + "clean clean kill", 137, ""}, short},
		"timeout":        {scenario{"timeout 4m " + run + hung + "kill -ALRM $!; wait $!", 124, ""}, both},
		"command killed": {scenario{run + hung + "kill -KILL $!; wait $!", 137, ""}, both},
		"idle": {
			scenario{run + `many pause & await grep -q '"dispatches": 100' s.json; kill $!; wait $!`, 143, ""},
			"incomplete: true, 100 of fill",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := readJSON[statistics](test.play(t), "s.json"); got.String() != test.want {
				t.Errorf("got %v, want %s", got, test.want)
			}
		})
	}
}

func TestProfileOfAKernelThatHangs(t *testing.T) {
	t.Parallel()
	const script = `wavetank profile "$APP" spin pause & await zgrep -q s_cbranch wavetank.pprof; kill $!; wait $!`
	u := scenario{script, 143, `spin.*instructions +[1-9].*the profile is incomplete`}.play(t)
	p, err := profile.Parse(bytes.NewReader(readFile(t, filepath.Join(u.home, "wavetank.pprof"))))
	testenv.Check(t, err)
	if len(p.Sample) == 0 || len(p.Comments) != 1 {
		t.Errorf("got %v", p)
	}
	u.sees("", `grep '"name":"spin.*"incomplete": true' wavetank.trace.json`)
}

func TestLaunchKeepsItsReportsAtASignal(t *testing.T) {
	const launch = `echo 'kernel void k(volatile global int *p) { p[1] = 1; while (!p[0]); }' >k.cl
		wavetank cc k.cl -o k.co -- -nogpulib; wavetank launch k.co --arg out:i32:1 `
	stopped := func(flags, sign, signal string) string {
		return fmt.Sprintf(`%s %s r.json 2>err & await grep -q '%s' r.json; kill -%s $!; wait $!
			status=$?; grep ^wavetank err >&2
			grep '"incomplete": true' r.json && (exit $status)`, launch, flags, sign, signal)
	}
	playAll(t, map[string]scenario{
		"statistics": {stopped("--stats", `"wave_instructions": [1-9]`, "TERM"), 143, ""},
		"findings":   {stopped("--check --report", "out-of-bounds", "TERM"), 143, "so far found 1 out-of-bounds"},
		"killed":     {stopped("--check --report", "out-of-bounds", "KILL"), 137, ""},
		"timed out":  {launch + `--timeout 50ms --stats r.json; grep '"incomplete": true' r.json`, 0, ""},
	})
}

func TestLaunchChecksAsAsked(t *testing.T) {
	const launch = `echo 'kernel void k(global int *p) { p[1] = 1; }' >k.cl
		wavetank cc k.cl -o k.co -- -nogpulib; wavetank launch k.co `
	playAll(t, map[string]scenario{
		"stray pattern": {"export WAVETANK_KERNEL=other; " + launch + "--arg out:i32:1 --check", 66, "out-of-bounds"},
		"idle report":   {launch + "--arg out:i32:1 --report r.json", 125, "add --check"},
		"no leak":       {launch + "--arg out:i32:2 --check=leak", 0, "found nothing"},
	})
}

func TestEachRunSaysWhatWasSuppressed(t *testing.T) {
	const known = `printf 'out-of-bounds:"fill"\nrace:gone\n' >known; `
	const said = `known:1: out-of-bounds:"fill" hid 1 finding\n.*known:2: race:gone hid 0 findings\n` +
		`wavetank: found nothing apart from 1 that suppressions hid`
	// A suppressed access still has the rest of its page to land in.
	const launch = `echo 'kernel void fill(global int *p) { p[1] = 1; }' >k.cl
		wavetank launch k.cl --arg out:i32:1 --check --suppressions known --report r.json -- -nogpulib`
	const reported = ` && grep '"hidden": 1' r.json && grep '"hidden": 0' r.json`
	const check = known + "wavetank check --suppressions known "
	playAll(t, map[string]scenario{
		"two processes": {check + `--report r.json sh -c '"$APP" overrun; "$APP" overrun'` + reported, 0, said},
		"_exit":         {check + `"$APP" many overrun _exit`, 0, said},
		"SARIF":         {check + `--report r.sarif "$APP" overrun && grep 'hid 1 finding' r.sarif`, 0, said},
		"launch":        {known + launch + reported, 0, said},
		"folder above":  {`echo 'all:test*' >known; wavetank check --suppressions known "$APP" overrun`, 66, "hid 0"},
		"pipe":          {`echo all:fill | wavetank check --suppressions /dev/stdin "$APP" overrun`, 125, "name a file"},
	})
}
