package interp_test

import (
	"bytes"
	"testing"

	"github.com/wavetank/wavetank/internal/engine/interp"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// only is a source of one instruction, at address 0.
type only struct{ *ir.Instruction }

func (only) Lanes() int { return 64 }

func (o only) Fetch(pc uint64, _ ir.Mode) (*ir.Instruction, error) {
	if pc != 0 {
		return nil, ir.ErrOutside
	}
	return o.Instruction, nil
}

type rig struct {
	wave.Wave
	view   vm.View
	buffer *vm.Mapping
}

func newRig(t *testing.T) *rig {
	r := &rig{Wave: wave.Wave{Vector: new(wave.VectorFile), LDS: make([]byte, 16), Scratch: make([]byte, 8*64)}}
	var registry vm.Registry
	root := vm.NewRoot()
	space, err := registry.Snapshot(registry.Register(root))
	if err != nil {
		t.Fatal(err)
	}
	r.buffer, err = root.Allocate(vm.PageSize, vm.Device)
	if err != nil {
		t.Fatal(err)
	}
	r.view.Enter(space)
	t.Cleanup(r.view.Close)
	return r
}

func instruction(meaning func(b *ir.Builder, all ir.Bool)) *ir.Instruction {
	b := ir.NewBuilder(0, 4)
	meaning(b, b.Bool(true))
	return b.Finish()
}

func (r *rig) run(meaning func(b *ir.Builder, all ir.Bool)) wave.Stop {
	r.PC = 0
	return new(interp.Machine).Run(interp.NewProgram(only{instruction(meaning)}), &r.Wave, &r.view, 10)
}

func (r *rig) address(b *ir.Builder, offset ir.U32) ir.U64 {
	return offset.Extend().Add(b.U64(uint64(r.buffer.Addr)))
}

func TestFaultingStoreChangesNothing(t *testing.T) {
	r := newRig(t)
	stop := r.run(func(b *ir.Builder, all ir.Bool) {
		b.Store(ir.Place{}, r.address(b, b.Lane().Mul(b.U32(89))), 4, all, b.U32(7))
		b.SetScalar(0, b.U32(1))
	})
	// Lane 46 starts at byte 4094 of 4096.
	want := wave.Fault{Kind: wave.Unmapped, Lane: 46, Addr: r.buffer.Addr + 4094, Size: 4, Write: true}
	if stop != wave.Faulted || r.Fault != want || r.PC != 0 || r.Scalar[0] != 0 || bytes.ContainsRune(r.buffer.Bytes, 7) {
		t.Errorf("%v with %+v, PC %d and s0 %d", stop, r.Fault, r.PC, r.Scalar[0])
	}
}

func TestLanesActInOrder(t *testing.T) {
	r := newRig(t)
	r.run(func(b *ir.Builder, all ir.Bool) {
		b.Store(ir.Place{}, r.address(b, b.U32(0)), 1, all, b.Lane())
		b.SetVector(0, ir.Atomic(ir.Place{}, ir.AtomicAdd, r.address(b, b.U32(4)), all, b.Lane()), all)
	})
	want := []byte{63, 0, 0, 0, 2016 % 256, 2016 / 256}
	if !bytes.HasPrefix(r.buffer.Bytes, want) || r.Vector[0][5] != 0+1+2+3+4 {
		t.Errorf("memory starts % d, and lane 5 saw %d", r.buffer.Bytes[:6], r.Vector[0][5])
	}
}

func TestLDSEndsDwordByDword(t *testing.T) {
	r := newRig(t)
	stop := r.run(func(b *ir.Builder, all ir.Bool) {
		local, address := ir.Place{Space: ir.Local}, b.Lane().Mul(b.U32(12))
		b.Store(local, address, 8, all, b.U32(1), b.U32(2))
		for i, x := range b.Load(local, address, 8, all) {
			b.SetVector(ir.Reg(i), x, all)
		}
	})
	got := [...]uint32{r.Vector[0][0], r.Vector[1][0], r.Vector[0][1], r.Vector[1][1], r.Vector[0][2]}
	if stop != wave.Left || got != [...]uint32{1, 2, 1, 0, 0} {
		t.Errorf("%v, having read %v", stop, got)
	}
}

func TestScratchIsInterleavedAndBounded(t *testing.T) {
	r := newRig(t)
	store := func(at uint32) wave.Stop {
		return r.run(func(b *ir.Builder, all ir.Bool) {
			b.Store(ir.Place{Space: ir.Private}, b.U32(at), 2, all, b.Lane().Add(b.U32(0x500)))
		})
	}
	if stop := store(3); stop != wave.Left || r.Scratch[4*9+3] != 9 || r.Scratch[256+4*9] != 5 {
		t.Errorf("%v, leaving % x", stop, r.Scratch)
	}
	if stop := store(7); stop != wave.Faulted || r.Fault.Kind != wave.ScratchOverflow {
		t.Errorf("%v with %+v", stop, r.Fault)
	}
}

func TestIndexCannotReachHiddenState(t *testing.T) {
	r := newRig(t)
	stop := r.run(func(b *ir.Builder, _ ir.Bool) { b.SetScalarAt(1, b.U32(uint32(wave.Mode-1)), b.U32(3)) })
	if stop != wave.Faulted || r.Mode() != 0 {
		t.Errorf("%v, with MODE %d", stop, r.Mode())
	}
}

func TestDryRunChangesNothing(t *testing.T) {
	r := newRig(t)
	r.Vector[2][9] = 40
	bump := instruction(func(b *ir.Builder, all ir.Bool) {
		b.SetVector(2, b.Vector(2, all).Add(b.U32(1)), all)
		b.Store(ir.Place{}, r.address(b, b.U32(0)), 4, all, b.U32(7))
	})
	dryRun := new(interp.DryRun)
	dryRun.Start(&r.Wave, &r.view, 64)
	completed := dryRun.Step(bump) && dryRun.Step(bump) //nolint:staticcheck // Each step continues the last.
	got := dryRun.Word(bump.Writes[0].Value, 9)
	if !completed || got != 42 || r.Vector[2][9] != 40 || r.buffer.Bytes[0] != 0 {
		t.Errorf("rehearsed %d, and left %d in the register and %d in memory", got, r.Vector[2][9], r.buffer.Bytes[0])
	}
}
