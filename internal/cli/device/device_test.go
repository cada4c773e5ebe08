package device

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/run/child"
	"github.com/wavetank/wavetank/internal/run/exit"
	"github.com/wavetank/wavetank/internal/run/message/messagetest"
	"github.com/wavetank/wavetank/internal/run/settings"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/tool/finding"
)

// use is [Use] for a test. It restores the variables that carry the settings.
func use(t *testing.T, s settings.Settings, work func(*wavetank.Device) error) (ending child.Ending) {
	t.Helper()
	for _, o := range settings.Options() {
		t.Setenv(o.Variable(), "")
	}
	messagetest.Capture(t, func() {
		if err := Use(s, nil, work); err != nil {
			ending = exit.Report(err)
		}
	})
	return ending
}

func TestTheDeviceHasTheSettings(t *testing.T) {
	var got string
	use(t, settings.Settings{GPU: target.GFX942, CUs: 3}, func(d *wavetank.Device) error {
		got = fmt.Sprint(d.GPU(), " ", d.CUs())
		return nil
	})
	if got != "gfx942 3" {
		t.Errorf("the device is %q", got)
	}
}

func TestTheStatusFollowsFromTheWork(t *testing.T) {
	for err, want := range map[error]int{
		nil:                     0,
		exit.Differs(nil):       1,
		wavetank.ErrTimeout:     124,
		errors.New("bad input"): 125,
	} {
		if got := use(t, settings.Settings{}, func(*wavetank.Device) error { return err }); got.Status != want {
			t.Errorf("%v gives %v, want %d", err, got, want)
		}
	}
}

func TestAFindingOutweighsAWrongResult(t *testing.T) {
	s := settings.Settings{Check: finding.SetOf(finding.Leak), Report: filepath.Join(t.TempDir(), "r.json")}
	got := use(t, s, func(d *wavetank.Device) error {
		testenv.Must(wavetank.Alloc[byte](d, 100))
		return exit.Differs(nil)
	})
	report, _ := os.ReadFile(s.Report)
	if got.Status != 66 || !bytes.Contains(report, []byte(`"kind": "leak"`)) {
		t.Errorf("got %v and the report %s", got, report)
	}
}
