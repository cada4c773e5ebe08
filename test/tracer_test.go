package test

import (
	"bytes"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/hsa/hsatest"
	"github.com/wavetank/wavetank/internal/testenv"
)

// buildTool compiles a tool against AMD's headers. That of ROCm 6.3 is older than the runtime, as tools often are.
func buildTool(t *testing.T, name string, headers hsatest.Headers, flags ...string) string {
	t.Helper()
	flags = append(flags, "-std=c++17", "-shared", "-fPIC", "-I"+headers.Include)
	return build(t, "lib"+name+".so", "g++", "testdata/"+name+".cpp", flags...)
}

func buildTracer(t *testing.T) string { return buildTool(t, "tracer", hsatest.ROCm(t), "-O1") }

func TestATracerSeesEachDispatchAndCopy(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, p platform) { testTracing(t, p, "OnLoad", "HSA_TOOLS_LIB="+buildTracer(t)) })
}

// testTracing runs a program with the variables that attach the tracer in some way.
func testTracing(t *testing.T, p platform, way string, variables ...string) {
	program := p.compile(t, "testdata/traced.hip", "-O2")
	o, report := runWithStats(t, append(append([]string{"env"}, variables...), program)...)
	o.mustSucceed(t)
	lines, dispatches := map[string]uint64{}, map[string]uint64{}
	var ownCode []byte
	for line := range strings.Lines(o.stdout) {
		words := strings.Fields(line)
		lines[strings.Join(words, " ")]++
		switch words[0] {
		case "dispatch":
			dispatches[codeobj.Demangle(words[1])]++
		case "code":
			ownCode = append(ownCode, readCodeURI(t, words[1], program)...)
		}
	}
	for line, want := range map[string]uint64{
		"attached " + way: 1, "result 2212": 1, "kernel 0": 1, "kernel 1": 1, "kernel 2": 1,
		"dispatch increment.kd main": 205, "dispatch with_scratch.kd main": 1, "dispatch in_a_graph.kd main": 2,
		"dispatch prints.kd other": 3, "copy 3145728": 1, "copy 262144": 1, "copy 1048576": 1, "scratch 3": 1,
	} {
		if lines[line] != want {
			t.Errorf("%q came %d times, want %d", line, lines[line], want)
		}
	}
	for _, k := range report.Kernels { // HIP's own are among them
		if dispatches[k.Name] != k.Dispatches {
			t.Errorf("the tracer saw %d dispatches of %s, and %d ran", dispatches[k.Name], k.Name, k.Dispatches)
		}
	}
	if !bytes.HasPrefix(ownCode, []byte("\x7fELF")) || !bytes.Contains(ownCode, []byte("increment.kd")) {
		t.Error("no URI leads to the program's code object")
	}
	if t.Failed() || o.stderr != "" {
		t.Errorf("the tracer printed %v\n%s", lines, o.stderr)
	}
}

// readCodeURI returns what a code object's URI names, if that is a part of a file.
func readCodeURI(t *testing.T, uri, file string) []byte {
	t.Helper()
	u := testenv.Must(url.Parse(uri))
	if u.Path != file {
		return nil
	}
	part := testenv.Must(url.ParseQuery(u.Fragment))
	offset, size := testenv.Must(strconv.Atoi(part.Get("offset"))), testenv.Must(strconv.Atoi(part.Get("size")))
	return readFile(t, file)[offset:][:size]
}

// buildStarter returns a program that starts and ends HSA twice.
func buildStarter(t *testing.T) string {
	t.Helper()
	return build(t, "starts", "cc", "testdata/starts.c", filepath.Join(testenv.ROCm(t), "lib", "libhsa-runtime64.so.1"),
		"-Wl,--allow-shlib-undefined")
}

// fields formats the name of each function in one of a header's structures.
func fields(header, structure, pattern, format string) (list string) {
	_, body, _ := strings.Cut(header, "struct "+structure+" {")
	body, _, _ = strings.Cut(body, "\n}")
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(body, -1) {
		list += fmt.Sprintf(format, match[1])
	}
	return list
}

