package main

import (
	"errors"
	"io"
	"io/fs"
	"slices"

	"github.com/wavetank/wavetank/internal/format/filekind"
	"github.com/wavetank/wavetank/internal/host/atomicfile"
	"github.com/wavetank/wavetank/internal/run/outfile"
	"github.com/wavetank/wavetank/internal/run/settings"
)

// checkOutputs finds out before a long run whether all of a command's files can be written without loss:
// its own outputs, and the reports that the settings ask for.
func checkOutputs(s settings.Settings, own []outfile.File, inputs ...string) error {
	reports := []outfile.File{
		{Flag: "--stats", Path: s.Stats, Kind: filekind.Statistics},
		{Flag: "--report", Path: s.Report, Kind: filekind.Findings},
	}
	return outfile.Check(slices.Concat(reports, own), slices.Concat(inputs, []string{s.Suppressions})...)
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
