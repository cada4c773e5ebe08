package lift

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/isa/llvmmc"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/testenv"
)

// executed holds the mnemonics that a [rig] has run to their end. Each test
// that uses one compares what they did with something other than this package.
var executed = map[string]bool{}

// validated is a source that refuses a meaning which is not valid IR. A [rig] fetches
// through it, so every meaning is validated, in each form that a test executes.
type validated struct{ *Source }

func (v validated) Fetch(pc uint64, mode ir.Mode) (*ir.Instruction, error) {
	in, err := v.Source.Fetch(pc, mode)
	if err != nil {
		return nil, err
	}
	if err := in.Validate(); err != nil {
		return nil, fmt.Errorf("%w, in\n%v", err, in)
	}
	return in, nil
}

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
