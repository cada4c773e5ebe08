package lines

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

// Clang divides a source's path between folder and name according to where it runs.
func TestFramesNameTheSourceWhereverTheCompilerRan(t *testing.T) {
	testenv.Tool(t, "ld.lld-22")
	dir := t.TempDir()
	source, header := filepath.Join(dir, "kernel.cl"), filepath.Join(dir, "store.h")
	testenv.Check(t, os.WriteFile(header, []byte("static void store(global int *p) { *p = 1; }\n"), 0o644))
	const kernel = "#include \"store.h\"\nkernel void k(global int *p) { store(p); }\n"
	testenv.Check(t, os.WriteFile(source, []byte(kernel), 0o644))

	for name, c := range map[string]struct{ buildDir, argument string }{
		"in its folder":         {dir, "kernel.cl"},
		"in a folder nearby":    {t.TempDir(), source},
		"in an unrelated place": {"/usr", source},
		"at the root":           {"/", source},
	} {
		for _, version := range []int{4, 5} {
			t.Run(fmt.Sprint(name, " with DWARF ", version), func(t *testing.T) {
				object := filepath.Join(t.TempDir(), "kernel.co")
				t.Chdir(c.buildDir)
				testenv.Run(t, nil, "clang-22", c.argument, fmt.Sprint("-gdwarf-", version), "-O2", "-nogpulib",
					"-target", "amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-o", object)
				want := []string{"k at " + source + ":2", "store at " + header + ":1"}
				if got := placesIn(t, object); !slices.Equal(got, want) {
					t.Errorf("got %q, want %q", got, want)
				}
			})
		}
	}
}

// placesIn returns the distinct frames of a file's code, sorted.
func placesIn(t *testing.T, path string) (places []string) {
	t.Helper()
	f, err := elf.Open(path)
	testenv.Check(t, err)
	text := f.Section(".text")
	testenv.Check(t, f.Close())
	table := New(func() (*elf.File, error) { return elf.Open(path) })
	for address := text.Addr; address < text.Addr+text.Size; address += 4 {
		for _, frame := range table.At(address) {
			places = append(places, frame.String())
		}
	}
	slices.Sort(places)
	return slices.Compact(places)
}
