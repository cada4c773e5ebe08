//go:build full

package test

import (
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

func TestTarballAndDeb(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "dpkg-deb")
	testenv.Check(t, dependOn("scripts"))
	u := newUser(t)
	execute(t, nil, inModule("scripts", "dist"), inModule("build"), u.home).mustSucceed(t)
	u.sees("Package: wavetank", `tar xf wavetank-*.tar.gz && mv wavetank-*/ moved &&
		dpkg-deb -x wavetank_*.deb root && dpkg-deb -f wavetank_*.deb`)
	u.runsOnTheJIT("moved/bin/wavetank")
	u.runsOnTheJIT("root/usr/bin/wavetank")
	u.sees("github.com/spf13/cobra", "cat moved/share/doc/wavetank/copyright")
}

func TestCTestRecipe(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "cmake")
	testenv.Tool(t, "hipcc")
	u := newUser(t)
	// hipcc passes its arguments through a shell, and so allows no space in a path.
	const recipe = `export TMPDIR="$2"; cd "$2" &&
		cmake -S "$1" -B build -DCMAKE_CXX_COMPILER=hipcc -DCMAKE_CXX_FLAGS=--offload-arch=gfx90a \
			"-DCMAKE_CROSSCOMPILING_EMULATOR=wavetank;check" -DCMAKE_CXX_COMPILER_WORKS=1 &&
		cmake --build build && ctest --test-dir build`
	o := u.types(recipe, inModule("examples"), t.TempDir())
	if !strings.Contains(o.stdout, "1 tests failed out of 2") || !strings.Contains(o.stdout, "overrun (Failed)") {
		t.Errorf("want saxpy to pass, and overrun to fail: %v", o)
	}
}
