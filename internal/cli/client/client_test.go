package client

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/internal/cli/deviceflags"
	"github.com/wavetank/wavetank/internal/run/exit"
	"github.com/wavetank/wavetank/internal/run/message/messagetest"
	"github.com/wavetank/wavetank/internal/testenv"
)

// sizeJob is a line of a client that has two flags.
type sizeJob struct{ m, n int }

func (j *sizeJob) AddFlags(flags *pflag.FlagSet) {
	flags.IntVarP(&j.m, "sizem", "m", 1, "")
	flags.IntVarP(&j.n, "sizen", "n", 1, "")
}

func (*sizeJob) Tidy(_ *pflag.FlagSet, args []string) []string { return args }

// do runs a command line. A job with an m of 13 fails.
func do(t *testing.T, args ...string) (done []sizeJob, status int, says string) {
	t.Helper()
	cmd := new(cobra.Command)
	bench := Program{Name: "my-bench", Start: regexp.MustCompile(`^-`)}
	request := NewRequest(cmd, bench, func() *sizeJob { return new(sizeJob) })
	run := func(j *sizeJob) error {
		done = append(done, *j)
		if j.m == 13 {
			return exit.Differs(errors.New("unlucky"))
		}
		return nil
	}
	says = messagetest.Capture(t, func() {
		err := request.OnDevice(args, deviceflags.Add(cmd), func(*wavetank.Device) error { return request.Each(run) })
		if err != nil {
			status = exit.Report(err).Status
		}
	})
	return done, status, says
}

func TestALineMayBePasted(t *testing.T) {
	for _, args := range [][]string{
		{"-m", "8", "-n", "4"},
		{"[rank0]:", "./my-bench", "-m", "8", "-n", "4"},
		{"-n", "4", "12:00 my-bench -m 8 | tee log"},
		{"–m", "8", "—sizen", "“4”"},
	} {
		if done, status, says := do(t, args...); !slices.Equal(done, []sizeJob{{8, 4}}) || status != 0 {
			t.Errorf("%q gives %v, status %d and %q", args, done, status, says)
		}
	}
}

func TestEachLineOfALogIsTried(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, test := range []struct {
		log    string
		done   []sizeJob
		status int
		says   string
	}{
		{"my-bench -m 2 -n 3\nmy-bench -m 5", []sizeJob{{2, 7}, {5, 7}}, 0, ""},
		{"my-bench --fast\nmy-bench -m 5", []sizeJob{{5, 7}}, 125, "log:1: unknown flag: --fast"},
		{"my-bench --fast\nmy-bench -m 13\nmy-bench -m 5", []sizeJob{{13, 7}, {5, 7}}, 1, "log:2: unlucky"},
		{"other text", nil, 125, "log has no line of my-bench"},
	} {
		testenv.Check(t, os.WriteFile("log", []byte(test.log), 0o666))
		done, status, says := do(t, "--from", "log", "-n", "7") // our own flags win over a line's
		if !slices.Equal(done, test.done) || status != test.status || !strings.Contains(says, test.says) {
			t.Errorf("%q gives %v, status %d and %q", test.log, done, status, says)
		}
	}
}
