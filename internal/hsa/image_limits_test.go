package hsa

import (
	"path/filepath"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

func TestImageHandlesAreOnlyForClientsOfHIP5ThatMayNeedThem(t *testing.T) {
	dir := t.TempDir()
	library := func(name, source string, needs ...string) string {
		path := filepath.Join(dir, name)
		args := []string{"-x", "c", "-", "-x", "none", "-shared", "-fPIC", "-Wl,-soname," + name, "-o", path}
		testenv.Run(t, []byte(source), "cc", append(args, needs...)...)
		return path
	}
	const api = "void hipMalloc(void) {} void hipMallocPitch(void) {}"
	calls := func(name string) string { return "void " + name + "(void); void use(void) { " + name + "(); }" }
	old, recent := library("libamdhip64.so.5", api), library("libamdhip64.so.6", api)
	plain := library("plain.so", calls("hipMalloc"), old)
	for name, c := range map[string]struct {
		files []string
		want  bool
	}{
		"plain":   {[]string{plain, old, "/deleted"}, false},
		"pitched": {[]string{plain, library("pitched.so", calls("hipMallocPitch"), old), old}, true},
		"dlsym":   {[]string{old}, true},
		"HIP 6":   {[]string{library("recent.so", calls("hipMallocPitch"), recent), recent}, false},
	} {
		if got := NeedsImageHandles(c.files); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
