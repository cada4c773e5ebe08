package program

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/run/exit"
	"github.com/wavetank/wavetank/internal/run/settings"
	"github.com/wavetank/wavetank/internal/testenv"
)

func TestParseGPUList(t *testing.T) {
	list, err := ParseGPUList("gfx942, RX7900XTX,mi300x")
	if got := fmt.Sprint(list.GPUs); got != "[gfx942 gfx1100]" || list.All || err != nil {
		t.Errorf("got %+v and %v", list, err)
	}
	if list, _ := ParseGPUList(" ALL"); !list.All || len(list.GPUs) != len(target.All()) {
		t.Errorf("all gives %+v", list)
	}
	if _, err := ParseGPUList("gfx942,"); err == nil {
		t.Error("an empty name is accepted")
	}
}

func TestEachGPUGetsFilesOfItsOwn(t *testing.T) {
	for name, want := range map[string]string{
		"":             "",
		"/dev/null":    "/dev/null",
		"out.d/stats":  "out.d/stats.gfx942",
		"s.json":       "s.gfx942.json",
		"r.sarif.json": "r.gfx942.sarif.json",
	} {
		if got := fileFor(target.GFX942, name); got != want {
			t.Errorf("%q becomes %q, want %q", name, got, want)
		}
	}
}

func TestTheEnvironmentHasTheSettingsButNoReports(t *testing.T) {
	t.Setenv("WAVETANK_STATS", "outer.json")
	s := settings.Settings{GPU: target.GFX942, Stats: "outer.json"}
	got := map[string]string{}
	for _, entry := range environment(s, "/w/library", "/records") {
		name, value, _ := strings.Cut(entry, "=")
		got[name] = value
	}
	want := map[string]string{"WAVETANK_GPU": "gfx942", "WAVETANK_STATS": "", "WAVETANK_RECORDS": "/records"}
	for name, value := range want {
		if got[name] != value {
			t.Errorf("%s is %q, want %q", name, got[name], value)
		}
	}
}

func TestAProgramThatCannotRunHasTheStatusThatAShellGives(t *testing.T) {
	t.Chdir(t.TempDir())
	testenv.Check(t, os.WriteFile("text", nil, 0o666))
	for name, want := range map[string]int{"./absent": 127, "absent.hip": 127, "./text": 126} {
		err := Run(settings.Settings{}, Command{Args: []string{name}})
		if e, ok := errors.AsType[*exit.Error](err); !ok || e.Ending.Status != want {
			t.Errorf("%s: got %v, want status %d", name, err, want)
		}
	}
}
