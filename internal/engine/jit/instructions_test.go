package jit_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/arch/x86/x86asm"

	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/amdgpu/isa/layout"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/interp"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit"
	"github.com/wavetank/wavetank/internal/engine/lift"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/testenv"
)

func TestRandomInstructionsAgreeWithInterpreter(t *testing.T) {
	eachTarget(t, func(t *testing.T, r *rig) { r.agree(t, randomInstructions, prepareInstructions) })
}

// The program is those instructions in the code that [repeatable] takes. Without any, it is random IR.
func FuzzEngines(f *testing.F) {
	gpus := target.InstructionSets()
	for seed := range uint64(4 * len(gpus)) {
		f.Add(uint8(seed), newDice(seed).code(gpus[int(seed)%len(gpus)], 6), seed)
	}
	f.Add(uint8(0), []byte{}, uint64(0))
	var rigs []*rig
	for _, target := range availableTargets() {
		rigs = append(rigs, newRig(f, target))
	}
	f.Fuzz(func(t *testing.T, gpu uint8, given []byte, seed uint64) {
		for _, r := range rigs {
			d := newDice(seed)
			source, text := programOf(gpus[int(gpu)%len(gpus)], given[:min(len(given), 512)])
			prepare := prepareInstructions
			if source == nil {
				source, text = randomIR(d)
				prepare = func(dice, *wave.Wave) {}
			}
			if err := r.agreeOn(d, source, func(d dice, w *wave.Wave) {
				if seed%2 == 1 {
					r.aimAtFences(d, w)
				}
				prepare(d, w)
			}); err != nil {
				t.Fatalf("%v: %v\n%v", r.target, err, text)
			}
		}
	})
}

func randomInstructions(d dice) (ir.Source, fmt.Stringer) {
	gpu := oneOf(d, target.InstructionSets()...)
	return programOf(gpu, d.code(gpu, 1+d.IntN(oneOf(d, 3, 12, 40))))
}

// programOf keeps the repeatable instructions among some bytes. It returns nil if there are none.
func programOf(gpu *target.GPU, given []byte) (ir.Source, fmt.Stringer) {
	var code []byte
	text := &strings.Builder{}
	fmt.Fprintln(text, gpu)
	for len(given) >= 4 {
		in, ok := repeatable(gpu, given)
		if ok {
			code = append(code, given[:in.Size]...)
			fmt.Fprintln(text, in.String())
		}
		given = given[max(in.Size, 4):]
	}
	if code == nil {
		return nil, nil
	}
	return lift.NewSource(gpu, codeBase, code), text
}

// repeatable decodes an instruction if it has a meaning, goes on to the next, and depends only on the wave and memory.
func repeatable(gpu *target.GPU, code []byte) (isa.Inst, bool) {
	meaning, err := lift.NewSource(gpu, 0, code).Fetch(0, 0xf0)
	isClock := func(n ir.Node) bool { return n.Op == ir.OpClock }
	if err != nil || meaning.Target != 0 || slices.ContainsFunc(meaning.Nodes, isClock) {
		return isa.Inst{}, false
	}
	return testenv.Must(isa.Decode(gpu, code)), true
}

// prepareInstructions gives a wave its start, a MODE and a buffer's descriptor.
func prepareInstructions(d dice, w *wave.Wave) {
	const ieee, dx10Clamp = 1 << 9, 1 << 8
	w.PC, w.Scalar[wave.Mode] = codeBase, ieee|dx10Clamp|oneOf[uint32](d, 0xf0, 0xf0, 0xf0, 0xc0, 0, d.Uint32()&0x8000ff)
	const swizzle, addLane = 1 << 31, 1 << 23
	base, kind := w.Pair(baseRegisters), oneOf[uint32](d, 0, 0, 0, 0, d.Uint32())
	copy(w.Scalar[descriptorRegisters:], []uint32{
		uint32(base), uint32(base>>32) | oneOf[uint32](d, 0, 4, 16)<<16 | kind&swizzle,
		oneOf(d, 0, bufferBytes/2, d.Uint32N(bufferBytes/2), ^uint32(0)), (d.Uint32()|d.Uint32())&^addLane | kind&addLane,
	})
}

