package test

import (
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/hsa/hsatest"
)

func TestEachImageCall(t *testing.T) {
	t.Parallel()
	hsatest.System(t)
	program := build(t, "images", "cc", "testdata/images.c", "-lhsa-runtime64", "-ldl")
	o := run(t, "--gpu", "gfx1100", program)
	o.mustSucceed(t)
	if strings.Count(o.stderr, "\n") != 1 || !strings.Contains(o.stderr, "cannot use the layout") {
		t.Errorf("want one refusal: %v", o)
	}
}
