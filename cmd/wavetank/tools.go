package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/wavetank/wavetank/internal/target"
)

// briefTools writes into dir what other tools need to know, and returns the variables that lead them there.
func briefTools(dir string, gpu *target.GPU, count int) ([]string, error) {
	targets, suppressions := filepath.Join(dir, "target.lst"), filepath.Join(dir, "valgrind.supp")
	files := map[string]string{targets: strings.Repeat(gpu.Name+"\n", count), suppressions: valgrindSuppressions()}
	for node := 1; node <= count; node++ { // as cmd/libhsa/front/driver.c shows them
		files[filepath.Join(dir, "topology", "nodes", fmt.Sprint(node), "properties")] = fmt.Sprintln("gfx_target_version", gpu.Version())
	}
	for path, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
			return nil, fmt.Errorf("cannot write to the temporary folder: %w; free some space, or set TMPDIR", err)
		}
	}
	valgrind := "--fair-sched=yes "         // or a thread that spins can starve the one that it waits for
	if !strings.ContainsAny(dir, " \t\n") { // Valgrind has no quoting
		valgrind += "--memcheck:suppressions=" + suppressions + " "
	}
	return []string{"ROCM_TARGET_LST=" + targets, "VALGRIND_OPTS=" + valgrind + os.Getenv("VALGRIND_OPTS")}, nil
}
