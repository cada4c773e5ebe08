package blas

import (
	"testing"

	"github.com/wavetank/wavetank/internal/tile"
	"github.com/wavetank/wavetank/internal/tile/tiletest"
)

func TestPrebuiltKernelsAreFresh(t *testing.T) { tiletest.CheckPrebuilt(t, tile.GEMM, source) }
