package conv

import (
	"testing"

	"github.com/wavetank/wavetank/internal/kernels/tile"
	"github.com/wavetank/wavetank/internal/kernels/tile/tiletest"
)

func TestPrebuiltKernelsAreFresh(t *testing.T) { tiletest.CheckPrebuilt(t, tile.Conv, source) }
