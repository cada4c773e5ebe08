package settings

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wavetank/wavetank/internal/gpu"
)

// Injection asks for the address space to be invalidated at some stage of one dispatch.
type Injection struct {
	Dispatch uint64 // from 1, among all of the process
	Stage    gpu.Stage
}

var stages = []string{gpu.Running: "running", gpu.Queued: "queued", gpu.Setup: "setup"}

func (i Injection) String() string { return fmt.Sprintf("revoke:%d:%s", i.Dispatch, stages[i.Stage]) }

func parseInjection(text string) (Injection, error) {
	rest, revokes := strings.CutPrefix(strings.ToLower(strings.ReplaceAll(trimPasted(text), " ", "")), "revoke:")
	number, name, named := strings.Cut(rest, ":")
	n, err := strconv.ParseUint(number, 10, 64)
	stage := slices.Index(stages, name)
	if !revokes || err != nil || n == 0 || named && stage < 0 {
		return Injection{}, fmt.Errorf("%q is no fault: write revoke:N with N from 1, "+
			"and after it :queued, :setup or :running if you like", text)
	}
	return Injection{n, gpu.Stage(max(stage, 0))}, nil
}
