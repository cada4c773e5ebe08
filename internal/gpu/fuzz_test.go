package gpu

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/testenv"
)

// Whatever its descriptor says, a kernel runs, faults or is refused for a reason that has a name.
func FuzzDescriptor(f *testing.F) {
	gpus := target.InstructionSets()
	var rigs []*rig
	var objects []*codeobj.Object
	for i, gpu := range gpus {
		barrier := "s_barrier"
		if gpu.Has(target.SplitBarrier) {
			barrier = "s_barrier_signal -1\ns_barrier_wait -1"
		}
		k := kernel{directives: ".amdhsa_group_segment_fixed_size 64\n.amdhsa_private_segment_fixed_size 16", body: `
			v_mov_b32 v1, 0
			ds_write_b32 v1, v0
			` + barrier + `
			global_store_dword v1, v0, s[0:1]
			scratch_store_dword v1, v0, off`}
		rigs, objects = append(rigs, newRig(f, Config{GPU: gpu, CUs: 2})), append(objects, k.assemble(f, gpu))
		f.Add(uint8(i), objects[i].Kernels[0].Descriptor[:], uint16(100))
	}
	named := []error{ErrKernel, ErrKernarg, ErrWorkgroup, ErrLDS, ErrRegisters, ErrScratch, context.DeadlineExceeded}
	f.Fuzz(func(t *testing.T, gpu uint8, descriptor []byte, size uint16) {
		r, object := rigs[int(gpu)%len(gpus)], *objects[int(gpu)%len(gpus)]
		object.Kernels = slices.Clone(object.Kernels)
		k := &object.Kernels[0]
		copy(k.Descriptor[:], descriptor)
		needs := k.Resources(r.device.config.GPU)
		if min(needs.SGPRs, needs.VGPRs, needs.AGPRs, needs.LDS, needs.Scratch) < 0 {
			t.Fatalf("it needs %+v", needs)
		}

		code, err := r.device.Load(r.root, &object)
		testenv.Check(t, err)
		defer code.Unload()
		testenv.Check(t, code.Link(nil))
		r.TB = t
		data := r.words(16)
		defer r.root.Free(r.root.Find(data.addr())) //nolint:errcheck // it was just made
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		err = r.device.Run(ctx, r.dispatch(code, data, 2, int(size)))
		_, faulted := errors.AsType[*FaultError](err)
		isNamed := slices.ContainsFunc(named, func(reason error) bool { return errors.Is(err, reason) })
		if err != nil && !faulted && !isNamed || errors.Is(err, ErrHostMemory) {
			t.Fatal(err)
		}
	})
}
