package process

import (
	"os"
	"testing"

	"github.com/wavetank/wavetank/internal/hsa/hsatest"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/run/settings"
	"github.com/wavetank/wavetank/internal/testenv"
)

// A file left in the folder of records would make `wavetank run` wait for the process as a user of the GPU.
func TestFailedOpenLeavesNoSignOfUsingTheGPU(t *testing.T) {
	records := t.TempDir()
	h := hsatest.NewHost(record.DirVariable + "=" + records)
	host := Host{LookupEnv: h.LookupEnv, MemoryAtHand: h.MemoryAtHand, Stderr: h}
	if _, err := Open(host, settings.Settings{Threads: -1}); err == nil {
		t.Fatal("a device without threads has opened")
	}
	if left := testenv.Must(os.ReadDir(records)); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}
