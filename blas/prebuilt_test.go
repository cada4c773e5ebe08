package blas

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"path"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/internal/target"
	"github.com/wavetank/wavetank/internal/tile"
)

var update = flag.Bool("update", false, "build the kernels in prebuilt anew, with clang-22")

// A file's name holds a digest of its source.
func TestPrebuiltKernelsAreFresh(t *testing.T) {
	have, _ := fs.Glob(prebuilt, "prebuilt/*")
	var want []string
	var errs []error
	for _, gpu := range target.All() {
		for _, typ := range []string{"f32", "f16", "bf16"} {
			f, err := tile.NewFamily(gpu, typ, typ)
			if err != nil {
				t.Fatal(err)
			}
			name := path.Join("prebuilt", f.PrebuiltName(source))
			if want = append(want, name); *update {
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
	if slices.Sort(want); !*update && !slices.Equal(have, want) || errors.Join(errs...) != nil {
		t.Errorf("run go generate ./blas: there are %v, want %v (%v)", have, want, errors.Join(errs...))
	}
}
