package main

import (
	"context"
	_ "embed" // for the script
	"fmt"
	"os/exec"
	"strings"
)

// migraphxDriver has command lines for cases. It compiles a network for the GPU and for its reference target,
// runs both on one random input, and compares the outputs.
type migraphxDriver struct{}

func (migraphxDriver) list(func(...string) (string, error)) (names []string, err error) {
	for _, network := range []string{"convolutional.onnx", "transformer.onnx"} {
		// The error is relative to the largest output, and each limit is a few units in its last place.
		names = append(names, network+" --rms-tol 1e-6", network+" --fp16 --rms-tol 2e-3")
	}
	return names, nil
}

func (migraphxDriver) group(name string) string { return strings.Fields(name)[0] }

func (migraphxDriver) args(names []string) []string {
	return append([]string{"verify", "--gpu"}, strings.Fields(names[0])...)
}

// read is all that tells of a mismatch, since the program exits with 0 even then.
func (migraphxDriver) read(line string) (string, verdict) {
	switch {
	case strings.HasPrefix(line, "FAILED: "):
		return "", failed
	case strings.HasPrefix(line, "MIGraphX verification passed"):
		return "", passed
	}
	return "", none
}

// Debian's MIGraphX is linked to ROCm 6.4, and its MIOpen to 7.2. If the older libraries come first, all calls go to
// them: that hiprtc compiles nothing with the newer COMGR, and the newer rocBLAS crashes at exit in that HIP.
var migraphxSettings = append([]string{
	"LD_PRELOAD=libamdhip64.so.7:libhiprtc.so.7:librocblas.so.5",
	"MIGRAPHX_GPU_HIP_FLAGS=-Wno-error",  // the compiler has warnings that are newer than MIGraphX
	"MIGRAPHX_SET_GEMM_PROVIDER=rocblas", // on gfx942 it would choose hipBLASLt, which has no kernels for that
}, miopenSettings...)

//go:embed networks.py
var networksScript string

// writeNetworks puts the ONNX files in a folder.
func writeNetworks(ctx context.Context, folder string) error {
	cmd := exec.CommandContext(ctx, "python3", "-")
	cmd.Dir = folder
	cmd.Stdin = strings.NewReader(networksScript)
	output, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("writing the networks, which needs python3-onnx: %w\n%s", err, output)
	}
	return nil
}
