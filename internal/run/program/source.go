package program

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
	"github.com/wavetank/wavetank/internal/run/interrupt"
	"github.com/wavetank/wavetank/internal/run/outcome"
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

// runSource compiles a HIP program, and runs a copy that the cache cannot take away.
func runSource(s settings.Settings, c Command, reporter *outcome.Reporter) error {
	source := c.Args[0]
	executable, err := build(s, source, c.Compiler)
	if err != nil {
		return err
	}
	dir, err := makeTemporaryFolder()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // it is in the temporary folder anyway
	name := strings.TrimSuffix(filepath.Base(source), filepath.Ext(source))
	if strings.Trim(name, ".") == "" {
		name = "program"
	}
	program := filepath.Join(dir, name)
	if err := os.WriteFile(program, executable, 0o700); err != nil {
		return fmt.Errorf("cannot store the compiled program: %w; free some space, or set TMPDIR", err)
	}
	return runExecutable(s, append([]string{program}, c.Args[1:]...), reporter)
}

func build(s settings.Settings, path, compiler string) (executable []byte, err error) {
	source, err := compile.ReadSource(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, cannotRun(path, record.StatusNotFound, "no such file")
	} else if err != nil {
		return nil, err
	}
	options := strings.Fields(os.Getenv("WAVETANK_CFLAGS"))
	if s.Check != 0 || s.Profile {
		options = append([]string{"-g"}, options...)
	}
	config := compile.Config{Compiler: compiler, Options: options, Warnings: os.Stderr}
	if s.GPU != nil {
		config.GPU = s.GPU.Name
	}
	err = interrupt.Run(func(ctx context.Context) (err error) {
		executable, err = compile.BuildProgram(ctx, config, source)
		return err
	})
	return executable, err
}
