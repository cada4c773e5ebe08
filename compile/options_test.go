package compile

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

func writeFile(t *testing.T, path, text string) string {
	t.Helper()
	testenv.Check(t, os.MkdirAll(filepath.Dir(path), 0o777))
	testenv.Check(t, os.WriteFile(path, []byte(text), 0o777))
	return path
}

// mustSay requires an error that holds each of parts.
func mustSay(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("the error lacks %q: %v", part, err)
		}
	}
}

func mustRefuse(t *testing.T, err error, want Reason) *OptionError {
	t.Helper()
	e, ok := errors.AsType[*OptionError](err)
	if !ok || e.Reason != want {
		t.Fatalf("got %#v, want an OptionError with reason %d", err, want)
	}
	return e
}

func TestEverySpellingIsRead(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "pair", "-mllvm\r\n'-x=1'\n")
	writeFile(t, "nested", "@pair")
	writeFile(t, "alone", `--x\=1`)
	for _, list := range []string{
		"-mllvm -x=1", "-mllvm=-x=1", "-mllvm --x=1", "-Xclang -mllvm -Xclang -x=1", "-Xclang=-mllvm -Xclang=-x=1",
		"-Xclang -mllvm -Xclang=-x=1", "-Xclang -mllvm=-x=1", "-mllvm @alone", "-mllvm=@alone", "@pair", "@nested",
		"-Wl,-mllvm,-x=1", "-Wl,-mllvm=-x=1", "-Wl,--mllvm=-x=1", "-Xlinker -mllvm -Xlinker -x=1", "-Xlinker -mllvm -Wl,-x=1",
		"-Wl,-plugin-opt=-x=1", "-Wl,--plugin-opt,-x=1", "--for-linker=-mllvm --for-linker -x=1", "-Wl,@pair",
		"-Xoffload-linker -mllvm=-x=1", "-Xarch_device -mllvm=-x=1",
		"-Wp,-mllvm,-x=1", "-Xpreprocessor -mllvm -Xpreprocessor -x=1",
	} {
		o, err := parseOptions(strings.Fields("-O1 " + list + " -DA=-mllvm"))
		if want := []string{"-O1", "-DA=-mllvm", "-mllvm", "-x=1"}; err != nil || !slices.Equal(o.all(), want) {
			t.Errorf("%s: got %q, %v", list, o.all(), err)
		}
	}
}

func TestOtherOptionsPassThrough(t *testing.T) {
	o, err := parseOptions(strings.Fields("-Wall -Wl,-z,now,-plugin-opt=O2 -Xlinker -S -Xclang -fx=1 -I dir"))
	testenv.Check(t, err)
	want := strings.Fields("-Wall -Xlinker -z -Xlinker now -Xlinker -plugin-opt=O2 -Xlinker -S -Xclang -fx=1 -I dir")
	if !slices.Equal(o.all(), want) {
		t.Errorf("got %q", o.all())
	}
}

func TestMalformedListsAreRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "self", "@self")
	writeFile(t, "open", `-DA="b`)
	writeFile(t, "nul", "-O2\x00")
	writeFile(t, "empty", `-mllvm ""`)
	writeFile(t, "huge", strings.Repeat(" ", maxOptionBytes+1))
	writeFile(t, "nothing", "")
	for i, inner := range []string{"nothing", "0", "1", "2", "3", "4", "5", "6"} {
		writeFile(t, string(rune('0'+i)), strings.Repeat("@"+inner+" ", 100))
	}
	testenv.Check(t, syscall.Mkfifo("pipe", 0o666))
	for list, want := range map[string]string{
		"-mllvm": "no option after it", "-Xclang -mllvm": "no option after it", "-Xclang": "no option after it",
		"-Wl,-mllvm -x": "no option after it", "-Xclang -mllvm -O2": "no option after it",
		"-mllvm=": "names no option", "@empty": "names no option",
		"-mllvm x": "names no option", "-mllvm --": "names no option",
		"-mllvm -a\x00b": "NUL", "@nul": "NUL",
		"--mllvm -x": "write -mllvm", "-Wa,-mllvm,-x": "write -mllvm", "-Xarch_gfx90a -mllvm=-x": "write -mllvm",
		"-Xarch_device -Wl,-mllvm,-x": "write -mllvm", "-ofile": "what is read or written",
		"--config=file": "@FILE", "-mcpu=gfx942": "--gpu", "-S": "what is read or written",
		"@self": "nested", "@open": "quotation", "@absent": "no such file", "@pipe": "not a regular file",
		"@huge": "larger than", "@7": "past the limit", strings.Repeat("-mllvm -x ", 300): "limit of 256",
	} {
		_, err := parseOptions(strings.Fields(list))
		mustSay(t, mustRefuse(t, err, Malformed), want)
	}
}

func TestResponseFilesAreSplitAsClangDoes(t *testing.T) {
	got, closed := splitResponse("a\\ b 'c\\'d' \"e 'f\"g #h\t\"\" i")
	if want := []string{"a b", "c'd", "e 'fg", "#h", "", "i"}; !closed || !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
