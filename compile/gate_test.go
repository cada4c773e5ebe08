package compile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wavetank/wavetank/internal/testenv"
)

// A mock is a script in place of clang. It takes the option -good, refuses -bad, and ends in silence on others.
type mock struct {
	Config
	log string
}

func newMock(t *testing.T, version string) mock {
	t.Helper()
	dir := t.TempDir()
	return mock{Config{Cache: filepath.Join(dir, "cache"), Compiler: writeFile(t, filepath.Join(dir, "clang"), `#!/bin/sh
case "$*" in
--version) echo '`+version+`'; exit ;;
*-print-prog-name*) echo /bin/sh; exit ;;
esac
echo "$*" >> "$0.log"
case "$*" in
*"-mllvm -bad") echo "clang: Unknown command line argument '-bad'." >&2; exit 1 ;;
*"-mllvm -slow") exec sleep 60 ;;
*"-mllvm -good") while [ "$1" != -o ]; do shift; done; printf '\177ELF' > "$2" ;;
esac
`)}, filepath.Join(dir, "clang.log")}
}

func (m mock) with(options string) Config {
	m.Options = strings.Fields(options)
	return m.Config
}

func (m mock) mustHaveCompiled(t *testing.T, times int) {
	t.Helper()
	if log, _ := os.ReadFile(m.log); strings.Count(string(log), "\n") != times {
		t.Errorf("want %d compilations, got:\n%s", times, log)
	}
}

var saxpy = Source{Name: "a.hip", Text: []byte("__global__ void __launch_bounds__(64) saxpy(float *x) {}")}

func TestEveryEntryPointChecksBeforeAnyWork(t *testing.T) {
	asking := saxpy
	asking.VGPRForm = true
	for name, enter := range map[string]func(Config, Source) error{
		"Build":        func(c Config, s Source) error { _, err := Build(t.Context(), c, s); return err },
		"BuildProgram": func(c Config, s Source) error { _, err := BuildProgram(t.Context(), c, s); return err },
		"Check":        func(c Config, s Source) error { return Check(t.Context(), c, s) },
	} {
		t.Run(name, func(t *testing.T) {
			m := newMock(t, "clang version 19.1.0")
			for _, err := range []error{enter(m.with("-mllvm "+vgprForm), saxpy), enter(m.Config, asking)} {
				e := mustRefuse(t, err, NotAccepted)
				if e.Kernel != "saxpy" || e.Option != vgprForm || e.Compiler.LLVM != 19 {
					t.Errorf("got %+v", *e)
				}
				mustSay(t, err, "saxpy", vgprForm, m.Compiler, "19.1.0", "Unknown command line argument")
			}
			m.mustHaveCompiled(t, 0)
		})
	}
}

func TestPlainOptionsNeedNoCompiler(t *testing.T) {
	c := Config{Compiler: "/absent/clang", Options: []string{"-O2", "-Wl,-z,now"}}
	testenv.Check(t, Check(t.Context(), c, saxpy))
	c.Options = []string{"-mllvm", "-x"}
	if err := Check(t.Context(), c, saxpy); !errors.Is(err, ErrNoCompiler) {
		t.Errorf("got %v", err)
	}
}

func TestUnknownAnswersAreMeasuredOnce(t *testing.T) {
	m := newMock(t, "clang version 99.0.0")
	m.NoMeasure = true
	for _, option := range []string{"-good", vgprForm} {
		err := Check(t.Context(), m.with("-mllvm "+option))
		mustSay(t, mustRefuse(t, err, Unmeasured), "wavetank options measure --compiler "+m.Compiler+" -- -mllvm "+option)
	}
	m.mustHaveCompiled(t, 0)

	for _, noMeasure := range []bool{false, true} {
		m.NoMeasure = noMeasure
		testenv.Check(t, Check(t.Context(), m.with("-mllvm -good")))
		refusal := mustRefuse(t, Check(t.Context(), m.with("-mllvm -bad")), NotAccepted)
		mustSay(t, refusal, "Unknown command line argument '-bad'")
		m.mustHaveCompiled(t, 2)
	}

	testenv.Check(t, os.Chtimes(m.Compiler, time.Time{}, time.Now().Add(time.Hour))) // an upgrade
	_ = mustRefuse(t, Check(t.Context(), m.with("-mllvm -good")), Unmeasured)
}

func TestAForksOwnAnswerOutranksItsColumn(t *testing.T) {
	m := newMock(t, "AMD clang version 19.0.0git")
	c := m.with("-mllvm " + vgprForm)
	refusal := mustRefuse(t, Check(t.Context(), c), NotAccepted)
	openCache(m.Cache).remember(refusal.Compiler, Answer{Option: vgprForm, Accepted: true})
	testenv.Check(t, Check(t.Context(), c))
}

func TestAnUnclearAnswerIsNotRecorded(t *testing.T) {
	m := newMock(t, "clang version 99.0.0")
	_ = mustRefuse(t, Check(t.Context(), m.with("-mllvm -help")), Unclear)
	answers, err := Measure(t.Context(), m.with("-mllvm -good -mllvm -help"))
	_ = mustRefuse(t, err, Unclear)
	if entries := filesIn(m.Cache, "*"); len(answers) > 0 || len(entries) > 0 {
		t.Errorf("recorded %v and %v", answers, entries)
	}
}

func TestCancellationEndsTheCompiler(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	start := time.Now()
	err := Check(ctx, newMock(t, "clang version 99.0.0").with("-mllvm -slow"))
	if !errors.Is(err, context.DeadlineExceeded) || time.Since(start) > 30*time.Second {
		t.Errorf("got %v after %v", err, time.Since(start))
	}
}

func TestMeasure(t *testing.T) {
	got, err := Measure(t.Context(), newMock(t, "clang version 99.0.0").with("-mllvm -good -mllvm -bad -mllvm -good"))
	testenv.Check(t, err)
	want := []Answer{
		{"-bad", 99, false, "clang: Unknown command line argument '-bad'.", "clang version 99.0.0"},
		{"-good", 99, true, "", "clang version 99.0.0"},
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %+v", got)
	}
}
