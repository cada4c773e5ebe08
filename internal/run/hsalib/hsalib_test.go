package hsalib

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wavetank/wavetank/internal/testenv"
)

func TestPreloadingReplacesAnyOtherRuntime(t *testing.T) {
	const ours = "/w/libhsa-runtime64.so.1:/w/libhsa-runtime64.so:/w/libwavetank-driver.so"
	for current, want := range map[string]string{
		"":                       ours,
		"libasan.so.8 libm.so.6": "libasan.so.8:libm.so.6:" + ours,
		"/opt/rocm/lib/libhsa-runtime64.so.1.14:libm.so.6": "libm.so.6:" + ours,
		ours: ours,
	} {
		if got := Preloading(current, "/w/libhsa-runtime64.so.1"); got != want {
			t.Errorf("%q becomes %q, want %q", current, got, want)
		}
	}
}

func TestAnAwkwardPathIsPreloadedThroughALink(t *testing.T) {
	library := filepath.Join(t.TempDir(), "my tools: $LIB", Front)
	testenv.Check(t, os.Mkdir(filepath.Dir(library), 0o777))
	testenv.Check(t, os.WriteFile(library, []byte("ours"), 0o666))
	name, release, err := PreloadName(library)
	testenv.Check(t, err)
	if content, _ := os.ReadFile(name); string(content) != "ours" || strings.ContainsAny(name, " :$") {
		t.Errorf("%s holds %q", name, content)
	}
	release()
	if _, err := os.Stat(name); err == nil {
		t.Error("the link is left")
	}
	if _, err := os.Stat(library); err != nil {
		t.Errorf("the library went with the link: %v", err)
	}
}

func TestPruneKeepsWhatIsInUse(t *testing.T) {
	const day = 24 * time.Hour
	cache := t.TempDir()
	ages := map[string]time.Duration{"used": 29 * day, "unused": 31 * day, "draft-running": 0, "draft-killed": day}
	for name, age := range ages {
		dir := filepath.Join(cache, name)
		testenv.Check(t, os.Mkdir(dir, 0o777))
		testenv.Check(t, os.Chtimes(dir, time.Time{}, time.Now().Add(-age)))
	}
	prune(cache)
	left := testenv.Must(fs.Glob(os.DirFS(cache), "*"))
	if want := []string{"draft-running", "used"}; !slices.Equal(left, want) {
		t.Errorf("%q are left, want %q", left, want)
	}
}

func TestTheSourceIsFoundInACheckout(t *testing.T) {
	want := testenv.Must(os.Stat("../../.."))
	if got, err := os.Stat(originalSource()); err != nil || !os.SameFile(got, want) {
		t.Errorf("the source is taken to be in %q: %v", originalSource(), err)
	}
}
