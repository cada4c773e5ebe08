package gemmbench

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/wavetank/wavetank/internal/cli/client"
)

// print writes an attempt in hipblaslt-bench's columns.
func (j *Job) print(w io.Writer, a attempt, named bool) {
	r := new(client.Row)
	if j.withTitle {
		r.Text("function", j.Function)
	}
	j.describe(r)
	if j.SplitK > 0 {
		r.Int("splitK", a.SplitK)
	}
	if a.Band > 0 {
		r.Int("wgm", a.Band)
	}
	nanoseconds := func(d time.Duration) float64 { return float64(max(d, 1)) }
	r.Float("hipblaslt-Gflops", j.Flops()/nanoseconds(a.time))
	r.Float("hipblaslt-GB/s", j.Bytes()/nanoseconds(a.time))
	r.Float("us", nanoseconds(a.time)/1e3)
	if j.verify {
		r.Float("CPU-Gflops", j.Flops()/nanoseconds(a.HostTime))
		r.Float("CPU-us", nanoseconds(a.HostTime)/1e3)
		r.Float("norm_error", a.NormError)
		if a.Atol == 0 {
			r.Text("atol", "failed")
			r.Text("rtol", "failed")
		} else {
			r.Float("atol", a.Atol)
			r.Float("rtol", a.Rtol)
		}
	}
	fmt.Fprintf(w, "[%d]:%s\n    %s\n", a.number, strings.Join(r.Names, ","), strings.Join(r.Values, ","))
	if named {
		fmt.Fprintf(w, "    --Solution index: %d\n    --Solution name:  %s\n    --kernel name:    %[2]s\n",
			a.Index, a.Name)
	}
}

func (j *Job) describe(r *client.Row) {
	r.Text("transA", j.A.Op())
	r.Text("transB", j.B.Op())
	r.Int("grouped_gemm", j.Groups)
	r.Int("batch_count", j.Batch)
	r.Int("m", j.M)
	r.Int("n", j.N)
	r.Int("k", j.K)
	r.Float("alpha", j.Alpha.Value)
	r.Int("lda", j.A.Leading)
	r.Int("stride_a", j.A.Stride)
	r.Float("beta", j.Beta.Value)
	r.Int("ldb", j.B.Leading)
	r.Int("stride_b", j.B.Stride)
	r.Int("ldc", j.C.Leading)
	r.Int("stride_c", j.C.Stride)
	r.Int("ldd", j.D.Leading)
	r.Int("stride_d", j.D.Stride)
	r.Text("a_type", string(j.A.Type))
	r.Text("b_type", string(j.B.Type))
	r.Text("c_type", string(j.C.Type))
	r.Text("d_type", string(j.D.Type))
	r.Text("compute_type", j.Compute)
	r.Int("scaleA", int(j.ScaleA))
	r.Int("scaleB", int(j.ScaleB))
	r.Bool("scaleC", j.ScaleC)
	r.Bool("scaleD", j.ScaleD)
	r.Bool("amaxD", j.AmaxD)
	r.Bool("swizzle_a", j.A.Swizzled)
	r.Bool("swizzle_b", j.B.Swizzled)
	r.Text("activation_type", j.Activation)
	r.Bool("bias_vector", j.HasBias)
	r.Text("bias_type", string(j.BiasType()))
	r.Text("aux_type", string(j.E.Type))
	// These give what was done, whatever was asked.
	r.Int("rotating_buffer", 0)
	r.Int("flush", 0)
	r.Int("use_gpu_timer", 0)
}