func TestTablesAgreeWithAMDsHeaders(t *testing.T) {
	t.Parallel()
	headers := hsatest.Newest(t)
	read := func(name string) string { return string(readFile(t, filepath.Join(headers.Include, "hsa", name))) }
	var slots strings.Builder
	for _, table := range [][2]string{
		{"CoreApiTable", "core_"}, {"AmdExtTable", "amd_ext_"}, {"FinalizerExtTable", "finalizer_ext_"},
		{"ImageExtTable", "image_ext_"}, {"PcSamplingExtTable", "pc_sampling_ext_"},
	} {
		slots.WriteString(fields(read("hsa_api_trace.h"), table[0], `(\w+)_fn;`, "SLOT("+table[1]+",%s)"))
	}
	images := fields(read("hsa_ext_image.h"), "hsa_ext_images_1_pfn_s", `\(\*(hsa_\w+)\)`, "IMAGE(%s)")
	if images == "" {
		t.Fatal("found no table of images in the header")
	}
	tool := buildTool(t, "slots", headers, "-DSLOTS="+slots.String(), "-DIMAGES="+images,
		fmt.Sprint("-DNEWEST=", testenv.Full))
	o := run(t, "env", "HSA_TOOLS_LIB="+tool, "CODE_OBJECT="+compileModule(t, gfx90a.gpu, 4, 4), buildStarter(t))
	o.mustSucceed(t)
	const toolsOnly = "not exported: hsa_amd_queue_intercept_create\nnot exported: hsa_amd_queue_intercept_register\n" +
		"not exported: hsa_amd_runtime_queue_create_register\n"
	if o.stdout != toolsOnly+"running\nended\n"+toolsOnly || o.stderr != "" {
		t.Error(o)
	}
}

func TestUnusualQueues(t *testing.T) {
	t.Parallel()
	tool := "HSA_TOOLS_LIB=" + buildTool(t, "queues", hsatest.ROCm(t))
	o := run(t, "env", tool, buildStarter(t))
	o.mustSucceed(t)
	const once = "inner 0\ninner 0\ninner 1\ninner 1\n"
	if o.stdout != once+"running\nended\n"+once || o.stderr != "" {
		t.Error(o)
	}
	run(t, "env", tool, "WRITE_LATE=1", buildStarter(t)).mustFail(t, "writer was called outside its handler")
}

func TestToolsLoadInOrder(t *testing.T) {
	t.Parallel()
	tool := func(name string, flags ...string) string {
		flags = append(flags, "-shared", "-fPIC", `-DNAME="`+name+`"`)
		return build(t, "libtool-"+name+".so", "cc", "testdata/tool.c", flags...)
	}
	late := tool("late", "-DPRIORITY=50", "-Wl,--hash-style=sysv")
	early, twice := tool("early", "-DPRIORITY=0", "-Wl,--hash-style=gnu"), tool("twice", "-DPRIORITY=9")
	refuses, spaced := tool("refuses"), filepath.Join(t.TempDir(), "a tool.so")
	testenv.Check(t, os.Symlink(tool("spaced"), spaced))
	o := run(t, "sh", "-c", `LD_PRELOAD=$LD_PRELOAD:$1 HSA_TOOLS_LIB=$2 exec "$3"`, "sh",
		strings.Join([]string{late, tool("unmarked"), twice, early}, ":"),
		fmt.Sprintf(`%s  "%s" missing.so %s libm.so.6`, twice, spaced, refuses), buildStarter(t))
	o.mustSucceed(t)
	const first = ", after missing.so"
	all := first + ", after " + refuses + ", after libm.so.6"
	loads := fmt.Sprintf("load twice%s\nload spaced%[1]s\nload refuses%[1]s\nload early%s\nload late%[2]s\n", first, all)
	const unloads = "unload late\nunload early\nunload spaced\nunload twice\n"
	if want := loads + "running\n" + unloads + "ended\n" + loads + unloads; o.stdout != want {
		t.Errorf("want:\n%s%v", want, o)
	}
	for _, reason := range []string{"missing.so: cannot open", "has returned false", "no function OnLoad"} {
		if !strings.Contains(o.stderr, reason) {
			t.Errorf("want %q: %v", reason, o)
		}
	}
}
