//go:build full

package test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/run/record"
)

var mi300 = platform{"gfx942", 64, hip72}

// pass runs cases whose peers speak on standard error.
func pass(t *testing.T, args ...string) {
	t.Helper()
	run(t, args...).mustSucceed(t)
}

func checkInTheRoot(t *testing.T, args ...string) outcome {
	t.Helper()
	line := inTheRoot(t, append([]string{wavetank(t), "check"}, args...)...)
	return execute(t, nil, line[0], line[1:]...)
}

func TestProcessesShareMemory(t *testing.T) {
	t.Parallel()
	program := mi300.compile(t, "testdata/sharing.hip", "-O3")
	pass(t, "--memory", "1G", program, "memory", "exported_during_a_kernel", "event", "virtual_memory", "killed_peer")
	run(t, program, "use_after_close").mustFail(t, "0 bytes into the freed 4000-byte device allocation")
	checkInTheRoot(t, program, "memory", "written_by_the_peer").mustSucceed(t)
	checkInTheRoot(t, program, "overrun").mustFail(t, "0 bytes past the end of the 4000-byte device allocation")
}

func TestManagedMemory(t *testing.T) {
	t.Parallel()
	program := mi300.compile(t, "testdata/managed.hip", "-O3")
	pass(t, program, "managed_memory", "advice", "address_hint")
	run(t, program, "own_memory").mustFail(t, "that is the host's memory.*HSA_XNACK=1")
	checkInTheRoot(t, program, "managed_overrun", "managed_after_free").mustFail(t,
		"past the end of the 4000-byte managed allocation", "(?s)use-after-free.*and freed\n.*case_managed_after_free")

	working := []string{program, "managed_memory", "advice", "own_memory", "changed_rights", "partly_registered"}
	onEachEngine(t, func(t *testing.T, engine string) {
		pass(t, append([]string{"--gpu", "gfx942:xnack+", "--engine", engine}, working...)...)
	})
	for name, want := range map[string]string{
		"null_pointer":       "is a null pointer",
		"after_munmap":       "read at unmapped address",
		"after_mprotect":     "has unmapped or protected host memory",
		"read_only":          "write at read-only address",
		"past_device_memory": "0 bytes past the end of the 4096-byte device allocation",
		"wavetanks_memory":   "read at unmapped address",
	} {
		run(t, "env", "HSA_XNACK=1", program, name).mustFail(t, "memory fault in kernel add.*", want)
	}
}

// This keeps every core busy, so it runs alone.
func TestCollectives(t *testing.T) {
	program := platform{"gfx90a", 64, hip72}.compile(t, "testdata/collectives.hip", "-O3", "-lrccl")
	for _, gpus := range []string{"2", "4"} {
		pass(t, "--gpus", gpus, program, "one_process")
		pass(t, "--gpus", gpus, program, "process_for_each_gpu")
	}
	o := run(t, "--gpus", "2", "--timeout", "3s", program, "peer_dies")
	o.mustFail(t, "kernel ncclDevKernel.* passed the time limit")
	if o.state.ExitCode() != record.StatusTimeout {
		t.Errorf("want status 124: %v", o)
	}
}

func TestSMISeesWhatAnotherProcessUses(t *testing.T) {
	t.Parallel()
	// The program is killed in its kernel, so that it cannot give anything back.
	const script = `mkfifo ready
		"$0" busy_on_the_second_gpu >ready &
		read line <ready
		amd-smi static --asic --json; amd-smi metric --usage --mem-usage --temperature --json
		kill -9 $!; wait
		amd-smi metric --usage --mem-usage --json`
	o := run(t, "--gpu", "gfx942", "--gpus", "2", "--memory", "2G", "sh", "-c", script,
		mi300.compile(t, "testdata/sharing.hip", "-O3"))
	type amount struct{ Value int }
	var reports [3]struct {
		GPUs []struct {
			ASIC struct {
				Name string `json:"market_name"`
				CUs  int    `json:"num_compute_units"`
			}
			Usage struct {
				Activity amount `json:"gfx_activity"`
			}
			Memory struct {
				Total amount `json:"total_vram"`
				Used  amount `json:"used_vram"`
			} `json:"mem_usage"`
			Temperature struct{ Hotspot string }
		} `json:"gpu_data"`
	}
	decoder := json.NewDecoder(strings.NewReader(o.stdout))
	for i := range reports {
		if err := decoder.Decode(&reports[i]); err != nil || len(reports[i].GPUs) != 2 {
			t.Fatalf("report %d: %v: %v", i, err, o)
		}
	}
	idle, busy, after := reports[1].GPUs[0], reports[1].GPUs[1], reports[2].GPUs[1]
	got := fmt.Sprint(reports[0].GPUs[1].ASIC, busy.Temperature, busy.Memory.Total,
		idle.Usage, busy.Usage, after.Usage, idle.Memory.Used.Value/500, busy.Memory.Used.Value/500, after.Memory.Used)
	if want := "{AMD Instinct MI300X (Wavetank) 304} {N/A} {2048} {{0}} {{100}} {{0}} 0 1 {0}"; got != want {
		t.Errorf("got  %s\nwant %s\n%v", got, want, o)
	}
}