// Whatever the bytes, the registers and MODE, an engine stops for a reason that it can name.
func TestRandomBytesNeverPanicAnEngine(t *testing.T) {
	eachTarget(t, func(t *testing.T, r *rig) {
		for seed := *firstSeed; seed < *firstSeed+uint64(*seeds); seed++ {
			d, code := newDice(seed), []byte{}
			gpu := oneOf(d, target.InstructionSets()...)
			for len(code) < 200 { // most words are no instruction, and would end the run at once
				word := layout.Word{d.Uint64() & (d.Uint64() | 0xffff0000), d.Uint64() & d.Uint64()}.Bytes()
				if in, err := isa.Decode(gpu, word); err == nil || d.IntN(100) == 0 {
					code = append(code, word[:max(in.Size, 4)]...)
				}
			}
			source := lift.NewSource(gpu, codeBase, code)
			p, reference := r.newProgram(source), interp.NewProgram(source)
			r.view.Enter(r.space)
			for range 8 {
				w := r.randomWave(d, gpu.Lanes)
				w.PC, w.Scalar[wave.Mode] = codeBase+4*d.Uint64N(50), d.Uint32()&d.Uint32()
				one, other := r.arenas[0].take(w), r.arenas[1].take(w)
				native := r.machine.Run(p, one, &r.view, 100)
				interpreted := r.reference.Run(reference, other, &r.view, 100)
				for _, stop := range []wave.Stop{native, interpreted} {
					if stop > wave.Faulted {
						t.Fatalf("-seed %d: stopped as %d", seed, stop)
					}
				}
			}
			r.view.Leave()
			p.Close()
		}
		if ran := r.machine.Counts().Native; ran < uint64(*seeds) {
			t.Errorf("only %d instructions ran as generated code", ran)
		}
	})
}

const descriptorRegisters = baseRegisters + 4

const codeBase = 0x1000

// encoding is the bits that select an instruction format, with those that may
// be random. Register fields keep to the first 16 registers, so that
// instructions depend on one another, and addresses come from the rig's.
type encoding struct{ fixed, random uint64 }

const (
	scalarSource = 0x8f  // a register or an inline integer
	vectorSource = 0x18f // or a vector register
	vop3Sources  = (vectorSource | vectorSource<<9 | vectorSource<<18) << 32
	vop2         = 0x3f<<25 | 0xf<<17 | 0xf<<9
	vop1         = 0xf<<17 | 0x7f<<9
	vopc         = 0xff<<17 | 0xf<<9
	sdwa, dpp    = 0xf9, 0xfa
	sdwaFields   = 0xbfbfef0f << 32
	dppFields    = 0xfff9ff0f << 32
)

var cdnaEncodings = []encoding{
	{0x80000000, 0x3f<<23 | 0xf<<16 | scalarSource<<8 | scalarSource}, // SOP2
	{0xbe800000, 0xf<<16 | 0x3f<<8 | scalarSource},                    // SOP1
	{0xbf000000, 0x1f<<16 | scalarSource<<8 | scalarSource},           // SOPC
	{0xb0000000, 0x1f<<23 | 0xf<<16 | 0xffff},                         // SOPK
	{0, vop2 | vectorSource},
	{0xff, vop2 | 0xffffffff<<32}, // with a literal
	{0x7e000000, vop1 | vectorSource},
	{0x7c000000, vopc | vectorSource},
	{sdwa, vop2 | sdwaFields}, {0x7e000000 | sdwa, vop1 | 0xbfef0f<<32}, {0x7c000000 | sdwa, vopc | 0xbfbf8e0f<<32},
	{dpp, vop2 | dppFields}, {0x7e000000 | dpp, vop1 | dppFields},
	{0xd0000000, 0x3ff<<16 | 0xf | vop3Sources},                                                              // VOP3
	{0xd0000000 | 0x100<<32, 0x3ff<<16 | 0xf | vop3Sources},                                                  //
	{0xd0000000 | 0x100<<32, 0x3ff<<16 | 0x8f0f | vop3Sources | 0x1f<<59},                                    // modified
	{0xd3800000 | 0x100<<32, 0x7f<<16 | 0xff0f | vop3Sources | 0x1f<<59},                                     // VOP3P
	{0xd3c00000 | 0x20100<<32, 0x3f<<16 | 0x8000 | (0xe|0xe<<9|0x100<<18)<<32},                               // MFMA
	{0xd8000000 | offsetRegisters<<32, 0xff<<17 | 0x0f08 | 0x0e0e0e03<<32},                                   // DS
	{0xdc000000 | pointerRegisters<<32, 0x7f<<18 | 0x10078 | 0x0c000c02<<32},                                 // FLAT
	{0xdc008000 | (baseRegisters<<16|offsetRegisters)<<32, 0x7f<<18 | 0x10078 | 0x0c020c03<<32},              // GLOBAL
	{0xdc004000 | (0x7f<<16|scratchRegisters)<<32, 0x3f<<18 | 0xc | 0x0c000c03<<32},                          // SCRATCH
	{0xe0001000 | (0x80<<24|descriptorRegisters/4<<16|offsetRegisters)<<32, 0x7f<<18 | 0x14078 | 0x0c03<<32}, // MUBUF
	{0xe0002000 | (0x80<<24|descriptorRegisters/4<<16|scratchRegisters)<<32, 0x7f<<18 | 0x4078 | 0x0c03<<32}, // indexed
	{0xe8001000 | (0x80<<24|descriptorRegisters/4<<16|offsetRegisters)<<32, 0x7ff<<15 | 0x78 | 0x0c03<<32},   // MTBUF
	{0xc0020000 | baseRegisters/2, 0x3<<18 | 0x8<<6 | 0xfc<<32},                                              // SMEM
}

