package test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

var stageHeading = regexp.MustCompile(`(?m)^== (.+): (block|region) at 0x\S+, after (\w+)$`)

func TestDumpJITShowsOnlyTheKernelsThatMatch(t *testing.T) {
	t.Parallel()
	program := gfx90a.compile(t, "testdata/twokernels.hip", "-O3")
	onEachEngine(t, func(t *testing.T, engine string) {
		o := run(t, "--engine", engine, "--dump-jit", "incr*", program)
		o.mustSucceed(t)
		if o.stdout != "-200\n" {
			t.Errorf("the program printed %q, want -200", o.stdout)
		}
		passes := map[string]string{} // by the kind of translation
		for _, heading := range stageHeading.FindAllStringSubmatch(o.stderr, -1) {
			function, kind, pass := heading[1], heading[2], heading[3]
			if function != "increment(unsigned int*)" {
				t.Fatalf("it shows a stage of %s", function)
			}
			passes[kind] += pass + " "
		}
		if engine == "interp" {
			if len(passes) > 0 {
				t.Errorf("the interpreter translates nothing, but: %v", o)
			}
			return
		}
		for kind, want := range map[string]string{
			"block":  "lift build prune lower place emit ",
			"region": "build guards shortcuts prune lower place emit ",
		} {
			if !strings.HasPrefix(passes[kind], want) {
				t.Errorf("the passes of a %s are %q, want them to start with %q", kind, passes[kind], want)
			}
		}
		// Each heading comes with its text: GPU instructions, a graph, and at last the host's instructions.
		lacks := func(text string) bool { return !strings.Contains(o.stderr, text) }
		if slices.ContainsFunc([]string{"global_store_dword", "= locate", "vpaddd"}, lacks) {
			t.Errorf("a stage is missing its text: %v", o)
		}
	})
}
