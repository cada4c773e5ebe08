package compile

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

// The arguments are lines, and may name the response file @f.
func FuzzOptions(f *testing.F) {
	f.Add("-O2\n-mllvm\n-a=1\n-Xclang\n-mllvm\n-Xclang\n--b\n@f", `-Wl,-mllvm,-c "-DX=a b" -Xlinker --plugin-opt=-d`)
	f.Add("-Xarch_device\n-mllvm=-a\n--for-linker=-plugin-opt=O2\n-Wp,@f", "-mllvm -b")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, lines, file string) {
		t.Chdir(dir)
		nearby := strings.NewReplacer("/", "_") // so that no other folder is named
		testenv.Check(t, os.WriteFile("f", []byte(nearby.Replace(file)), 0o666))
		testenv.Frugally(t, func() {
			o, err := parseOptions(strings.Split(nearby.Replace(lines), "\n"))
			if err != nil {
				if _, typed := errors.AsType[*OptionError](err); !typed {
					t.Fatalf("%v is no OptionError", err)
				}
				return
			}
			// What the compiler is given must hold nothing that the gate has not seen.
			if again, err := parseOptions(o.all()); err == nil && !slices.Equal(again.backend, o.backend) {
				t.Fatalf("the gate saw %q, but %q holds %q", o.backend, o.all(), again.backend)
			}
		})
	})
}
