package wavetank_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/compile"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/testenv"
)

func TestHiddenArgumentsAndServices(t *testing.T) {
	for _, gpu := range testenv.Extent(target.Families(), target.All()) {
		var stdout, stderr strings.Builder
		f := open(t, wavetank.Config{GPU: gpu.Name, Stdout: &stdout, Stderr: &stderr})
		out := testenv.Must(wavetank.Alloc[uint32](f.Device, 7))
		pair := struct {
			Low  int16
			High float64
		}{20, 300}
		shape := wavetank.Shape{
			Grid: wavetank.Dim{X: 2, Y: 3, Z: 4}, Block: wavetank.Dim{X: 5, Y: 6, Z: 7}, SharedBytes: 400,
		}
		f.check(f.kernel("describe").Launch(t.Context(), shape, wavetank.Value[int8](1), wavetank.Value(pair), out))
		if got := testenv.Must(out.Read()); !slices.Equal(got, []uint32{2, 3, 4, 5, 6, 7, 321}) {
			t.Errorf("%v: the kernel saw %v", gpu, got)
		}

		word := testenv.Must(wavetank.Upload(f.Device, []byte("lane\x00")))
		f.check(f.kernel("greet").Launch(t.Context(), wavetank.Cover(40*128, 128), word))
		var want []string
		for i := range 40 * 3 {
			const format = "lane %d of block %d has %.2f, and more than fits in one packet\n"
			lane := i % 3 * 63
			want = append(want, fmt.Sprintf(format, lane, i/3, float64(lane)/4))
		}
		if got := slices.Sorted(strings.Lines(stdout.String())); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Errorf("%v printed %q", gpu, got)
		}

		sums := testenv.Must(wavetank.AllocPinned[int32](f.Device, 128))
		f.check(f.kernel("borrow").Launch(t.Context(), wavetank.Cover(128, 128), sums))
		if sums.Data[1] != 1 || sums.Data[127] != 127 {
			t.Errorf("%v: malloc gave %v", gpu, sums.Data)
		}

		err := f.kernel("insist").Launch(t.Context(), one, wavetank.Value[int32](0))
		fault, ok := errors.AsType[*wavetank.FaultError](err)
		if !ok || fault.Kind != wavetank.Trap || !strings.Contains(stderr.String(), "`truth'") {
			t.Errorf("%v: an assertion printed %q, and gave %v", gpu, stderr.String(), err)
		}
	}
}

func TestArgumentsAreChecked(t *testing.T) {
	f := open(t, wavetank.Config{})
	n, factor := wavetank.Value[int32](2), wavetank.Value[float32](3)
	singles := testenv.Must(wavetank.Upload(f.Device, []float32{1, 2, 3}))
	doubles := testenv.Must(wavetank.Alloc[float64](f.Device, 2))
	foreign := testenv.Must(wavetank.Alloc[float32](open(t, wavetank.Config{}).Device, 2))
	freed := testenv.Must(wavetank.Alloc[float32](f.Device, 1))
	freed.Free()
	k := f.kernel("scale<float>")
	refused := func(text string, args ...wavetank.Arg) {
		t.Helper()
		f.want(k.Launch(t.Context(), one, args...), wavetank.ErrArguments, "math::scale<float>", text)
	}
	refused("it takes 3 arguments (a value of type i32, a value of type f32, a buffer of f32), and was given 2", n, factor)
	refused("argument 1 must be a value of type i32, not a value of type i64", wavetank.Value(2), factor, singles)
	refused("argument 2 must be a value of type f32, not a value of type i32", n, n, singles)
	refused("argument 2 must be a value of type f32, not a value of 3 bytes", n, wavetank.Bytes("abc"), singles)
	refused("argument 3 must be a buffer of f32, not a buffer of f64", n, factor, doubles)
	refused("argument 3 must be a buffer of f32, not a value of type u64", n, factor, wavetank.Value(singles.Addr()))
	refused("argument 3: the buffer is closed", n, factor, freed)
	refused("another device's", n, factor, foreign)
	refused("cannot use the type *int", n, factor, wavetank.Value(new(int)))
	for text, shape := range map[string]wavetank.Shape{
		"from 1 to 1024 work-items": wavetank.Cover(1, 1025),
		"a block of 0 x 1 x 1":      {},
		"fewer than 2^32":           wavetank.Cover(1<<32, 64),
		"too much group memory":     {Grid: one.Grid, Block: one.Block, SharedBytes: 1 << 20},
	} {
		f.want(k.Launch(t.Context(), shape, n, factor, singles), wavetank.ErrArguments, text)
	}
	f.want(k.Check(wavetank.Cover(-5, 64), n, factor, nil), wavetank.ErrArguments, "a grid of -5")
	f.check(k.Launch(t.Context(), wavetank.Cover(0, 64), n, factor, nil))
	if end := singles.Slice(1, 3).Slice(2, 2); end.Addr() != singles.Addr()+12 {
		t.Errorf("the end is at %#x, and the start at %#x", end.Addr(), singles.Addr())
	}
	f.check(k.Launch(t.Context(), wavetank.Cover(2, 64), n, factor, singles.Slice(1, 3)))
	if !slices.Equal(testenv.Must(singles.Read()), []float32{1, 6, 9}) {
		t.Errorf("got %v", testenv.Must(singles.Read()))
	}
}

