package compile

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/testenv"
)

// countingClang returns clang-22 behind a script that logs each link.
func countingClang(t *testing.T) mock {
	t.Helper()
	testenv.Tool(t, "ld.lld-22")
	dir := t.TempDir()
	clang := writeFile(t, filepath.Join(dir, "clang"), `#!/bin/sh
case "$*" in *--no-undefined*) echo link >> "$0.log" ;; esac
exec `+testenv.Tool(t, "clang-22")+` "$@"
`)
	return mock{Config{Cache: filepath.Join(dir, "cache"), Compiler: clang}, clang + ".log"}
}

func TestTheCacheFollowsAllThatMatters(t *testing.T) {
	m, dir, headers := countingClang(t), t.TempDir(), t.TempDir()
	var warnings strings.Builder
	m.Warnings = &warnings
	const text = "#include \"name.h\"\n#warning heed\nkernel void NAME(void) {}\n"
	source := Source{Name: filepath.Join(dir, "k.cl"), Text: []byte(text)}
	options := "-nogpulib -I" + headers
	expect := func(kernel string, target codeobj.TargetID, links int) {
		t.Helper()
		warnings.Reset()
		data, err := Build(t.Context(), m.with(options), source)
		testenv.Check(t, err)
		object, err := codeobj.Parse(data)
		testenv.Check(t, err)
		if object.Kernels[0].Name != kernel || object.Target != target {
			t.Errorf("got %s for %s, want %s for %s", object.Kernels[0].Name, object.Target, kernel, target)
		}
		if got := warnings.String(); strings.Count(got, source.Name+":2:2: warning: heed") != 1 {
			t.Errorf("the warnings are %q", got)
		}
		m.mustHaveCompiled(t, links)
	}
	writeFile(t, filepath.Join(headers, "name.h"), "#define NAME one")
	expect("one", "gfx90a", 1)
	expect("one", "gfx90a", 1)
	writeFile(t, filepath.Join(headers, "name.h"), "#define NAME two")
	expect("two", "gfx90a", 2)
	writeFile(t, filepath.Join(dir, "name.h"), "#define NAME nearer")
	expect("nearer", "gfx90a", 3)
	m.GPU = "MI300X"
	expect("nearer", "gfx942", 4)
	options += " -O1"
	expect("nearer", "gfx942", 5)
	for _, path := range filesIn(m.Cache, "*") {
		testenv.Check(t, os.Truncate(path, 100))
	}
	expect("nearer", "gfx942", 6)
	expect("nearer", "gfx942", 6)
	source.Text = bytes.Replace(source.Text, []byte("NAME"), []byte("edited"), 1)
	expect("edited", "gfx942", 7)
	testenv.Check(t, os.Chtimes(m.Compiler, time.Time{}, time.Now().Add(time.Hour))) // an upgrade
	expect("edited", "gfx942", 8)
	options += " -mllvm -amdgpu-early-inline-all=true"
	expect("edited", "gfx942", 9)
	m.Cache = filepath.Join(m.Compiler, "not a folder")
	expect("edited", "gfx942", 10)
}

func TestFilesThatTheAssemblerIncludesAreReadAnew(t *testing.T) {
	m, dir := countingClang(t), t.TempDir()
	source := Source{Name: filepath.Join(dir, "a.s"), Text: []byte(".include \"part.s\"\n")}
	for _, name := range []string{"first", "second"} {
		writeFile(t, filepath.Join(dir, "part.s"), ".data\n.globl "+name+"\n"+name+": .long 1\n")
		data, err := Build(t.Context(), m.Config, source)
		testenv.Check(t, err)
		object, err := codeobj.Parse(data)
		testenv.Check(t, err)
		if _, found := object.Lookup(name); !found {
			t.Errorf("no symbol %s", name)
		}
	}
}

func TestMistakesInSourcesAreTyped(t *testing.T) {
	c := countingClang(t).with("-nogpulib -nogpuinc")
	for name, test := range map[string]struct{ text, want string }{
		"a.hip": {"\nint x = y;", "a.hip:2:9: error: use of undeclared identifier 'y'"},
		"b.cl":  {"void f(void); kernel void k(void) { f(); }", "undefined hidden symbol: f"},
		"c.ll":  {"\ndefine nonsense", "c.ll:2:8: error"},
		"d.s":   {"\nv_nonsense", "d.s:2:1: error: invalid instruction"},
	} {
		_, err := Build(t.Context(), c, Source{Name: name, Text: []byte(test.text)})
		if e, ok := errors.AsType[*Error](err); !ok || !strings.Contains(e.Diagnostics, test.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestBadInputIsRefusedClearly(t *testing.T) {
	_, err := Build(t.Context(), Config{})
	mustSay(t, err, "nothing to compile")
	_, err = Build(t.Context(), Config{GPU: "gfx1"}, saxpy)
	mustSay(t, err, "gfx1", "gfx90a")
	_, err = Build(t.Context(), Config{}, Source{Name: "a.txt"})
	mustSay(t, err, "cannot tell the language", ".hip")
	huge := writeFile(t, filepath.Join(t.TempDir(), "huge.cl"), "")
	testenv.Check(t, os.Truncate(huge, maxSourceSize+1))
	_, err = ReadSource(huge)
	mustSay(t, err, "limit of 256 MiB")
}
