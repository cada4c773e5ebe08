package main

import (
	"fmt"
	"io"
	"strings"
	"time"
)

// print writes an attempt in hipblaslt-bench's columns.
func (j *gemmJob) print(w io.Writer, a attempt, named bool) {
	r := new(row)
	if j.withTitle {
		put(r, "function", j.Function)
	}
	j.describe(r)
	if j.SplitK > 0 {
		put(r, "splitK", a.SplitK)
	}
	if a.Band > 0 {
		put(r, "wgm", a.Band)
	}
	nanoseconds := func(d time.Duration) float64 { return float64(max(d, 1)) }
	put(r, "hipblaslt-Gflops", sixDigits(j.Flops()/nanoseconds(a.time)))
	put(r, "hipblaslt-GB/s", sixDigits(j.Bytes()/nanoseconds(a.time)))
	put(r, "us", sixDigits(nanoseconds(a.time)/1e3))
	if j.verify {
		put(r, "CPU-Gflops", sixDigits(j.Flops()/nanoseconds(a.HostTime)))
		put(r, "CPU-us", sixDigits(nanoseconds(a.HostTime)/1e3))
		put(r, "norm_error", sixDigits(a.NormError))
		atol, rtol := sixDigits(a.Atol), sixDigits(a.Rtol)
		if a.Atol == 0 {
			atol, rtol = "failed", "failed"
		}
		put(r, "atol", atol)
		put(r, "rtol", rtol)
	}
	fmt.Fprintf(w, "[%d]:%s\n    %s\n", a.number, strings.Join(r.names, ","), strings.Join(r.values, ","))
	if named {
		fmt.Fprintf(w, "    --Solution index: %d\n    --Solution name:  %s\n    --kernel name:    %[2]s\n", a.Index, a.Name)
	}
}

func (j *gemmJob) describe(r *row) {
	put(r, "transA", j.A.Op())
	put(r, "transB", j.B.Op())
	put(r, "grouped_gemm", j.Groups)
	put(r, "batch_count", j.Batch)
	put(r, "m", j.M)
	put(r, "n", j.N)
	put(r, "k", j.K)
	put(r, "alpha", sixDigits(j.Alpha.Value))
	put(r, "lda", j.A.Leading)
	put(r, "stride_a", j.A.Stride)
	put(r, "beta", sixDigits(j.Beta.Value))
	put(r, "ldb", j.B.Leading)
	put(r, "stride_b", j.B.Stride)
	put(r, "ldc", j.C.Leading)
	put(r, "stride_c", j.C.Stride)
	put(r, "ldd", j.D.Leading)
	put(r, "stride_d", j.D.Stride)
	put(r, "a_type", j.A.Type)
	put(r, "b_type", j.B.Type)
	put(r, "c_type", j.C.Type)
	put(r, "d_type", j.D.Type)
	put(r, "compute_type", j.Compute)
	put(r, "scaleA", j.ScaleA)
	put(r, "scaleB", j.ScaleB)
	put(r, "scaleC", bit(j.ScaleC))
	put(r, "scaleD", bit(j.ScaleD))
	put(r, "amaxD", bit(j.AmaxD))
	put(r, "swizzle_a", bit(j.A.Swizzled))
	put(r, "swizzle_b", bit(j.B.Swizzled))
	put(r, "activation_type", j.Activation)
	put(r, "bias_vector", bit(j.HasBias))
	put(r, "bias_type", j.BiasType())
	put(r, "aux_type", j.E.Type)
	// These give what was done, whatever was asked.
	put(r, "rotating_buffer", 0)
	put(r, "flush", 0)
	put(r, "use_gpu_timer", 0)
}
