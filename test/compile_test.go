package test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/testenv"
)

const (
	vgprForm  = "-amdgpu-mfma-vgpr-form"
	ccRefusal = 125
)

// onEachCompiler runs a test, in parallel, with each clang and each COMGR.
func onEachCompiler(t *testing.T, test func(t *testing.T, compiler string, llvm int)) {
	t.Helper()
	t.Parallel()
	versions := map[string]int{"clang-15": 15, "clang-19": 19, "clang-22": 22, "comgr-2.4": 15, "comgr-2.8": 19}
	for name, llvm := range versions {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, findCompiler(t, name), llvm)
		})
	}
}

func findCompiler(t *testing.T, name string) string {
	t.Helper()
	testenv.Check(t, dependOn("compile"))
	switch name {
	case "comgr-2.4":
		paths, _ := filepath.Glob("/usr/lib/*/libamd_comgr.so.2.4*")
		if len(paths) == 0 {
			testenv.Missing(t, "libamd-comgr2")
		}
		return paths[0]
	case "comgr-2.8":
		testenv.Tool(t, "clang-19") // for its headers
		return filepath.Join(testenv.ROCm(t), "lib", "libamd_comgr.so.2.8")
	default:
		testenv.Tool(t, strings.Replace(name, "clang", "ld.lld", 1))
		return testenv.Tool(t, name)
	}
}

// A workDir is a folder to compile in, with a cache of its own.
type workDir struct {
	t   *testing.T
	dir string
	env []string
}

func newWorkDir(t *testing.T) *workDir {
	t.Helper()
	d := &workDir{t: t, dir: t.TempDir()}
	testenv.Check(t, os.CopyFS(d.dir, os.DirFS("testdata/compile")))
	testenv.Check(t, os.Mkdir(d.path("tmp"), 0o777))
	d.env = []string{"WAVETANK_CACHE=" + d.path("cache"), "TMPDIR=" + d.path("tmp")}
	return d
}

// withROCm adds the headers and device libraries.
func (d *workDir) withROCm() *workDir {
	d.t.Helper()
	testenv.Tool(d.t, "hipcc")
	d.env = append(d.env, "ROCM_PATH="+testenv.ROCm(d.t))
	return d
}

func (d *workDir) path(name string) string { return filepath.Join(d.dir, name) }

func (d *workDir) write(name, text string) {
	d.t.Helper()
	testenv.Check(d.t, os.WriteFile(d.path(name), []byte(text), 0o666))
}

// wavetank runs the command, with arguments that hold no spaces.
func (d *workDir) wavetank(args ...string) outcome {
	d.t.Helper()
	return d.execute(wavetank(d.t), strings.Fields(strings.Join(args, " "))...)
}

// execute runs a program in the folder, with its variables.
func (d *workDir) execute(program string, args ...string) outcome {
	d.t.Helper()
	return execute(d.t, nil, "env", slices.Concat([]string{"-C", d.dir}, d.env, []string{program}, args)...)
}

// cc compiles into out.co, and returns that code object.
func (d *workDir) cc(args ...string) []byte {
	d.t.Helper()
	d.wavetank(append([]string{"cc -o out.co"}, args...)...).mustSucceed(d.t)
	return readFile(d.t, d.path("out.co"))
}

// refuses requires that cc ends in an orderly way, and leaves nothing behind.
func (d *workDir) refuses(args string, patterns ...string) {
	d.t.Helper()
	o := d.wavetank("cc -o refused.co", args)
	o.mustFail(d.t, patterns...)
	left, _ := os.ReadDir(d.path("tmp"))
	if _, err := os.Stat(d.path("refused.co")); err == nil || len(left) > 0 || o.state.ExitCode() != ccRefusal {
		d.t.Errorf("a wrong status, an output or temporary files %v: %v", left, o)
	}
}

func firstKernel(t *testing.T, data []byte) codeobj.KernelMetadata {
	t.Helper()
	object, err := codeobj.Parse(data)
	testenv.Check(t, err)
	return object.Kernels[0].Metadata()
}

