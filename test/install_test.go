package test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/engine"
	"github.com/wavetank/wavetank/internal/testenv"
)

// runsOnTheJIT requires that of a command, on a host that has a JIT.
func (u user) runsOnTheJIT(command string) {
	u.t.Helper()
	u.sees(saxpyIsRight, command+` run "$1"`, example(u.t, "saxpy"))
	// That has too few waves to be worth translating.
	u.sees("", command+` run --stats stats.json "$1"`, example(u.t, "mandelbrot"))
	totals := readReport(u.t, filepath.Join(u.home, "stats.json")).Totals
	if totals.NativeWaveInstructions == 0 && engine.Available()[0] != engine.Interp {
		u.t.Errorf("%s ran no generated code: %+v", command, totals)
	}
}

func TestInstallAndUninstall(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "man")
	testenv.Check(t, dependOn("scripts"))
	u := newUser(t)
	u.sees("installed as", `"$1" "$2" '~/.local'`, inModule("scripts", "install"), inModule("build"))
	u.runsOnTheJIT(".local/bin/wavetank")
	u.sees("wavetank rank train --output FOLDER",
		"man --warnings -M .local/share/man wavetank 2>warnings && ! grep . warnings")
	u.sees("complete -o default -F __start_wavetank wavetank",
		`bash -c '. .local/share/bash-completion/completions/wavetank; complete -p wavetank'`)
	u.sees("gfx1201\n", ".local/bin/wavetank __complete run --gpu ''")
	u.sees("removed", `"$1" --remove .local && ! find .local -type f | grep .`, inModule("scripts", "install"))
}

// The command alone is what go install gives.
func TestTheCommandBuildsItsLibrary(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.sees("", `mkdir -p go/bin && cp "$1" go/bin`, wavetank(t))
	u.bin = filepath.Join(u.home, "go", "bin")
	caches, err := exec.CommandContext(t.Context(), testenv.Tool(t, "go"), "env", "GOCACHE", "GOMODCACHE").Output()
	testenv.Check(t, err)

	u.sees("the first run builds it", "wavetank info")
	u.isTold("go is missing", `PATH="$HOME/go/bin" wavetank run /bin/true`)
	u.isTold("absent-cc is missing", "CC=absent-cc wavetank run true")
	u.isTold("cannot build the HSA library", "CC=false wavetank run true")
	u.isTold("set XDG_CACHE_HOME", "HOME=/dev/null/home wavetank run true")
	const eightAtOnce = `export GOCACHE="$1" GOMODCACHE="$2"
		for i in 1 2 3 4 5 6 7 8; do wavetank run true & done 2>&1 | grep -c .`
	u.sees("1\n", eightAtOnce, strings.Split(string(caches), "\n")...)
	u.runsOnTheJIT("CC=absent-cc wavetank")
	u.sees("1\n", "ls .cache/wavetank/library | wc -l")
}
