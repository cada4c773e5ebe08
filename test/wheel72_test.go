//go:build full

package test

import (
	"path/filepath"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

func TestStepsOfPyTorchsWheelOnHIP72(t *testing.T) {
	t.Parallel()
	from := filepath.Join(testenv.HIPRoot(t), "usr", "lib", "x86_64-linux-gnu")
	w := newWheel(t, from, "libamdhip64.so.7", "libamdhip64.so", "libhsa-1a2b3c4d.so.1")
	testWheel(t, gfx950, "python3", w.hsa, w.hip)
}
