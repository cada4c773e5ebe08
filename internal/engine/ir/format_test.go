package ir

import "testing"

// sample has most parts that an instruction can have. The tests name its nodes by the numbers in sampleText.
func sample() *Instruction {
	b := NewBuilder(0x100, 8)
	index := b.Scalar(2)
	address := Pack(index, b.U32(16))
	mask := Lanes(address)
	loaded := b.Load(Place{Scope: DeviceScope}, address, 4, mask)[0]
	b.Rounding = Up
	sum := U32(F32(loaded).Add(F32(b.VectorAt(1, index, mask))))
	AtomicFunc(Place{Space: Local}, func(old U32, x ...U32) U32 { return old.Sub(x[0]) }, index, mask, sum)
	b.SetVector(3, sum, mask)
	b.SetScalarAt(4, index, ReadLane(sum, index))
	taken := index.Less(b.U32(16))
	b.Require(taken, "too large")
	b.Branch(taken, address)
	b.RaiseWith(Trap, index)
	in := b.Finish()
	in.Label.Name = "sample"
	return in
}

const sampleText = `0x100: sample
  %1 b32 = s2
  %2 b32 = const 0x10
  %3 b64 = pack %1, %2
  %4 <b1> = lanes %3
  %5 = load global, 4 bytes at %3 if %4, device scope
  %6 <b32> = result[0] %5
  %7 <b32> = v[1+%1] if %4
  %8 <b32> = fadd.up %6, %7
  %9 = atomic.update local, 4 bytes at %1 with %8 if %4 ` +
	`{%1 b32 = param[0]; %2 b32 = param[1]; %3 b32 = sub %1, %2; yield %3}
  %10 b32 = readlane %8, %1
  %11 b1 = ltu %1, %2
  %12 = require %11, "too large"
  v3 = %8 if %4
  s[4+%1] = %10
  branch %3 if %11
  trap %1`

func TestAnInstructionPrints(t *testing.T) {
	if got := sample().String(); got != sampleText {
		t.Errorf("got\n%s\nwant\n%s", got, sampleText)
	}
}

func TestEachOperationHasANameOfItsOwn(t *testing.T) {
	taken := map[string]bool{"": true}
	for op := range NumOps + 2 {
		if taken[op.String()] {
			t.Errorf("operation %d is named %q", op, op)
		}
		taken[op.String()] = true
	}
}
