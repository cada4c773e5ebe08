package test

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/wavetank/wavetank/internal/testenv"
)

const runtimeSource = "testdata/runtime.hip"

var soak = flag.Duration("soak", 2*time.Second, "how long TestManyHostThreads runs")

func TestSeveralGPUs(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, p platform) {
		program := p.compile(t, runtimeSource, "-O3")
		run(t, "--gpus", "3", program, "peer_copies", "peer_access").mustSucceed(t)
		run(t, "--gpus", "4", "env", "ROCR_VISIBLE_DEVICES=3,1,0", program, "peer_copies").mustSucceed(t)
		o := run(t, "--gpus", "2", program, "peer_without_access")
		o.mustFail(t, "this GPU has no access", "hipDeviceEnablePeerAccess")
	})
}

func TestOutOfMemoryIsAnError(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, p platform) {
		run(t, p.compile(t, runtimeSource, "-O3"), "out_of_memory").mustSucceed(t)
	})
}

// HIP 5.2 has no virtual memory management.
func TestVirtualMemory(t *testing.T) {
	t.Parallel()
	run(t, gfx942.compile(t, runtimeSource, "-O3"), "virtual_memory").mustSucceed(t)
}

func TestManyHostThreads(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, p platform) {
		program := p.compile(t, runtimeSource, "-O3")
		run(t, "env", fmt.Sprint("MILLISECONDS=", soak.Milliseconds()), program, "many_threads").mustSucceed(t)
	})
}

func TestEmptyScratchPool(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, p platform) {
		run(t, "--scratch-pool", "0", p.compile(t, runtimeSource, "-O3"), "one_launch").mustSucceed(t)
		o := run(t, "--scratch-pool", "0", p.compile(t, faultsSource, "-O3"), "deep_recursion")
		o.mustFail(t, "out of scratch memory", "--scratch-pool")
	})
}

func TestInjectedRevocation(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, p platform) {
		o := run(t, "--inject", "revoke:1", p.compile(t, runtimeSource, "-O3"), "one_launch")
		o.mustFail(t, "kernel scale.*was revoked")
	})
}

func TestTimeout(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, p platform) {
		for _, script := range []string{`exec "$0" endless`, `"$0" endless; true`} {
			o := run(t, "--timeout", "0.5", "sh", "-c", script, p.compile(t, runtimeSource, "-O3"))
			o.mustFail(t, `kernel runaway\(.* passed the time limit of 500ms`, `1 wave at s_`)
			if o.state.ExitCode() != 124 {
				t.Errorf("want status 124: %v", o)
			}
		}
	})
}

func TestInterruptDuringAKernel(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, p platform) {
		tool, program := wavetank(t), p.compile(t, runtimeSource, "-O3")
		ctx, cancel := context.WithTimeout(t.Context(), hangLimit)
		defer cancel()
		cmd := command(ctx, t.TempDir(), "env", "--default-signal", tool, "run", program, "endless")
		out, err := cmd.StdoutPipe()
		testenv.Check(t, err)
		testenv.Check(t, cmd.Start())
		line, _ := bufio.NewReader(out).ReadString('\n')
		testenv.Check(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGINT))
		_ = cmd.Wait() // judged by its state
		if line != "started\n" || cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGINT {
			t.Errorf("printed %q, and ended with %v", line, cmd.ProcessState)
		}
	})
}

func TestProgressOnATerminal(t *testing.T) {
	t.Parallel()
	line := fmt.Sprintf("TERM=xterm %q run --timeout 3 %q endless", wavetank(t), gfx90a.compile(t, runtimeSource, "-O3"))
	o := execute(t, nil, testenv.Tool(t, "script"), "-qc", line, "/dev/null")
	if !strings.Contains(o.stdout, "0% after 2s, 0 of 1 workgroups of runaway(") {
		t.Errorf("no progress was shown: %v", o)
	}
}

func TestARefusedModuleIsTheLastError(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, p platform) {
		program := p.buildHostProgram(t, "last_error", "testdata/last_error.cpp")
		const script = `head -c 500 "$3" >cut.co
			for file in "$3" cut.co; do wavetank run --gpu $2 "$1" "$file"; done`
		newUser(t).sees("loaded\nrefused\n", script, program, p.gpu, compileModule(t, p.gpu, 4, 1))
	})
}
