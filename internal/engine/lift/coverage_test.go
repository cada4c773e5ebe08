package lift

import (
	"flag"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/isa/llvmmc"
	"github.com/wavetank/wavetank/internal/testenv"
)

// executed holds the mnemonics that a [rig] has run to their end. Each test
// that uses one compares what they did with something other than this package.
var executed = map[string]bool{}

func TestEveryMeaningIsExecutedByATest(t *testing.T) {
	testenv.Tool(t, llvmmc.Tool)
	if flag.Lookup("test.run").Value.String() != "" { // the others may have been left out
		if out, err := exec.CommandContext(t.Context(), os.Args[0]).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	t.Parallel() // which waits for the others
	untested := slices.DeleteFunc(slices.Sorted(maps.Keys(realMnemonics())), func(m string) bool {
		_, defined := definitionOf(m)
		return executed[m] || !defined
	})
	if len(untested) > 0 {
		t.Errorf("no test executes these %d: %s", len(untested), strings.Join(untested, " "))
	}
}
