package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/wavetank/wavetank/compile"
	"github.com/wavetank/wavetank/internal/atomicfile"
	"github.com/wavetank/wavetank/internal/settings"
)

// checkOutput finds out before a long run whether a file can be written, and is none of those that the command reads.
func checkOutput(path string, inputs ...string) error {
	if compile.IsSource(path) {
		return fmt.Errorf("cannot write %s, which is the name of source: the flag takes the name of a file to write", path)
	}
	out, _ := os.Stat(path) // nil if it is new
	for _, input := range inputs {
		if in, err := os.Stat(input); err == nil && out != nil && out.Mode().IsRegular() && os.SameFile(in, out) {
			return fmt.Errorf("cannot write %s, which is also an input: choose another name", path)
		}
	}
	if err := atomicfile.Check(path); err != nil || out == nil || !out.Mode().IsRegular() {
		return err
	}
	if program, _ := isProgram(path); program { // the slip in `wavetank run --stats ./app ./input`
		return fmt.Errorf("cannot write %s: it is a program, and would be lost: the flag takes the name of a file to write", path)
	}
	return nil
}

// checkReports does so for those that the settings ask for.
func checkReports(s settings.Settings, inputs ...string) error {
	for _, path := range []string{s.Stats, s.Report} {
		if path == "" {
			continue
		} else if err := checkOutput(path, append(inputs, s.Suppressions)...); err != nil {
			return err
		}
	}
	return nil
}

// writeReport does nothing without a name.
func writeReport(name string, format func(name string) ([]byte, error)) error {
	if name == "" {
		return nil
	}
	data, err := format(name)
	if err != nil {
		return err
	}
	return atomicfile.Write(name, data)
}

// A watchedWriter keeps its first error, so that commands need not check each line that they print.
type watchedWriter struct {
	io.Writer
	err error
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	if e, ok := errors.AsType[*fs.PathError](err); ok && w.err == nil {
		w.err = e.Err
	}
	return n, err
}
