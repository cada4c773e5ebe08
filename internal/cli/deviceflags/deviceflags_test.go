package deviceflags

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/testenv"
)

func TestAFlagWinsOverItsVariable(t *testing.T) {
	t.Setenv("WAVETANK_CUS", "bad")
	t.Setenv("WAVETANK_THREADS", "3")
	cmd := new(cobra.Command)
	flags := Add(cmd, "cus", "threads")
	testenv.Check(t, cmd.ParseFlags([]string{"--cus", "2"}))
	if s, err := flags.Settings(); s.CUs != 2 || s.Threads != 3 || err != nil {
		t.Errorf("got %d CUs, %d threads and %v", s.CUs, s.Threads, err)
	}
}

func TestAListOfGPUsIsOnlyForCommandsThatAllowIt(t *testing.T) {
	t.Setenv("WAVETANK_GPU", "gfx942,gfx1100")
	flags := Add(new(cobra.Command), "gpu")
	list := testenv.Must(flags.TakeGPUList())
	if _, err := flags.Settings(); list.GPUs != nil || err == nil {
		t.Errorf("without leave, got %v and %v", list, err)
	}
	flags.AllowGPUList()
	list = testenv.Must(flags.TakeGPUList())
	if s, err := flags.Settings(); len(list.GPUs) != 2 || s.GPU != nil || err != nil {
		t.Errorf("with leave, got %v, %v and %v", list, s.GPU, err)
	}
}

func TestAFlagOfTheChecksNeedsThem(t *testing.T) {
	for line, want := range map[string]string{
		"--check --report r": "<nil>",
		"--report r":         "--report does nothing unless the kernels are checked: add --check",
	} {
		cmd := new(cobra.Command)
		flags := AddInProcess(cmd)
		testenv.Check(t, cmd.ParseFlags(strings.Fields(line)))
		_, err := flags.Settings()
		if got := fmt.Sprint(err); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