func TestEachSpellingGivesTheObjectOrARefusal(t *testing.T) {
	spellings := []string{
		"-mllvm X", "-mllvm=X", "-mllvm -X", "-Xclang -mllvm -Xclang X", "-Xclang=-mllvm -Xclang=X",
		"-mllvm @alone", "@pair",
		"-Wl,-mllvm,X", "-Wl,-mllvm=X", "-Xlinker -mllvm -Xlinker X", "-Wl,-plugin-opt=X", "-Wp,-mllvm,X",
		"-Xpreprocessor -mllvm -Xpreprocessor X",
	}
	onEachCompiler(t, func(t *testing.T, compiler string, _ int) {
		d := newWorkDir(t)
		d.env = append(d.env, "CCC_OVERRIDE_OPTIONS=+-mllvm +-overridden")
		spell := func(spelling, option string) string {
			d.write("alone", option)
			d.write("pair", "-mllvm "+option)
			flags := regexp.MustCompile(`X$`).ReplaceAllString(spelling, option)
			return "product.ll --compiler " + compiler + " -- " + flags
		}
		// Every version has this option, which adds a wait after each instruction.
		const known = "-amdgpu-waitcnt-forcezero"
		codeSize := func(args string) int {
			object, err := codeobj.Parse(d.cc(args))
			testenv.Check(t, err)
			return len(object.Routines()[0].Code)
		}
		plain := codeSize(spell("-O3", ""))
		for _, spelling := range append(spellings, "-mllvm "+known+" -mllvm X") {
			if size := codeSize(spell(spelling, known)); size <= plain {
				t.Errorf("%s had no effect: %d bytes of code, and %d without it", spelling, size, plain)
			}
			d.refuses(spell(spelling, "-no-such-option"),
				"cannot compile product: .* does not accept -mllvm -no-such-option", "Unknown command line argument")
		}
		for list, pattern := range map[string]string{
			"-mllvm -amdgpu-early-inline-all=maybe": "does not accept .*\n.*'maybe' is invalid",
			"-mllvm -help":                          "makes no object",
			"-mllvm -version":                       "makes no object",
			"-mllvm":                                "has no option after it",
			"-mllvm align-all-functions":            "names no option",
			"--mllvm X":                             "write -mllvm",
			"-Wa,-mllvm,X":                          "write -mllvm",
			"--config=pair":                         "@FILE",
		} {
			d.refuses(spell(list, known), pattern)
		}
	})
}

func TestVGPRFormIsBuiltOrRefused(t *testing.T) {
	onEachCompiler(t, func(t *testing.T, compiler string, llvm int) {
		d := newWorkDir(t)
		text := string(readFile(t, d.path("product.ll")))
		d.write("attribute.ll", strings.Replace(text, `"16,256"`, `"16,256" "amdgpu-mfma-vgpr-form"`, 1))
		d.write("zero.ll", strings.Replace(text, "16,256", "0,0", 1))
		pin := "--gpu gfx942 --compiler " + compiler
		requests := []string{pin + " attribute.ll", pin + " zero.ll", pin + " product.ll -- -mllvm " + vgprForm}
		if llvm < 22 {
			refusal := "cannot compile product: " + regexp.QuoteMeta(compiler) + " .* does not accept -mllvm " + vgprForm
			for _, request := range requests {
				d.refuses(request, refusal)
			}
			return
		}
		launcher := hsaLauncher(t)
		for i, request := range append([]string{pin + " product.ll"}, requests...) {
			if got := firstKernel(t, d.cc(request)).AGPRs; i == 0 && got != 16 || i > 0 && got != 0 {
				t.Errorf("%s: %d AGPRs", request, got)
			}
			checkProduct(t, launcher, d.path("out.co"))
		}
	})
}

// checkProduct runs testdata/compile/product.ll. The layouts are those of v_mfma_f32_32x32x2_f32 in the CDNA3 manual.
func checkProduct(t *testing.T, l launcher, object string) {
	t.Helper()
	a, b, c := make([]float32, 64), make([]float32, 64), make([]float32, 64*16)
	for lane := range a {
		a[lane], b[lane] = float32(lane+1), float32(100-3*lane)
	}
	job := launch{object, []string{"product"}, 64, 64, []kernelArgument{readOnly(a), readOnly(b), updated(c)}}
	l.run(t, job, "--gpu", "gfx942")
	for at, got := range c {
		lane, register := at/16, at%16
		i, j := register/4*8+lane/32*4+register%4, lane%32
		if want := a[i]*b[j] + a[32+i]*b[32+j]; got != want {
			t.Fatalf("C[%d][%d] is %v, want %v", i, j, got, want)
		}
	}
}

func TestEachLanguageAlone(t *testing.T) {
	onEachCompiler(t, func(t *testing.T, compiler string, _ int) {
		d := newWorkDir(t).withROCm()
		launcher := hsaLauncher(t)
		d.env = append(d.env, "WAVETANK_CACHE=off") // which spares the preprocessor
		testenv.Run(t, nil, "llvm-as-15", d.path("roots.ll"))
		for _, file := range []string{"roots.hip", "roots.cl", "roots.ll", "roots.bc", "roots.s"} {
			if o := d.wavetank("cc -o out.co", file, "--compiler", compiler); !o.state.Success() || o.stderr != "" {
				t.Fatal(o)
			}
			x := []float32{1, 4, 16, 64}
			launcher.run(t, launch{d.path("out.co"), []string{"roots"}, 4, 4, []kernelArgument{updated(x)}})
			if want := []float32{1, 2, 4, 8}; !slices.Equal(x, want) {
				t.Errorf("%s: got %v, want %v", file, x, want)
			}
		}
	})
}

