package main

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wavetank/wavetank/internal/run/settings"
	"github.com/wavetank/wavetank/internal/testenv"
)

var promise = flag.Bool("promise", false, "add what is new to testdata/api.txt")

// Whatever is public is promised for good, so nothing may leave this list, or join it by accident.
func TestThePublicSurfaceIsAsPromised(t *testing.T) {
	const list = "../../testdata/api.txt"
	text, err := os.ReadFile(list)
	testenv.Check(t, err)
	promised := slices.DeleteFunc(strings.Split(string(text), "\n"), func(line string) bool { return line == "" })
	public := flagsOf(newRootCommand())
	for _, o := range settings.Options() {
		if o.Audience != settings.ForNone {
			public = append(public, "variable "+o.Variable())
		}
	}
	packages := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(strings.TrimSpace(string(testenv.Run(t, nil, "go", "list", "-export", "-f", "{{.Export}}", path))))
	})
	for _, name := range []string{"", "/compile", "/blas", "/conv"} {
		pkg, err := packages.Import("github.com/wavetank/wavetank" + name)
		testenv.Check(t, err)
		public = append(public, exportsOf(pkg)...)
	}

	for _, line := range promised {
		if !slices.Contains(public, line) {
			t.Errorf("this was promised, and is gone: %s", line)
		}
	}
	for _, line := range public {
		if !slices.Contains(promised, line) && !*promise {
			t.Errorf("this is new; to promise it, run the test with -promise: %s", line)
		}
	}
	if *promise {
		all := slices.Compact(slices.Sorted(slices.Values(append(promised, public...))))
		testenv.Check(t, os.WriteFile(list, []byte(strings.Join(all, "\n")+"\n"), 0o666))
	}
}

func flagsOf(cmd *cobra.Command) (lines []string) {
	if cmd.Hidden {
		return nil
	}
	path := "command " + cmd.CommandPath()
	lines = append(lines, path)
	cmd.NonInheritedFlags().VisitAll(func(f *pflag.Flag) {
		if !f.Hidden {
			lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s --%s -%s", path, f.Name, f.Shorthand), " -"))
		}
	})
	for _, sub := range cmd.Commands() {
		lines = append(lines, flagsOf(sub)...)
	}
	return lines
}

func exportsOf(pkg *types.Package) (lines []string) {
	add := func(owner string, o types.Object, detail string) {
		if o.Exported() {
			lines = append(lines, fmt.Sprintf("go %s.%s%s %s", pkg.Name(), owner, o.Name(), detail))
		}
	}
	for _, name := range pkg.Scope().Names() {
		switch o := pkg.Scope().Lookup(name).(type) {
		case *types.Const:
			add("", o, fmt.Sprint(spelled(o.Type()), " = ", o.Val()))
		case *types.TypeName:
			if !o.Exported() {
				continue
			}
			methods := types.NewMethodSet(types.NewPointer(o.Type()))
			switch shape := o.Type().Underlying().(type) {
			case *types.Struct:
				add("", o, "struct")
				for field := range shape.Fields() {
					add(name+".", field, spelled(field.Type()))
				}
			case *types.Interface:
				add("", o, "interface")
				methods = types.NewMethodSet(shape)
			default:
				add("", o, spelled(shape))
			}
			for method := range methods.Methods() {
				add(name+".", method.Obj(), spelled(method.Type()))
			}
		default:
			add("", o, spelled(o.Type()))
		}
	}
	return lines
}

// spelled leaves out the names of a function's parameters, which may change.
func spelled(t types.Type) string {
	f, isFunction := t.(*types.Signature)
	if !isFunction {
		return types.TypeString(t, (*types.Package).Name)
	}
	list := func(tuple *types.Tuple) (each []string) {
		for v := range tuple.Variables() {
			each = append(each, spelled(v.Type()))
		}
		return each
	}
	parameters := list(f.Params())
	if last := len(parameters) - 1; f.Variadic() {
		parameters[last] = "..." + strings.TrimPrefix(parameters[last], "[]")
	}
	results := list(f.Results())
	return strings.TrimSpace(fmt.Sprintf("func(%s) %s", strings.Join(parameters, ", "), strings.Join(results, ", ")))
}
