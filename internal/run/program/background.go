package program

import (
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/wavetank/wavetank/internal/run/child"
	"github.com/wavetank/wavetank/internal/run/hsalib"
	"github.com/wavetank/wavetank/internal/run/message"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/run/settings"
)

// awaitBackground waits for the processes that a program has left running, as far as they may yet run a kernel.
// It returns the signal, if any, that has cut the wait short.
func awaitBackground(relay *child.Relay, records string, s settings.Settings) syscall.Signal {
	left, stopped := relay.Await(child.Wait{
		Limit:  s.Wait.Or(settings.GPUWait),
		Grace:  s.Wait.Or(settings.OtherWait),
		Wanted: func(all []child.Process) []int { return gpuProcesses(all, records) },
		Notice: func(all []child.Process) {
			message.Note("waiting for what runs in the background: " + listProcesses(all))
		},
	})
	// Those that use the GPU are named by their records.
	users := record.Users(records)
	left = slices.DeleteFunc(left, func(p child.Process) bool { return slices.Contains(users, p.PID) })
	if len(left) > 0 && len(users) == 0 && stopped == 0 {
		message.Note("not waiting for " + listProcesses(left) + ": if that is to use the GPU later, give a longer --wait")
	}
	return stopped
}

// gpuProcesses returns those that use the GPU, and those that have loaded HIP and have yet to start it.
func gpuProcesses(all []child.Process, records string) []int {
	pids := record.Users(records)
	for _, p := range all {
		if !slices.Contains(pids, p.PID) && p.HasLoaded("libamdhip64") && !p.HasLoaded(hsalib.Core) {
			pids = append(pids, p.PID)
		}
	}
	return pids
}

func listProcesses(all []child.Process) string {
	const maxNamed = 5
	var names []string
	for _, p := range all[:min(len(all), maxNamed)] {
		names = append(names, p.String())
	}
	if len(all) > maxNamed {
		names = append(names, fmt.Sprintf("and %d more", len(all)-maxNamed))
	}
	return strings.Join(names, ", ")
}
