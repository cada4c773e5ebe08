//go:build full

package test

import (
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

func TestRocSPARSE(t *testing.T) {
	t.Parallel()
	testenv.RocSPARSE(t)
	program := gfx90a.compile(t, "testdata/rocsparse.hip", "-O3", hostOnly, "-lrocsparse")
	checkLibrary(t, program)

	// The workgroups of these spin on each other, and must finish however few may be resident or running.
	spinning := []string{"csrsv_f32_large", "csrmv_analysed_f32_large"}
	t.Run("cus=1", func(t *testing.T) { runCases(t, spinning, "--cus", "1", program) })
	t.Run("threads=1", func(t *testing.T) { runCases(t, spinning, "--threads", "1", program) })
}

func TestRocSPARSEDisassembly(t *testing.T) {
	t.Parallel()
	checkDisassembly(t, testenv.RocSPARSE(t), testenv.Extent(8, 1))
}
