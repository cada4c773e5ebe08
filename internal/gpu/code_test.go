package gpu

import (
	"errors"
	"fmt"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/vm"
)

func (c *Code) entry() vm.Addr {
	k := &c.Object.Kernels[0]
	return vm.Addr(k.Descriptor.Entry(uint64(c.Base) + k.Offset))
}

func TestNewCodeAtAFreedAddressRuns(t *testing.T) {
	onEngines(t, Config{}, func(r *rig) {
		data := r.words(1)
		var first vm.Addr
		for n := range uint32(2) {
			body := fmt.Sprintf("v_mov_b32 v1, 0\nv_mov_b32 v2, %d\nglobal_store_dword v1, v2, s[0:1]", 10+n)
			code := r.load(kernel{body: body})
			if n == 0 {
				first = code.entry()
			}
			if code.entry() != first {
				r.Fatalf("the second kernel is at %v, not %v", code.entry(), first)
			}
			r.run(r.dispatch(code, data, 100, 64))
			r.wantWords(data, all(10+n))
			code.Unload()
		}
	})
}

func TestCallIntoAnotherObject(t *testing.T) {
	caller := kernel{body: `
		s_load_dwordx2 s[4:5], s[0:1], 0
		s_waitcnt lgkmcnt(0)
		v_mov_b32 v2, v0
		s_swappc_b64 s[30:31], s[4:5]
		s_swappc_b64 s[30:31], s[4:5]
		v_lshlrev_b32 v1, 2, v0
		global_store_dword v1, v2, s[0:1] offset:8`}
	callee := kernel{body: "v_add_u32 v2, 5, v2\ns_barrier\ns_setpc_b64 s[30:31]"}
	onEngines(t, Config{}, func(r *rig) {
		data, library := r.words(2+128), r.load(callee)
		d := r.dispatch(r.load(caller), data, 1, 128)
		data.pointAt(library.entry())
		r.run(d)
		r.wantWords(data[2:], func(i int) uint32 { return uint32(i + 10) })

		library.Unload()
		for _, to := range []vm.Addr{library.entry(), d.Kernel, data.addr(), 0} {
			data.pointAt(to)
			r.wantFault(r.try(d), wave.Unmapped, fmt.Sprintf("execution reached %v, but no loaded code is there", to))
		}
	})
}

func TestCodeForAnotherGPU(t *testing.T) {
	r := newRig(t, Config{})
	if _, err := r.device.Load(r.root, kernel{}.assemble(t, target.GFX942)); !errors.Is(err, codeobj.ErrIncompatible) {
		t.Errorf("got %v", err)
	}
}

func TestLinkCanBeTriedAgain(t *testing.T) {
	k := kernel{body: `
		s_getpc_b64 s[4:5]
		s_add_u32 s4, s4, outside@gotpcrel32@lo+4
		s_addc_u32 s5, s5, outside@gotpcrel32@hi+12
		s_load_dwordx2 s[0:1], s[4:5], 0
		s_waitcnt lgkmcnt(0)
		` + setWord1.body}
	r := newRig(t, Config{})
	code, err := r.device.Load(r.root, k.assemble(t, target.GFX90A))
	testenv.Check(t, err)
	if err := code.Link(nil); !errors.Is(err, codeobj.ErrUndefined) {
		t.Fatalf("linking without a symbol gave %v", err)
	}
	outside := r.words(2)
	testenv.Check(t, code.Link(func(name string) (uint64, bool) { return uint64(outside.addr()), name == "outside" }))
	testenv.Check(t, code.Link(nil))
	r.run(r.dispatch(code, r.words(1), 1, 1))
	r.wantPrefix(outside, 0, 4)
}
