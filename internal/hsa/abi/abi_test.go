package abi_test

import (
	"fmt"
	"go/ast"
	"go/doc"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/hsa/hsatest"
	"github.com/wavetank/wavetank/internal/testenv"
)

// A claim is a C expression that must be true, in headers that have its name.
type claim struct{ name, expression string }

// TestAgreesWithHeaders has the C compiler check every constant and field of the package.
func TestAgreesWithHeaders(t *testing.T) {
	claims := claimsOfPackage(t)
	// Older headers lack some names, and the oldest have a shorter hsa_amd_pointer_info_t.
	within := func(t *testing.T, headers hsatest.Headers, except ...string) []claim {
		text := headers.CC(t, "", "-E")
		return slices.DeleteFunc(slices.Clone(claims), func(c claim) bool {
			ofClockCounters := strings.Contains(c.expression, "hsa_amd_clock_counters_t")
			return !strings.Contains(text, c.name) || ofClockCounters || slices.Contains(except, c.name)
		})
	}
	t.Run("ROCm 6.3", func(t *testing.T) { check(t, hsatest.ROCm(t), within(t, hsatest.ROCm(t), "registered")) })
	t.Run("system", func(t *testing.T) {
		check(t, hsatest.System(t), within(t, hsatest.System(t), "registered", "hsa_amd_pointer_info_t"))
	})
	if testenv.Full {
		t.Run("ROCm 7.2", func(t *testing.T) { check(t, hsatest.Newest(t), claims) })
	}
}

func check(t *testing.T, headers hsatest.Headers, claims []claim) {
	t.Helper()
	if len(claims) < 250 {
		t.Fatalf("only %d claims to check", len(claims))
	}
	var source strings.Builder
	for _, c := range claims {
		fmt.Fprintf(&source, "_Static_assert(%s, %[1]q);\n", c.expression)
	}
	headers.CC(t, source.String(), "-fsyntax-only")
}

var (
	cTypes = regexp.MustCompile(`\b(hsa|amd)_\w+_t\b`)
	hump   = regexp.MustCompile(`([a-z])([A-Z])|([A-Z])([A-Z][a-z])`)
	sizes  = types.SizesFor("gc", "amd64")
)

func claimsOfPackage(t *testing.T) (claims []claim) {
	t.Helper()
	pkg, docs := load(t)
	for _, name := range pkg.Scope().Names() {
		if c, ok := pkg.Scope().Lookup(name).(*types.Const); ok {
			if _, typed := c.Type().(*types.Named); typed && !strings.HasPrefix(name, "MEMORY_TYPE_") {
				name = "HSA_" + name
			}
			claims = append(claims, claim{name, fmt.Sprintf("%s == %v", name, c.Val())})
		}
	}
	for _, typ := range docs.Types {
		underlying := pkg.Scope().Lookup(typ.Name).Type().Underlying()
		if s, ok := underlying.(*types.Struct); ok {
			for _, cType := range cTypes.FindAllString(docs.Synopsis(typ.Doc), -1) {
				claims = append(claims, claimsOfStruct(cType, s)...)
			}
		}
	}
	return claims
}

func claimsOfStruct(cType string, s *types.Struct) []claim {
	claims := []claim{{cType, fmt.Sprintf("sizeof(%s) == %d", cType, sizes.Sizeof(s))}}
	fields := slices.Collect(s.Fields())
	for i, offset := range sizes.Offsetsof(fields) {
		name := reflect.StructTag(s.Tag(i)).Get("c")
		if name == "" {
			name = strings.ToLower(hump.ReplaceAllString(fields[i].Name(), "${1}${3}_${2}${4}"))
		}
		if name != "_" {
			claims = append(claims, claim{name, fmt.Sprintf("offsetof(%s, %s) == %d && sizeof(((%[1]s *)0)->%[2]s) == %[4]d",
				cType, name, offset, sizes.Sizeof(fields[i].Type()))})
		}
	}
	return claims
}

func load(t *testing.T) (*types.Package, *doc.Package) {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	paths, err := filepath.Glob("*.go")
	must(err)
	positions := token.NewFileSet()
	var files []*ast.File
	for _, path := range paths {
		if !strings.HasSuffix(path, "_test.go") {
			file, err := parser.ParseFile(positions, path, nil, parser.ParseComments)
			must(err)
			files = append(files, file)
		}
	}
	config := types.Config{Importer: importer.ForCompiler(positions, "gc", nil)}
	pkg, err := config.Check("abi", positions, files, nil)
	must(err)
	docs, err := doc.NewFromFiles(positions, files, "abi")
	must(err)
	return pkg, docs
}

func TestStatusOf(t *testing.T) {
	for err, want := range map[error]abi.Status{
		nil:                            abi.STATUS_SUCCESS,
		abi.STATUS_ERROR_INVALID_AGENT: abi.STATUS_ERROR_INVALID_AGENT,
		fmt.Errorf("wrapped: %w", abi.STATUS_INFO_BREAK): abi.STATUS_INFO_BREAK,
		filepath.ErrBadPattern:                           abi.STATUS_ERROR,
	} {
		if got := abi.StatusOf(err); got != want {
			t.Errorf("StatusOf(%v) = %v, want %v", err, got, want)
		}
	}
}