// The size of a workgroup is in the dispatch packet up to version 4, and among the hidden arguments after it.
func TestBitcodeGetsTheLibrariesOfItsVersion(t *testing.T) {
	t.Parallel()
	d := newWorkDir(t).withROCm()
	for _, version := range []string{"400", "600"} {
		d.write("size.ll", strings.Replace(string(readFile(t, "testdata/compile/size.ll")), "400", version, 1))
		testenv.Run(t, nil, "llvm-as-22", d.path("size.ll"))
		d.cc("size.bc --compiler", findCompiler(t, "clang-22"))
		d.wavetank("launch out.co --block 24 --arg out:u64:1:size.raw").mustSucceed(t)
		if size := binary.LittleEndian.Uint64(readFile(t, d.path("size.raw"))); size != 24 {
			t.Errorf("version %s: a workgroup of 24 has the size %d", version, size)
		}
	}
}

func TestAllLanguagesLinkIntoOneObject(t *testing.T) {
	onEachCompiler(t, func(t *testing.T, compiler string, llvm int) {
		d := newWorkDir(t).withROCm()
		gpu := map[int]string{15: "gfx90a", 19: "gfx942", 22: "gfx950"}[llvm]
		d.cc("reverse.hip halve.ll offset.cl mark.s --gpu", gpu, "--compiler", compiler)
		x, want := make([]float32, 64), make([]float32, 64)
		for i := range x {
			x[i], want[i] = float32(i*i), float32(63-i)/2+float32(int(1)<<(i%4))
		}
		job := launch{d.path("out.co"), []string{"reverse", "offset"}, 64, 64, []kernelArgument{updated(x)}}
		hsaLauncher(t).run(t, job, "--gpu", gpu)
		if !slices.Equal(x, want) {
			t.Errorf("got  %v\nwant %v", x, want)
		}
		if o := d.wavetank("disasm -k mark out.co"); !strings.Contains(o.stdout, "v_mov_b32_e32 v1, -1.0") {
			t.Errorf("the assembly is missing: %v", o)
		}
	})
}

func TestCompileErrorsShowTheDiagnostics(t *testing.T) {
	onEachCompiler(t, func(t *testing.T, compiler string, _ int) {
		d := newWorkDir(t).withROCm()
		d.write("bad.cl", "kernel void k(global int *x) {\n  *x = missing;\n}\n")
		d.refuses("bad.cl --compiler "+compiler,
			`(?m)^bad.cl:2:8: error: use of undeclared identifier 'missing'\n.*\*x = missing;`)
		d.write("bad.ll", "\ndefine nonsense")
		d.refuses("bad.ll --compiler "+compiler, `(?m)^bad.ll:2:8: error`)
	})
}

func TestDevicePrintfUsesHostcall(t *testing.T) {
	t.Parallel()
	d := newWorkDir(t).withROCm()
	kernel := firstKernel(t, d.cc("program.hip --gpu gfx950 --compiler", findCompiler(t, "clang-22"), "-- -DFACTOR=1"))
	if !slices.ContainsFunc(kernel.Args, func(a codeobj.Arg) bool { return a.Kind == "hidden_hostcall_buffer" }) {
		t.Errorf("the arguments are %v", kernel.Args)
	}
}

func TestRunCompilesSource(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, p platform) {
		findCompiler(t, "clang-22")
		d := newWorkDir(t).withROCm()
		d.env = append(d.env, "WAVETANK_CFLAGS=-DFACTOR=5")
		var entries []os.FileInfo
		for _, n := range []int{2, 4} {
			o := d.wavetank("run --gpu", p.gpu, "program.hip", fmt.Sprint(n))
			want := fmt.Sprintf("device: %d %.2f\n", 5*n, 1/float64(n))
			if o.state.ExitCode() != 3 || o.stdout != want || o.stderr != "" {
				t.Fatalf("want %q: %v", want, o)
			}
			paths, _ := filepath.Glob(d.path("cache/*.entry"))
			for _, path := range paths {
				info, err := os.Stat(path)
				testenv.Check(t, err)
				entries = append(entries, info)
			}
		}
		if len(entries) != 2 || !os.SameFile(entries[0], entries[1]) {
			t.Error("the second run did not use the cache")
		}
	})
}

