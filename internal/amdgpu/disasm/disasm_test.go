package disasm

import (
	"regexp"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/testenv"
)

func TestListingOfTheSelectedRoutines(t *testing.T) {
	const source = `kernel void plain(void) {}
		__attribute__((overloadable)) void damaged(int i) { __asm volatile(".long -1"); }`
	object := testenv.Run(t, []byte(source), "clang-22", "-xcl", "-", "-O2", "-nogpulib",
		"--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-o", "-")
	code := Code{testenv.Must(codeobj.Parse(object)), target.GFX90A, 1}

	var listing strings.Builder
	routines := code.Select(func(name string) bool { return name == "damaged(int)" })
	testenv.Check(t, code.WriteListing(&listing, routines))
	// Decoding goes on after the word that is no instruction.
	want := regexp.MustCompile(`(?s)// damaged\(int\)\n\w+ <_Z7damagedi>:.*\.long 0xffffffff .*s_setpc_b64`)
	if got := listing.String(); !want.MatchString(got) || strings.Contains(got, "plain") {
		t.Errorf("the listing is\n%s", got)
	}
}

func TestNamesCannotSteerATerminal(t *testing.T) {
	for name, want := range map[string]string{"größe": "größe", "a\x1b[2J": `"a\x1b[2J"`, "a\nb": `"a\nb"`} {
		if got := SourceName(codeobj.Routine{Name: name}); got != want {
			t.Errorf("%q is printed as %s, want %s", name, got, want)
		}
	}
}
