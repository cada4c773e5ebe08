//go:build linux && amd64

package main

import (
	"debug/elf"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/hsa/hsatest"
	"github.com/wavetank/wavetank/internal/testenv"
)

// versionedSymbols returns the HSA symbols that a library defines, or those that it imports.
func versionedSymbols(t *testing.T, path string, defined bool) map[string]bool {
	t.Helper()
	file, err := elf.Open(path)
	testenv.Check(t, err)
	defer func() { testenv.Check(t, file.Close()) }()
	symbols, err := file.DynamicSymbols()
	testenv.Check(t, err)
	names := map[string]bool{}
	for _, s := range symbols {
		if strings.HasPrefix(s.Name, "hsa_") && (s.Section != elf.SHN_UNDEF) == defined {
			names[s.Name+"@"+s.Version] = true
		}
	}
	return names
}

func TestExportsAllThatHIPImports(t *testing.T) {
	exported := versionedSymbols(t, build(t, t.TempDir(), frontName), true)
	covers := func(t *testing.T, hip string) {
		imported := versionedSymbols(t, hip, false)
		if len(imported) < 70 {
			t.Fatalf("%s imports only %d symbols", hip, len(imported))
		}
		for name := range imported {
			if !exported[name] {
				t.Errorf("%s is not exported", name)
			}
		}
	}
	t.Run("system", func(t *testing.T) {
		path := strings.TrimSpace(string(testenv.Run(t, nil, "cc", "-print-file-name=libamdhip64.so")))
		if !filepath.IsAbs(path) {
			testenv.Missing(t, "libamdhip64-dev")
		}
		covers(t, path)
	})
	t.Run("HIP 6.3", func(t *testing.T) { covers(t, filepath.Join(testenv.ROCm(t), "lib", "libamdhip64.so.6")) })
	t.Run("all of ROCr", func(t *testing.T) {
		newest := filepath.Join(testenv.ROCm(t), "lib")
		if testenv.Full {
			newest = filepath.Join(testenv.HIPRoot(t), "usr", "lib", "x86_64-linux-gnu")
		}
		for name := range versionedSymbols(t, filepath.Join(newest, frontName), true) {
			if !exported[name] {
				t.Errorf("%s is not exported", name)
			}
		}
	})
}

// newerThanHeaders matches the calls that work, and that came after ROCm 7.2.
var newerThanHeaders = regexp.MustCompile(`^hsa_ext_image_(\w+_v2|mipmap_\w+)$|` +
	`^hsa_amd_(agent_preload|counted_queue_\w+|\w+_batch_\w+|signal_get_event_id)$`)

// The front forwards words, so no compiler checks that the three sides of a call agree.
func TestArgumentCountsAgreeWithHeadersAndCore(t *testing.T) {
	text := hsatest.Newest(t).CC(t, `
#define STATUS_AS VALUE
#define VALUE(name, core, n) ROW(hsa_##name, wavetank_##core, n)
#define UNSUPPORTED(name)
#include "front/symbols.h"
#define OWN(name, n, otherwise) HIDDEN(hsa_##name, wavetank_##name, n)
#include "front/own_calls.h"
`, "-E", "-P")
	declared, core := declaredArguments(text), coreArguments(t)
	rows := regexp.MustCompile(`(?:ROW|HIDDEN)\((\w+), (\w+), (\d+)\)`).FindAllStringSubmatch(text, -1)
	if len(rows) < 150 {
		t.Fatalf("found only %d rows", len(rows))
	}
	for _, row := range rows {
		n, err := strconv.Atoi(row[3])
		testenv.Check(t, err)
		inHeader, isDeclared := declared[row[1]]
		mayBeMissing := !testenv.Full || newerThanHeaders.MatchString(row[1]) || strings.HasPrefix(row[0], "HIDDEN")
		if !isDeclared && mayBeMissing {
			inHeader, isDeclared = n, true
		}
		inCore, isDefined := core[row[2]]
		if !isDeclared || !isDefined || inHeader != n || inCore != n {
			t.Errorf("%s takes %d arguments in the header, %d in the front and %d in the core", row[1], inHeader, n, inCore)
		}
	}
}

func declaredArguments(header string) map[string]int {
	counts := map[string]int{}
	inner := regexp.MustCompile(`\([^()]*\)`) // of a callback
	for _, match := range regexp.MustCompile(`\b(hsa_\w+)\(([^;{]*)\);`).FindAllStringSubmatch(header, -1) {
		parameters := inner.ReplaceAllString(match[2], "")
		counts[match[1]] = len(strings.FieldsFunc(parameters, func(c rune) bool { return c == ',' }))
	}
	return counts
}

func coreArguments(t *testing.T) map[string]int {
	t.Helper()
	paths, err := filepath.Glob("*.go")
	testenv.Check(t, err)
	counts := map[string]int{}
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		testenv.Check(t, err)
		for _, declaration := range file.Decls {
			if f, ok := declaration.(*ast.FuncDecl); ok {
				counts[f.Name.Name] = f.Type.Params.NumFields()
			}
		}
	}
	return counts
}
