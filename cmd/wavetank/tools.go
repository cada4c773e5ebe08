package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/topology"
	"github.com/wavetank/wavetank/internal/run/settings"
)

// briefTools writes into dir what other tools need to know, and returns the variables that lead them there.
func briefTools(dir string, s settings.Settings) ([]string, error) {
	suppressions := filepath.Join(dir, "valgrind.supp")
	driver, err := s.WithDefaults().System(runtime.GOMAXPROCS(0)).Publish(dir)
	if err = cmp.Or(err, os.WriteFile(suppressions, []byte(valgrindSuppressions()), 0o666)); err != nil {
		return nil, fmt.Errorf("cannot write to the temporary folder: %w; free some space, or set TMPDIR", err)
	}
	valgrind := "--fair-sched=yes "         // or a thread that spins can starve the one that it waits for
	if !strings.ContainsAny(dir, " \t\n") { // Valgrind has no quoting
		valgrind += "--memcheck:suppressions=" + suppressions + " "
	}
	return []string{topology.FilesVariable + "=" + driver, "VALGRIND_OPTS=" + valgrind + os.Getenv("VALGRIND_OPTS")}, nil
}
