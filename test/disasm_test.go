package test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/isa/llvmmc"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/testenv"
)

func TestRocRANDDisassembly(t *testing.T) {
	t.Parallel()
	checkDisassembly(t, testenv.RocRAND(t), 1)
}

// checkDisassembly compares a library's gfx90a code with what LLVM makes of it, and has it surveyed.
// With a step above 1, it takes only one code object in so many.
func checkDisassembly(t *testing.T, library string, step int) {
	t.Helper()
	f, err := codeobj.Open(library)
	testenv.Check(t, err)
	defer f.Close() //nolint:errcheck // it was only read

	var objects []string
	dir := t.TempDir()
	seen := 0
	for _, e := range f.Entries {
		if !e.Target.Suits(target.GFX90A) {
			continue
		}
		seen++
		if seen%step == 0 {
			data, err := e.Data()
			testenv.Check(t, err)
			objects = append(objects, filepath.Join(dir, strconv.Itoa(seen)))
			testenv.Check(t, os.WriteFile(objects[len(objects)-1], data, 0o644))
		}
	}
	total := 0
	if step == 1 {
		total = compareDisassembly(t, target.GFX90A, library, objects...)
	} else {
		for _, object := range objects {
			total += compareDisassembly(t, target.GFX90A, object, object)
		}
	}
	t.Logf("%d instructions agree", total)
	if total < 10_000 {
		t.Error("that is too few for this library")
	}
}

var padding = regexp.MustCompile(`: (BF800000|BF9F0000|00000000)\n`)

// compareDisassembly takes a file and the code objects in it. It returns how many instructions they have.
func compareDisassembly(t *testing.T, gpu *target.GPU, file string, objects ...string) (total int) {
	t.Helper()
	ours := instructionsFrom(t, wavetank(t), "disasm", "--gpu", gpu.Name, file)
	mine := ours()
	for _, object := range objects {
		objdump := testenv.Tool(t, "llvm-objdump-22")
		theirs := instructionsFrom(t, objdump, "--mattr="+llvmmc.Attributes(gpu), "-d", object)
		for want := theirs(); want != ""; want = theirs() {
			if mine == want {
				mine = ours()
				total++
			} else if !padding.MatchString(want) {
				t.Fatalf("after %d instructions:\n got %s\nwant %s", total, mine, want)
			}
		}
	}
	if mine != "" {
		t.Errorf("LLVM stopped after %d instructions, and we went on with %q", total, mine)
	}
	execute(t, nil, wavetank(t), "isa", "--gpu", gpu.Name, file).mustSucceed(t)
	return total
}

// instructionsFrom starts a disassembler. The function gives its next instruction, or "" at the end.
func instructionsFrom(t *testing.T, program string, args ...string) (next func() string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stderr = t.Output()
	pipe, err := cmd.StdoutPipe()
	testenv.Check(t, err)
	testenv.Check(t, cmd.Start())
	out := bufio.NewReaderSize(pipe, 1<<16)
	return func() string {
		for {
			line, err := out.ReadString('\n')
			if err == io.EOF {
				testenv.Check(t, cmd.Wait())
				return ""
			}
			testenv.Check(t, err)
			if line[0] == '\t' && line != "\t\t...\n" { // the dots stand for zeros
				return line[1:]
			}
		}
	}
}

// Assembly has labels among its code, and code before any function.
func TestLabelledDisassembly(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "ld.lld-22")
	object := build(t, "labels.co", "clang-22", "testdata/labels.s", "-target", "amdgcn-amd-amdhsa", "-mcpu=gfx90a")
	fromFirstHeading := func(o outcome) string {
		o.mustSucceed(t)
		_, text, _ := strings.Cut(o.stdout, "\n0000")
		return strings.TrimSpace(text)
	}
	want := fromFirstHeading(execute(t, nil, testenv.Tool(t, "llvm-objdump-22"), "-d", object))
	got := fromFirstHeading(execute(t, nil, wavetank(t), "disasm", object))
	if got != want || !strings.Contains(got, "<again>:") {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
