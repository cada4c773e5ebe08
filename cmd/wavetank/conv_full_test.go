//go:build full

package main

import (
	"path/filepath"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

func TestConvVerifiesNetworks(t *testing.T) {
	resNet, err := filepath.Abs("../../examples/resnet50.log")
	testenv.Check(t, err)
	const others = `MIOpenDriver conv -n 2 -c 128 -H 28 -W 28 -k 128 -p 1 -q 1 -g 32
		MIOpenDriver convfp16 -n 1 -c 96 -H 56 -W 56 -k 96 -p 1 -q 1 -u 2 -v 2 -g 96
		MIOpenDriver convbfp16 -n 1 -c 64 -H 33 -W 33 -k 48 -p 6 -q 6 -l 6 -j 6 -I NHWC -f NHWC -O NHWC
		MIOpenDriver conv -n 1 -c 16 -H 20 -W 20 -k 32 -p 1 -q 1 ` +
		`--in_d 9 --fil_d 3 --pad_d 1 --conv_stride_d 2 --dilation_d 1 --spatial_dim 3
		MIOpenDriver convfp16 -n 2 -c 8 -H 9 -W 9 -k 8 ` +
		`--in_d 9 --dilation_d 2 --spatial_dim 3 -I NDHWC -f NDHWC -O NDHWC -g 2`
	for _, gpu := range []string{"gfx90a", "gfx942"} {
		checkAll(t, []script{
			{`wavetank conv --from "$RESNET"` + verified, exited(0), "78\n", "26 succeeded"},
			{`echo "$OTHERS" | wavetank conv --from -` + verified, exited(0), "15\n", "5 succeeded"},
		}, "WAVETANK_GPU="+gpu, "RESNET="+resNet, "OTHERS="+others)
	}
}
