package gpu

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/vm"
)

func (r *rig) wantFault(err error, kind wave.FaultKind, says ...string) {
	r.Helper()
	fault, ok := errors.AsType[*FaultError](err)
	if !ok || fault.Kind != kind {
		r.Fatalf("got %v, want a fault of kind %d", err, kind)
	}
	for _, text := range append(says, "in kernel probe(int*)") {
		if !strings.Contains(err.Error(), text) {
			r.Errorf("%q is missing from:\n%v", text, err)
		}
	}
}

// fill stores to the word of each work-item, from the address in word 0 on. Its workgroups have 256.
var fill = kernel{body: `
	s_load_dwordx2 s[4:5], s[0:1], 0
	s_waitcnt lgkmcnt(0)
	v_lshl_add_u32 v1, s2, 8, v0
	v_lshlrev_b32 v2, 2, v1
	global_store_dword v2, v1, s[4:5]`}

func TestFaultMessage(t *testing.T) {
	onEngines(t, Config{}, func(r *rig) {
		code, args, out := r.load(fill), r.words(2), r.words(1024)
		args.pointAt(out[1024-(2*256+69):].addr())
		end := out.addr() + 4096
		want := fmt.Sprintf(`memory fault in kernel probe(int*): 4-byte write at unmapped address %[1]v
  address:     %[1]v is 0 bytes past the end of the 4096-byte device allocation at %[2]v
  instruction: global_store_dword v2, v1, s[4:5]
  location:    probe(int*)+0x18, offset %#[3]x of the code object
  workgroup:   (2, 0, 0), wave 1, lane 5, which is work-item (69, 0, 0)`,
			end, out.addr(), uint64(code.entry()-code.Base)+0x18)
		if err := r.try(r.dispatch(code, args, 3, 256)); err == nil || err.Error() != want {
			r.Errorf("got:\n%v\nwant:\n%s", err, want)
		}

		// The device goes on working.
		args.pointAt(out.addr())
		r.run(r.dispatch(code, args, 4, 256))
		r.wantWords(out, func(i int) uint32 { return uint32(i) })
	})
}

func TestBadPointers(t *testing.T) {
	onEngines(t, Config{}, func(r *rig) {
		code, args, freed := r.load(fill), r.words(2), r.words(256)
		d := r.dispatch(code, args, 1<<20, 256)
		d.Grid[1] = 1 << 30 // so that only the fault ends it
		r.wantFault(r.try(d), wave.Unmapped, "unmapped address")

		d = r.dispatch(code, args, 1, 1)
		r.wantFault(r.try(d), wave.Unmapped, "0x0 is a null pointer")
		args.pointAt(code.entry())
		r.wantFault(r.try(d), wave.ReadOnly, "read-only address", "code object at")
		args.pointAt(freed.addr())
		r.run(d)
		testenv.Check(r, r.root.Free(r.root.Find(freed.addr())))
		r.wantFault(r.try(d), wave.Unmapped, "0 bytes into the freed 1024-byte device allocation")
	})
}

func TestFreeingMemoryThatAKernelUses(t *testing.T) {
	onEngines(t, Config{}, func(r *rig) {
		data := r.words(1)
		result := r.start(r.dispatch(r.load(forever), data, 2, 64))
		r.await(&data[0], 1)
		testenv.Check(r, r.root.Free(r.root.Find(data.addr())))
		r.wantFault(<-result, wave.Unmapped, "into the freed")
	})
}

func TestInstructionsThatFault(t *testing.T) {
	onEngines(t, Config{}, func(r *rig) {
		for _, c := range []struct {
			body string
			kind wave.FaultKind
			says []string
		}{
			{"v_cmpx_eq_u32 vcc, 70, v0\ns_cbranch_execz fine\ns_trap 2\nfine:", wave.Trapped,
				[]string{"an assertion failed", "instruction: s_trap 2", "wave 1, lane 6, which is work-item (70, 0, 0)"}},
			{"s_nop 0\n.long 0xffffffff", wave.BadInstruction,
				[]string{"illegal instruction", "bytes ff ff ff ff", "probe(int*)+0x4"}},
			{"v_mov_b32 v1, 2\nglobal_atomic_add v1, v1, s[0:1]", wave.Misaligned,
				[]string{"misaligned address", "2 bytes into"}},
		} {
			r.wantFault(r.try(r.dispatch(r.load(kernel{body: c.body}), r.words(2), 1, 128)), c.kind, c.says...)
		}
	})
}

func TestLentMemoryThatTheProgramTookAway(t *testing.T) {
	onEngines(t, Config{}, func(r *rig) {
		host, err := vm.Reserve(1 << 16)
		testenv.Check(r, err)
		defer host.Release()
		m, err := r.root.MapAlias(host)
		testenv.Check(r, err)
		args := r.words(2)
		args.pointAt(m.Addr)
		d := r.dispatch(r.load(fill), args, 64, 256)

		testenv.Check(r, unix.Mprotect(host, unix.PROT_NONE))
		r.wantFault(r.try(d), wave.Unmapped, "unmapped or protected", "into the 65536-byte registered host buffer")
		preloading := r.dispatch(r.load(preloadTwo), args, 1, 1)
		preloading.Kernarg = m.Addr
		if err := r.try(preloading); !errors.Is(err, ErrHostMemory) {
			r.Errorf("preloading gave %v", err)
		}

		testenv.Check(r, unix.Mprotect(host, unix.PROT_READ|unix.PROT_WRITE))
		r.run(d)
		if host[4*77] != 77 {
			r.Error("the device did not recover")
		}
	})
}

func TestAPanicIsAnErrorOfTheDispatch(t *testing.T) {
	r := newRig(t, Config{})
	d := r.dispatch(r.load(kernel{body: "s_sendmsg sendmsg(MSG_INTERRUPT)"}), r.words(1), 10, 64)
	d.Interrupt = func(uint32) { panic("oops") }
	if err := r.try(d); err == nil || !strings.Contains(err.Error(), "probe(int*), which is a bug in Wavetank: oops") {
		t.Errorf("got %v", err)
	}
}
