package hsa

import (
	"path/filepath"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

func TestNeedsFollowFromTheFilesOfAProcess(t *testing.T) {
	dir := t.TempDir()
	library := func(name, source string, needs ...string) string {
		path := filepath.Join(dir, name)
		args := []string{"-x", "c", "-", "-x", "none", "-shared", "-fPIC", "-Wl,-soname," + name, "-o", path}
		testenv.Run(t, []byte(source), "cc", append(args, needs...)...)
		return path
	}
	const api = "void hipMalloc(void) {} void hipMallocPitch(void) {} void hipMalloc3DArray(void) {}"
	calls := func(name string) string { return "void " + name + "(void); void use(void) { " + name + "(); }" }
	old, recent := library("libamdhip64.so.5", api), library("libamdhip64.so.6", api)
	plain := library("plain.so", calls("hipMalloc"), old)
	for name, c := range map[string]struct {
		files []string
		want  Needs
	}{
		"plain":   {[]string{plain, old, "/deleted"}, Needs{}},
		"pitched": {[]string{plain, library("pitched.so", calls("hipMallocPitch"), old), old}, Needs{Images: true}},
		"dlsym":   {[]string{old}, Needs{Images: true}},
		"HIP 6":   {[]string{library("recent.so", calls("hipMallocPitch"), recent), recent}, Needs{}},
		"arrays":  {[]string{library("arrays.so", calls("hipMalloc3DArray"), recent), recent}, Needs{Images: true}},
		"HIP 7":   {[]string{"/lib/libamdhip64.so.7"}, Needs{Images: true}},
		"OpenCL":  {[]string{"/lib/libamdocl64.so"}, Needs{Images: true, LargeBAR: true}},
	} {
		if got := NeedsOf(c.files); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
