package test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

// A change is a script that sets up a project, and one that then changes what it gives from one thing to another.
type change struct{ before, after string }

// These keep each file's date, as a copy or an archive may.
const cacheTools = `set -e
	backdate() { touch -t 200001010000 "$1"; }
	put() { file=$1; shift; mkdir -p "$(dirname "$file")"; printf '%s\n' "$@" >"$file"; backdate "$file"; }
	`

const programTools = cacheTools + `export WAVETANK_COMPILER=$1 ROCM_PATH=$2
	archive() {
		put f.c "int f(void) { return $2; }"; cc -c f.c
		mkdir -p $1; ar rcD $1/libf.a f.o; backdate $1/libf.a
	}
	program() {
		put app.hip '#include <hip/hip_runtime.h>' '#include <cstdio>' "$1" "int main() { printf(\"%d\\n\", $2); }"
	}
	caller() { program 'extern "C" int f();' 'f()'; }
	configured() {
		put clang '#!/bin/sh' "exec $WAVETANK_COMPILER --config-user-dir='$PWD' \"\$@\""
		chmod +x clang; WAVETANK_COMPILER=$PWD/clang
	}
	`

func TestRunSeesEveryChange(t *testing.T) {
	t.Parallel()
	clang := findCompiler(t, "clang-22")
	for name, c := range map[string]change{
		"a library on LIBRARY_PATH": {`caller; archive a 1; export LIBRARY_PATH=a WAVETANK_CFLAGS=-lf`, `archive a 2`},
		"a library that hides it": {
			`caller; archive b 1; export LIBRARY_PATH=a:b WAVETANK_CFLAGS=-lf`, `archive a 2`,
		},
		"a library of a script": {
			`caller; archive a 1; put f.ld 'INPUT(a/libf.a)'; export WAVETANK_CFLAGS=f.ld`, `archive a 2`,
		},
		"a second source": {
			`program 'int f();' 'f()'; put f.cpp 'int f() { return 1; }'; export WAVETANK_CFLAGS=f.cpp`,
			`put f.cpp 'int f() { return 2; }'`,
		},
		"a header on CPATH": {
			`program '#include <n.h>' N; put b/n.h '#define N 1'; export CPATH=a:b`, `put a/n.h '#define N 2'`,
		},
		"a header's columns": {
			`program '#include "n.h"' 'f() - 31'; put n.h 'inline int f() { return  0 +   __builtin_COLUMN(); }'`,
			`put n.h 'inline int f() { return  0 +    __builtin_COLUMN(); }'`,
		},
		"an embedded file": {"program 'char n[] = {\n#embed \"n\"\n};' 'n[0] - 48'; put n 1", `put n 2`},
		"a directive in pieces": {
			`program 'asm(".data\nn: .inc" "bin \"n\"\n.text"); extern char n;' 'n - 48'; put n 1`, `put n 2`,
		},
		"the date": {`program '' '__DATE__[5] - 48'; export SOURCE_DATE_EPOCH=0`, `export SOURCE_DATE_EPOCH=86400`},
		"a configuration file": {
			"program 'struct s { char a; short b; };' 'alignof(s)'; put clang++.cfg -fpack-struct=1; configured",
			`put clang++.cfg -fpack-struct=2`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const run = "; wavetank run app.hip; "
			newUser(t).sees("1\n2\n", programTools+c.before+run+c.after+run, clang, testenv.ROCm(t))
		})
	}
}

const objectTools = cacheTools + `compiler=$1 source=k.s; put k.s ''
	object() {
		put f.s .data ".globl $1" "$1: .long 0"
		clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx90a -mcode-object-version=4 -c f.s -o libf.a; backdate libf.a
	}
	bitcode() { put k.ll 'module asm ".include \22part\22"'; llvm-as-15 k.ll; source=k.bc; }
	part() { put part .data ".globl $1" "$1: .long 0"; }
	build() {
		wavetank cc $source -o out.co --compiler "$compiler" -- -mcode-object-version=4 $options
		grep -aoE 'first|other' out.co | uniq
	}
	`

func TestCodeObjectsSeeEveryChange(t *testing.T) {
	onEachCompiler(t, func(t *testing.T, compiler string, _ int) {
		for name, c := range map[string]change{
			"a library of a script": {`object first; put f.ld 'INPUT(libf.a)'; options=-Wl,f.ld`, `object other`},
			"a library's contents":  {`object first; options=-Wl,-L.,-lf`, `object other`},
			"an include in bitcode": {`bitcode; part first`, `part other`},
		} {
			o := newUser(t).types(objectTools+c.before+"; build; "+c.after+"; build", compiler)
			if o.stdout != "first\nother\n" {
				t.Errorf("%s: %v", name, o)
			}
		}
	})
}

func TestEachCompilerUsesTheCache(t *testing.T) {
	onEachCompiler(t, func(t *testing.T, compiler string, _ int) {
		d := newWorkDir(t).withROCm()
		testenv.Check(t, os.Mkdir(d.path("elsewhere"), 0o777))
		for _, folder := range []string{d.dir, d.path("elsewhere")} {
			cc := []string{"cc", d.path("roots.cl"), d.path("mark.s"), "-o", "out.co", "--compiler", compiler}
			line := slices.Concat([]string{"-C", folder}, d.env, []string{wavetank(t)}, cc)
			execute(t, nil, "env", line...).mustSucceed(t)
		}
		if entries, _ := filepath.Glob(d.path("cache/*")); len(entries) != 1 {
			t.Errorf("want one entry for both folders, got %v", entries)
		}
	})
}

func TestTheTemporaryFolderHidesNoHeader(t *testing.T) {
	onEachCompiler(t, func(t *testing.T, compiler string, _ int) {
		newUser(t).sees("right", cacheTools+`put name.h '#define NAME right'; put tmp/name.h '#define NAME wrong'
			put src/k.cl '#include "../name.h"
			kernel void NAME(void) {}'
			wavetank cc src/k.cl -o out.co --compiler "$1" -- -nogpulib; wavetank disasm out.co`, compiler)
	})
}
