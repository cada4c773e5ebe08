package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/wavetank/wavetank/compile"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/run/settings"
)

// isSourceFile tells source from a program whose name merely ends like it.
func isSourceFile(name string) bool {
	if !compile.IsSource(name) {
		return false
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return true
	}
	program, err := isProgram(path)
	return err == nil && !program
}

// runSource compiles the HIP program args[0], and runs a copy that the cache cannot take away.
func runSource(s settings.Settings, compiler string, args []string, last conclusion) error {
	source, err := compile.ReadSource(args[0])
	if errors.Is(err, fs.ErrNotExist) {
		return cannotRun(args[0], record.StatusNotFound, "no such file")
	} else if err != nil {
		return err
	}
	config := compile.Config{Compiler: compiler, Options: strings.Fields(os.Getenv("WAVETANK_CFLAGS")), Warnings: os.Stderr}
	if s.Check != 0 || s.Profile {
		config.Options = append([]string{"-g"}, config.Options...)
	}
	if s.GPU != nil {
		config.GPU = s.GPU.Name
	}
	var executable []byte
	if err := interruptibly(func(ctx context.Context) (err error) {
		executable, err = compile.BuildProgram(ctx, config, source)
		return err
	}); err != nil {
		return err
	}
	dir, err := makeTemporaryFolder()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // it is in the temporary folder anyway
	name := strings.TrimSuffix(filepath.Base(args[0]), filepath.Ext(args[0]))
	if strings.Trim(name, ".") == "" {
		name = "program"
	}
	program := filepath.Join(dir, name)
	if err := os.WriteFile(program, executable, 0o700); err != nil {
		return fmt.Errorf("cannot store the compiled program: %w; free some space, or set TMPDIR", err)
	}
	return run(s, append([]string{program}, args[1:]...), last)
}
