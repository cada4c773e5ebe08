package compile

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

func TestTheNewestClangIsFoundAndCOMGRNeedsTheCommand(t *testing.T) {
	t.Setenv("ROCM_PATH", "")
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	t.Setenv("WAVETANK_COMPILER", "")
	_, err := FindCompiler(t.Context(), writeFile(t, filepath.Join(bin, "libamd_comgr.so.2"), ""))
	mustSay(t, err, "only the wavetank command loads")
	for name, version := range map[string]string{
		"clang": "clang version 14.0.0", "clang-20": "clang version 20.1.0", "clang-31": "broken",
	} {
		testenv.Check(t, os.Symlink(newMock(t, version).Compiler, filepath.Join(bin, name)))
	}
	got, err := FindCompiler(t.Context(), "")
	if err != nil || got.LLVM != 20 && !strings.HasPrefix(got.Path, "/opt/rocm/") {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAPinGoesBeforeTheVariableAndThatBeforeROCm(t *testing.T) {
	root := t.TempDir()
	rocms := filepath.Join(root, "llvm", "bin", "clang")
	testenv.Check(t, os.MkdirAll(filepath.Dir(rocms), 0o777))
	testenv.Check(t, os.Symlink(newMock(t, "AMD clang version 18.0.0git").Compiler, rocms))
	t.Setenv("ROCM_PATH", root)
	first, second := newMock(t, "clang version 16.0.0").Compiler, newMock(t, "clang version 17.0.0").Compiler
	for _, c := range []struct{ pin, variable, want string }{
		{first, second, first},
		{"", second, second},
		{"", "", rocms},
	} {
		t.Setenv("WAVETANK_COMPILER", c.variable)
		if got, err := FindCompiler(t.Context(), c.pin); err != nil || got.Path != c.want {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
}

func TestCOMGRsChildIsPinnedAndHasNoCache(t *testing.T) {
	bin := t.TempDir()
	writeFile(t, filepath.Join(bin, "wavetank"), "#!/bin/sh\necho \"$* cache=$AMD_COMGR_CACHE.\"\n")
	t.Setenv("PATH", bin)
	t.Setenv("AMD_COMGR_CACHE", "1")
	library := writeFile(t, filepath.Join(bin, "libamd_comgr.so.2"), "")
	_, err := FindCompiler(t.Context(), library) // which quotes what it got in place of a version
	mustSay(t, err, "--library="+library, "cache=0.")
}

func TestAnUnreadableVersionIsAnErrorOfItsOwn(t *testing.T) {
	for _, version := range []string{"gcc 12.2.0", "Apple clang version 19.0.0", "clang version next"} {
		err := Check(t.Context(), newMock(t, version).with("-mllvm -good"))
		if e, ok := errors.AsType[*VersionError](err); !ok || e.Output != version {
			t.Errorf("%s: got %v", version, err)
		}
	}
}
