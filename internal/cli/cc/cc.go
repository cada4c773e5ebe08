// Package cc is 'wavetank cc': it compiles files of GPU source into the file of one code object.
package cc

import (
	"context"

	"github.com/wavetank/wavetank/compile"
	"github.com/wavetank/wavetank/internal/format/filekind"
	"github.com/wavetank/wavetank/internal/host/atomicfile"
	"github.com/wavetank/wavetank/internal/run/outfile"
)

// Compile builds some files. It first makes sure that the output replaces nothing but another code object.
func Compile(ctx context.Context, config compile.Config, files []string, output string) error {
	err := outfile.Check([]outfile.File{{Flag: "--output", Path: output, Kind: filekind.CodeObject}}, files...)
	if err != nil {
		return err
	}
	sources := make([]compile.Source, len(files))
	for i, file := range files {
		sources[i], err = compile.ReadSource(file)
		if err != nil {
			return err
		}
	}
	object, err := compile.Build(ctx, config, sources...)
	if err != nil {
		return err
	}
	return atomicfile.Write(output, object)
}