func TestFindingAKernel(t *testing.T) {
	f := open(t, wavetank.Config{})
	const full = "void math::scale<double>(int, double, double*)"
	for _, name := range []string{full, "_ZN4math5scaleIdEEviT_PS1_", "math::scale<double>", "scale< double >"} {
		if got := f.kernel(name).Name(); got != full {
			t.Errorf("%s finds %s", name, got)
		}
	}
	for name, choices := range map[string]int{"scale": 2, "scal": 7, "": 7, "double": 7} {
		_, err := f.module.Kernel(name)
		unknown, ok := errors.AsType[*wavetank.UnknownKernelError](err)
		if !ok || len(unknown.Kernels) != choices || !strings.Contains(err.Error(), full) {
			t.Errorf("%q gives %v", name, err)
		}
	}
}

func TestOtherLanguages(t *testing.T) {
	f := open(t, wavetank.Config{GPU: "gfx942"})
	load := func(name, text string) *wavetank.Kernel {
		return f.compile(compile.Source{Name: name, Text: []byte(text)}).Kernels()[0]
	}
	out := testenv.Must(wavetank.Alloc[int32](f.Device, 2))
	swap := load("swap.cl", `kernel __attribute__((reqd_work_group_size(2, 1, 1)))
	void swap(local char *a, local int *b, global int *out) {
		int i = get_local_id(0);
		a[i] = 1 + i, b[i] = 10 * get_global_size(0);
		barrier(CLK_LOCAL_MEM_FENCE);
		out[i] = a[1 - i] + b[1 - i];
	}`)
	args := []wavetank.Arg{wavetank.Local(2), wavetank.Local(8), out}
	f.want(swap.Launch(t.Context(), one, args...), wavetank.ErrArguments, "requires a block of 2 x 1 x 1")
	f.check(swap.Launch(t.Context(), wavetank.Cover(2, 2), args...))
	if !slices.Equal(testenv.Must(out.Read()), []int32{22, 21}) {
		t.Errorf("OpenCL gave %v", testenv.Must(out.Read()))
	}

	bare := load("bare.s", `
		.globl bare
		.p2align 8
		.type bare, @function
	bare:
		s_load_dwordx4 s[4:7], s[0:1], 0
		s_waitcnt lgkmcnt(0)
		v_mov_b32 v1, s4
		global_store_dword v0, v1, s[6:7]
		s_endpgm
		.rodata
		.p2align 6
		.amdhsa_kernel bare
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_kernarg_size 16
		.amdhsa_next_free_vgpr 4
		.amdhsa_next_free_sgpr 8
		.amdhsa_accum_offset 4
		.end_amdhsa_kernel`)
	f.want(bare.Launch(t.Context(), one, out), wavetank.ErrArguments, "takes 16 bytes of arguments, and was given 8")
	f.check(bare.Launch(t.Context(), one, wavetank.Value[int32](5), out))
	if testenv.Must(out.Read())[0] != 5 {
		t.Errorf("assembly without metadata gave %v", testenv.Must(out.Read()))
	}
}

func TestAFaultEndsOnlyItsStream(t *testing.T) {
	f := open(t, wavetank.Config{})
	values, k := testenv.Must(wavetank.Alloc[float32](f.Device, 1024)), f.kernel("scale<float>")
	bystander := f.startGate(wavetank.NewStream(t.Context()))
	faulty, waiter := wavetank.NewStream(t.Context()), wavetank.NewStream(t.Context())
	faulty.Launch(k, wavetank.Cover(1025, 256), wavetank.Value[int32](1025), wavetank.Value[float32](1), values)
	waiter.WaitFor(faulty.Record())
	for _, s := range []*wavetank.Stream{faulty, waiter} {
		s.Do(func(context.Context) error {
			t.Error("work ran after the fault")
			return nil
		})
		fault, ok := errors.AsType[*wavetank.FaultError](s.Wait())
		if !ok || fault.Kind != wavetank.BadAddress || fault.Address != values.Addr()+4096 ||
			fault.Workgroup.X != 4 || fault.Kernel != k.Name() {
			t.Fatalf("got %#v", s.Wait())
		}
	}
	f.check(bystander.open())
}

func TestEventsOrderStreams(t *testing.T) {
	f := open(t, wavetank.Config{})
	first, second := f.startGate(wavetank.NewStream(t.Context())), wavetank.NewStream(t.Context())
	opened, seen := first.Record(), uint32(0)
	second.WaitFor(opened)
	second.Do(func(context.Context) error {
		seen = first.flags.Data[2]
		return nil
	})
	brief, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	after := second.Record()
	f.want(after.Wait(brief), context.DeadlineExceeded)
	f.check(errors.Join(first.open(), second.Wait()))
	if seen != 7 || after.Time().Before(opened.Time()) {
		t.Errorf("the second stream saw %d", seen)
	}
}

func TestWaysToStopAKernel(t *testing.T) {
	errBored := errors.New("bored")
	f := open(t, wavetank.Config{})
	ctx, cancel := context.WithCancelCause(t.Context())
	g := f.startGate(wavetank.NewStream(ctx))
	cancel(errBored)
	f.want(g.Wait(), errBored)

	g = f.startGate(wavetank.NewStream(t.Context()))
	f.check(f.Close())
	f.want(g.Wait(), wavetank.ErrClosed)
	f.want(g.word.Write([]uint32{1}), wavetank.ErrClosed)

	f = open(t, wavetank.Config{Timeout: 100 * time.Millisecond})
	f.want(f.startGate(wavetank.NewStream(t.Context())).Wait(), wavetank.ErrTimeout, "1 wave at")
}