func TestProcessesShareTheCache(t *testing.T) {
	t.Parallel()
	d := newWorkDir(t)
	d.env = append(d.env, "WAVETANK_COMPILER="+findCompiler(t, "clang-22"))
	const race = `for i in 1 2 3 4 5 6; do "$0" cc product.ll -o $i.co -- -mllvm -unroll-threshold=7 & done; wait`
	if o := d.execute("sh", "-c", race, wavetank(t)); o.stderr != "" {
		t.Fatal(o)
	}
	want := d.cc("product.ll --no-measure -- -mllvm -unroll-threshold=7")
	for i := range 6 {
		if !bytes.Equal(readFile(t, d.path(fmt.Sprint(i+1, ".co"))), want) {
			t.Errorf("process %d made another object", i+1)
		}
	}
	if left, err := os.ReadDir(d.path("cache")); len(left) != 2 {
		t.Errorf("want an answer and an object in the cache, got %v, %v", left, err)
	}
}

func TestTheCommandThatARefusalNamesCuresIt(t *testing.T) {
	t.Parallel()
	d := newWorkDir(t)
	request := "product.ll --no-measure --compiler " + findCompiler(t, "clang-19") + " -- -mllvm -unroll-threshold=7"
	o := d.wavetank("cc -o out.co", request)
	o.mustFail(t, "it is not known whether")
	_, cure, _ := strings.Cut(o.stderr, "run\n  wavetank ")
	d.wavetank(cure).mustSucceed(t)
	d.cc(request)
}

func TestOptionsCheckFindsDrift(t *testing.T) {
	t.Parallel()
	d := newWorkDir(t)
	const row = `{"19": {"accepted": true, "diagnostic": "", "compiler": "a fork"}}`
	d.write("table.json", `{"version": 1, "options": {"`+vgprForm+`": `+row+`}}`)
	o := d.wavetank("options check --table table.json --compiler", findCompiler(t, "clang-19"))
	o.mustFail(t, "table.json: it says that LLVM 19 accepts "+vgprForm+", but .*clang-19 .* refuses it",
		"wavetank options measure")
}

func TestMistakesWithSources(t *testing.T) {
	t.Parallel()
	d := newWorkDir(t).withROCm()
	d.env = append(d.env, "WAVETANK_COMPILER="+findCompiler(t, "clang-19"))
	d.write("libnone.so", "text")
	for args, pattern := range map[string]string{
		"cc halve.ll":                                  "name a source and the output",
		"cc absent.cl -o out":                          "absent.cl: no such file",
		"cc halve.ll -o halve.ll":                      "cannot write halve.ll, which is the name of source",
		"cc halve.ll -o absent/out":                    "cannot write absent/out",
		"cc halve.ll -o out --compiler absent":         `no compiler at "absent"`,
		"cc halve.ll -o out --compiler true":           "cannot read the version",
		"cc halve.ll -o out --compiler libnone.so":     "cannot load COMGR",
		"cc halve.ll -o out --no-measure -- -mllvm -x": "wavetank options measure --compiler .*clang-19 -- -mllvm -x",
		"run absent.hip":                               "no such file",
		"run offset.cl":                                "wavetank launch",
		"run --gpu gfx950 program.hip":                 "does not know gfx950",
		"options check --compiler absent":              "no compiler",
	} {
		d.wavetank(args).mustFail(t, pattern)
	}
	d.env = append(d.env, "WAVETANK_CFLAGS=-mllvm "+vgprForm)
	d.wavetank("run program.hip").mustFail(t, "cannot compile greet: .* does not accept")
}

func TestTheCommittedTableIsWhatCompilersSay(t *testing.T) {
	onEachCompiler(t, func(t *testing.T, compiler string, llvm int) {
		d := newWorkDir(t)
		d.wavetank("options check --compiler", compiler).mustSucceed(t)

		committed := readFile(t, inModule("internal", "optiontable", "options.json"))
		d.write("table.json", strings.ReplaceAll(string(committed), fmt.Sprintf(`"%d":`, llvm), `"7":`))
		pin := "--table table.json --compiler " + compiler
		d.wavetank("options check", pin).mustFail(t, fmt.Sprint("table.json: .* has no column for LLVM ", llvm))
		before := readFile(t, d.path("table.json"))
		d.wavetank("options measure", pin, "-- -mllvm -help").mustFail(t, "makes no object")
		if !bytes.Equal(before, readFile(t, d.path("table.json"))) {
			t.Error("an unclear result changed the table")
		}
		d.wavetank("options measure", pin).mustSucceed(t)
		d.wavetank("options check", pin).mustSucceed(t)
		verdict := map[bool]string{true: "accepted", false: "refused"}[llvm >= 22]
		rows := regexp.MustCompile(fmt.Sprintf(`%s +(7|%d) +%s`, vgprForm, llvm, verdict))
		if o := d.wavetank("options --table table.json"); len(rows.FindAllString(o.stdout, -1)) != 2 {
			t.Errorf("want the old column and the new: %v", o)
		}
	})
}
