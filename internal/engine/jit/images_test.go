package jit_test

import (
	"fmt"
	"math"
	"math/bits"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/isa/layout"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/amdgpu/texture"
	"github.com/wavetank/wavetank/internal/engine/interp"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// Image instructions have their descriptors here, and their coordinates in the first vector registers.
const (
	imageRegisters      = 64
	samplerRegisters    = imageRegisters + texture.ImageDwords
	descriptorDwords    = texture.ImageDwords + texture.SamplerDwords
	coordinateRegisters = 16
)

// imageInstructions returns up to n of those that have a meaning.
func (d dice) imageInstructions(n int) (ir.Source, fmt.Stringer) {
	gpu := oneOf(d, target.GFX90A, target.GFX1100, target.GFX1201, target.GFX1201.WithLanes(64))
	var code []byte
	for n > 0 {
		e := oneOf(d, layout.ImagesOf(gpu.Generation)...)
		w := e.Op.Set(layout.Word{e.Match}, d.Uint32N(64))
		w = e.Data.Set(w, coordinateRegisters+2*d.Uint32N(3))
		w = e.Sampler.Set(e.Resource.Set(w, imageRegisters/e.ScalarUnit), samplerRegisters/e.ScalarUnit)
		for _, field := range e.Addr {
			w = field.Set(w, d.Uint32N(4))
		}
		for _, field := range []layout.Bits{e.Channels, e.Dim, e.Array} {
			w = field.Set(w, d.Uint32())
		}
		for _, flag := range []layout.Bits{e.A16, e.D16, e.Unnormalized} {
			w = flag.Set(w, d.Uint32()&d.Uint32())
		}
		if in, ok := repeatable(gpu, w.Bytes()); ok {
			code = append(code, w.Bytes()[:in.Size]...)
			n--
		}
	}
	return programOf(gpu, code)
}

// descriptors returns those of an image that fits a buffer, and of a sampler.
func (d dice) descriptors(base uint64) (dwords [descriptorDwords]uint32) {
	m := texture.Image{Base: base, Size: [3]uint32{1, 1, 1}, Levels: 1}
	for {
		m.Data, m.Number = texture.DataFormat(d.IntN(18)), texture.NumberFormat(d.IntN(10))
		m.Geometry = texture.Geometry(8 + d.IntN(6))
		for i := range m.Swizzle {
			m.Swizzle[i] = oneOf(d, texture.Zero, texture.One, texture.X, texture.X, texture.Y, texture.Z, texture.W)
		}
		if _, err := texture.KindOf(m.Descriptor()); err == nil {
			break
		}
	}
	for axis := range m.Axes() {
		m.Size[axis] = 1 + d.Uint32N(7)
	}
	if m.Layered() {
		m.Size[2] = 1 + d.Uint32N(4)
	}
	m.Levels = 1 + d.IntN(m.MaxLevels())
	m.RowPitch, m.SlicePitch = uint64(m.Size[0])*uint64(m.Format.Size()), m.Rows()
	s := texture.Sampler{
		Unnormalized: d.IntN(2) == 0, Truncates: d.IntN(2) == 0,
		Filter: texture.Filter(d.IntN(2)), MipFilter: texture.MipFilter(d.IntN(3)), Border: texture.Border(d.IntN(3)),
	}
	for axis := range s.Modes {
		s.Modes[axis] = oneOf(d, texture.Repeat, texture.Mirror, texture.ClampToEdge, texture.ClampToBorder)
	}
	image, sampler := m.Descriptor(), s.Descriptor()
	copy(dwords[copy(dwords[:], image[:]):], sampler[:])
	return dwords
}

func prepareImage(d dice, w *wave.Wave, descriptors [descriptorDwords]uint32) {
	w.PC = codeBase
	copy(w.Scalar[imageRegisters:], descriptors[:])
	for r := range coordinateRegisters {
		for lane := range w.Vector[r] {
			w.Vector[r][lane] = oneOf(d, d.Uint32N(4), d.Uint32N(4), math.Float32bits(8*d.Float32()-3), d.dword())
		}
	}
}

// Whatever its coordinates, an instruction stays within its image, which ends where its buffer does.
func TestImageInstructionsAgreeWithInterpreter(t *testing.T) {
	eachTarget(t, func(t *testing.T, r *rig) {
		for seed := *firstSeed; seed < *firstSeed+uint64(*seeds)/2; seed++ {
			d := newDice(seed)
			source, text := d.imageInstructions(1 + d.IntN(3))
			choices := [][descriptorDwords]uint32{r.descriptorsAtTheEnd(d), r.descriptorsAtTheEnd(d), r.descriptorsAtTheEnd(d)}
			var last *wave.Wave
			err := r.agreeOn(d, source, func(d dice, w *wave.Wave) {
				prepareImage(d, w, oneOf(d, choices...))
				last = w
			})
			if err == nil {
				err = r.unlessInside(source, last)
			}
			if err != nil {
				t.Fatalf("-seed %d: %v\n%v", seed, err, text)
			}
		}
		if c := r.machine.Counts(); c.Native < 4*c.Interpreted {
			t.Errorf("%d instructions ran as generated code, and %d did not", c.Native, c.Interpreted)
		}
	})
}

func (r *rig) descriptorsAtTheEnd(d dice) [descriptorDwords]uint32 {
	dwords := d.descriptors(0)
	m, _ := texture.ImageOf([texture.ImageDwords]uint32(dwords[:]))
	m.Base = uint64(r.buffers[0].Addr) + bufferBytes - uint64(m.Size[2])*m.SlicePitch*m.RowPitch
	placed := m.Descriptor()
	copy(dwords[:], placed[:])
	return dwords
}

// unlessInside returns the fault of a wave, unless that is the refusal to write sRGB.
func (r *rig) unlessInside(source ir.Source, w *wave.Wave) error {
	r.view.Enter(r.space)
	defer r.view.Leave()
	stop := r.reference.Run(interp.NewProgram(source), w, &r.view, math.MaxInt)
	if stop == wave.Left || strings.Contains(fmt.Sprint(w.Fault.Err), "sRGB") {
		return nil
	}
	return fmt.Errorf("stopped as %v: %+v", stop, w.Fault)
}

func TestEachVariantRunsAsGeneratedCodeUpToALimit(t *testing.T) {
	eachTarget(t, func(t *testing.T, r *rig) {
		const beyond = 5
		e := layout.ImagesOf(target.GFX9)[0]
		load := e.Resource.Set(e.Channels.Set(layout.Word{e.Match}, 1), imageRegisters/e.ScalarUnit)
		source, _ := programOf(target.GFX90A, load.Bytes()[:e.Size])
		p, reference := r.program(t, source), interp.NewProgram(source)
		for variant := range 2 * (trace.MaxSiblings + beyond) {
			d := newDice(uint64(variant / 2))
			w := r.randomWave(d, source.Lanes())
			w.SetPair(wave.Exec, math.MaxUint64)
			prepareImage(d, w, d.descriptors(uint64(r.buffers[0].Addr)))
			if err := r.compare(p, reference, w, 1000); err != nil {
				t.Fatal(err)
			}
		}
		if c := r.machine.Counts(); c != (wave.Counts{Native: 2 * trace.MaxSiblings, Interpreted: 2 * beyond}) {
			t.Errorf("got %+v", c)
		}
	})
}

// The bytes flip bits of sound descriptors. Both engines must then do the same, or report the same fault,
// and neither may touch the host's memory.
func FuzzImageDescriptors(f *testing.F) {
	const descriptorBits = 32 * descriptorDwords
	for bit := range descriptorBits {
		flips := make([]byte, descriptorBits/8)
		flips[bit/8] = bits.RotateLeft8(1, bit)
		f.Add(flips, uint64(bit))
	}
	var rigs []*rig
	for _, target := range availableTargets() {
		rigs = append(rigs, newRig(f, target))
	}
	f.Fuzz(func(t *testing.T, flips []byte, seed uint64) {
		for _, r := range rigs {
			d := newDice(seed)
			source, text := d.imageInstructions(1)
			dwords := r.descriptorsAtTheEnd(d)
			for i, flip := range flips[:min(len(flips), descriptorBits/8)] {
				dwords[i/4] ^= uint32(flip) << (8 * (i % 4))
			}
			if err := r.agreeOn(d, source, func(d dice, w *wave.Wave) { prepareImage(d, w, dwords) }); err != nil {
				t.Fatalf("%v: %v\n%#x\n%v", r.target, err, dwords, text)
			}
		}
	})
}
