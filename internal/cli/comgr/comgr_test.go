package comgr

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

// mock builds a library that tells a major version, and has no other function.
func mock(t *testing.T, major int) string {
	t.Helper()
	const source = "void amd_comgr_get_version(long *major, long *minor) { *major = %d; *minor = 7; }"
	path := filepath.Join(t.TempDir(), "libamd_comgr.so")
	testenv.Run(t, fmt.Appendf(nil, source, major), "cc", "-xc", "-", "-shared", "-fPIC", "-o", path)
	return path
}

func TestOnlyKnownVersionsAndActionsAreRun(t *testing.T) {
	known := mock(t, 3)
	for want, job := range map[string]Job{
		"COMGR 3.7\n":                     {Protocol: 1, Library: known, Action: "version"},
		"of different releases":           {Protocol: 2, Library: known, Action: "version"},
		"only versions 2 and 3 are known": {Protocol: 1, Library: mock(t, 4), Action: "version"},
		"cannot load COMGR":               {Protocol: 1, Library: known + ".absent", Action: "version"},
		`unknown action "fold"`:           {Protocol: 1, Library: known, Action: "fold"},
		"amd_comgr_create_data_set":       {Protocol: 1, Library: known, Action: "link"}, // the first that it lacks
	} {
		var out strings.Builder
		err := job.Run(&out)
		if got := fmt.Sprint(&out, err); !strings.Contains(got, want) {
			t.Errorf("%+v: got %q, want %q", job, got, want)
		}
	}
}