func (d dice) code(gpu *target.GPU, instructions int) (code []byte) {
	for range instructions {
		code = append(code, d.instruction(gpu)...)
	}
	return code
}

// instruction draws one that is [repeatable].
func (d dice) instruction(gpu *target.GPU) []byte {
	for {
		e, laidOut := oneOf(d, cdnaEncodings...), oneOf(d, layout.Of(gpu.Generation)...)
		for range 50 {
			code := layout.Word{e.fixed | d.Uint64()&e.random}.Bytes()
			if gpu.Generation != target.GFX9 {
				code = d.wordOf(laidOut).Bytes()
			}
			if in, ok := repeatable(gpu, code); ok {
				return code[:in.Size]
			}
		}
	}
}

// wordOf draws a word of one of RDNA's encodings, with registers as for CDNA's. Most opcodes need some slots empty.
func (d dice) wordOf(e *layout.Encoding) layout.Word {
	w := e.After().Set(e.Blank(d.Uint32()>>d.IntN(2)), d.Uint32())
	if e.Second != nil {
		w = w.Or(layout.Word{d.wordOf(e.Second)[0]})
	}
	const null, highHalf = 124, 0x80
	address := map[string]uint32{"flat": pointerRegisters, "scratch": scratchRegisters}[e.Name]
	for _, s := range e.Slots {
		switch v := d.Uint32(); {
		case s.Field == layout.Addr:
			w = s.Set(w, cmp.Or(address, offsetRegisters))
		case s.Field == layout.Base && address != 0, s.Field == layout.SOffset:
			w = s.Set(w, null)
		case s.Field == layout.Base:
			w = s.Set(w, baseRegisters>>map[layout.Coding]int{layout.Pair: 1}[s.Coding])
		case s.Field == layout.Resource && s.Coding != layout.Pair:
			w = s.Set(w, descriptorRegisters>>map[layout.Coding]int{layout.Quad: 2}[s.Coding])
		case s.Field == layout.AddrEn, s.Field == layout.OffEn:
			w = s.Set(w, 1)
		case s.Field == layout.DPPFetch:
			w = s.Set(w, 1+v%2)
		case s.Field == layout.DPPControl, s.Field == layout.DPPLanes, s.Field == layout.RowMask, s.Field == layout.BankMask:
			w = s.Set(w, v)
		case s.Field == layout.OpSelHi && d.IntN(4) > 0:
			w = s.Set(w, 1)
		case s.Field == layout.Src && s.Coding == layout.Source:
			w = s.Set(w, v&vectorSource)
		case s.Field.IsOperand() && s.Field != layout.Resource && d.IntN(4) > 0:
			w = s.Set(w, v&oneOf[uint32](d, 0xc, 0xf, 0xf|highHalf))
		case !s.Field.IsOperand() && d.IntN(8) == 0:
			w = s.Set(w, v&0x7d)
		}
	}
	return w
}

// A host with AVX-512 would run a stray instruction of it without complaint.
func TestAVX2CodeHasNoAVX512(t *testing.T) {
	if !jit.AVX2.Available() {
		return // the interpreter serves this host
	}
	r, decoded := newRig(t, jit.AVX2), 0
	r.translated = func(_ uint64, code []byte) {
		const evexPrefix = 0x62
		for len(code) > 0 {
			in, err := x86asm.Decode(code, 64)
			// AVX-512's instructions on masks have VEX prefixes.
			if err != nil || code[0] == evexPrefix || strings.HasPrefix(in.Op.String(), "K") {
				t.Fatalf("% x decodes as %v, with error %v", code[:min(15, len(code))], in, err)
			}
			code, decoded = code[in.Len:], decoded+1
		}
	}
	r.agree(t, randomIR, func(dice, *wave.Wave) {})
	if decoded < 100**seeds {
		t.Errorf("only %d instructions were generated", decoded)
	}
}
