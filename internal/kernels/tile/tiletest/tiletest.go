// Package tiletest keeps the kernels that a library embeds up to date.
package tiletest

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/kernels/tile"
)

var update = flag.Bool("update", false, "build the kernels in prebuilt anew, with clang-22")

// CheckPrebuilt fails unless the folder prebuilt has just the files for a source. A file's name holds a digest of that.
func CheckPrebuilt(t *testing.T, solver tile.Solver, source string) {
	have, _ := filepath.Glob("prebuilt/*")
	var want []string
	var errs []error
	for _, gpu := range target.Families() {
		for _, typ := range []string{"f32", "f16", "bf16"} {
			f, err := tile.FamilyOf(solver, gpu, typ, typ)
			if err != nil {
				t.Fatal(err)
			}
			name := filepath.Join("prebuilt", f.PrebuiltName(source))
			want = append(want, name)
			if *update && !slices.Contains(have, name) {
				data, err := f.Prebuild(t.Context(), source, "clang-22")
				if err != nil {
					t.Fatal(err)
				}
				errs = append(errs, os.WriteFile(name, data, 0o644))
			}
		}
	}
	for _, name := range have {
		if *update && !slices.Contains(want, name) {
			errs = append(errs, os.Remove(name))
		}
	}
	slices.Sort(want)
	if !*update && !slices.Equal(have, want) || errors.Join(errs...) != nil {
		t.Errorf("run go generate: there are %v, want %v (%v)", have, want, errors.Join(errs...))
	}
}
