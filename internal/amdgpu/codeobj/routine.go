package codeobj

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"slices"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// Routine is the machine code of one function or kernel.
type Routine struct {
	Name   string
	Offset uint64
	Code   []byte
	Kernel *Kernel // nil for a function
}

// Routines divides an object's code, in address order. A routine reaches to the
// next, so it includes any function whose symbol was stripped, but not padding.
// Code before the first symbol is a routine too.
func (o *Object) Routines() []Routine {
	var starts []Routine
	for i := range o.Kernels {
		k := &o.Kernels[i]
		starts = append(starts, Routine{Name: k.Name, Offset: k.Descriptor.Entry(k.Offset), Kernel: k})
	}
	for _, f := range o.functions {
		starts = append(starts, Routine{Name: f.Name, Offset: f.Offset})
	}
	for _, offset := range o.texts {
		starts = append(starts, Routine{Name: cmp.Or(o.labels[offset], ".text"), Offset: offset})
	}
	slices.SortStableFunc(starts, func(a, b Routine) int { return cmp.Compare(a.Offset, b.Offset) })
	// Two kernels may share their code.
	starts = slices.CompactFunc(starts, func(later, earlier Routine) bool {
		return later.Offset == earlier.Offset && later.Kernel == nil
	})

	var routines []Routine
	end := o.Size
	for i, r := range slices.Backward(starts) {
		if i+1 < len(starts) && starts[i+1].Offset > r.Offset {
			end = starts[i+1].Offset
		}
		if s := o.segmentOf(r.Offset, 1); s != nil && s.Executable {
			stored := uint64(len(s.Data))
			r.Code = s.Data[min(r.Offset-s.Offset, stored):min(end-s.Offset, stored)]
			f, _ := o.FunctionAt(r.Offset)
			r.Code = trimPadding(r.Code, f.Size)
			if len(r.Code) > 0 || r.Kernel != nil {
				routines = append(routines, r)
			}
		}
	}
	slices.Reverse(routines)
	return routines
}

// GPUFor returns a processor as it is for a routine's waves. A function's are taken to be like the first kernel's.
func (o *Object) GPUFor(gpu *target.GPU, r Routine) *target.GPU {
	if r.Kernel == nil && len(o.Kernels) == 0 {
		return gpu
	} else if r.Kernel == nil {
		r.Kernel = &o.Kernels[0]
	}
	return cmp.Or(gpu.WithLanes(r.Kernel.Descriptor.Lanes()), gpu)
}

// findTexts prefers sections, since a segment of code may hold headers and data too.
func (o *Object) findTexts(f *elfFile) (starts []uint64) {
	for _, s := range f.sections {
		if elf.SectionFlag(s.Flags)&elf.SHF_EXECINSTR != 0 {
			starts = append(starts, s.Addr)
		}
	}
	for _, s := range o.Segments {
		if s.Executable && len(f.sections) == 0 {
			starts = append(starts, s.Offset)
		}
	}
	return starts
}

// trimPadding removes the words with which assemblers and linkers fill gaps, but keeps a stated size.
func trimPadding(code []byte, size uint64) []byte {
	const word, nop, codeEnd = 4, 0xbf800000, 0xbf9f0000
	for uint64(len(code)) >= size+word {
		if last := binary.LittleEndian.Uint32(code[len(code)-word:]); last != 0 && last != nop && last != codeEnd {
			break
		}
		code = code[:len(code)-word]
	}
	return code
}

// Resources is what a kernel needs of the GPU, apart from what a launch adds.
type Resources struct {
	SGPRs, VGPRs, AGPRs int
	LDS, Scratch        int // bytes for a workgroup, and for a lane
	DynamicStack        bool
}

// Resources prefers the metadata's exact counts of registers to the descriptor's
// rounded ones. The GPU is as [Object.GPUFor] returns it.
func (k *Kernel) Resources(gpu *target.GPU) Resources {
	d, m, granule := &k.Descriptor, k.Metadata(), gpu.VGPRGranule
	r := Resources{
		SGPRs: cmp.Or(int(m.SGPRs), d.SGPRs()), VGPRs: d.AccumOffset(), AGPRs: int(m.AGPRs),
		LDS: int(d.GroupSize()), Scratch: int(d.PrivateSize()), DynamicStack: d.DynamicStack(),
	}
	if gpu.Generation != target.GFX9 { // it has no AGPRs
		r.VGPRs = cmp.Or(int(m.VGPRs), d.VGPRs(granule))
		return r
	}
	if m.Symbol != "" {
		r.VGPRs = min(r.VGPRs, int(m.VGPRs))
	}
	if beyond := d.VGPRs(granule) - d.AccumOffset(); r.AGPRs == 0 && beyond >= granule { // metadata may leave them out
		r.AGPRs = beyond
	}
	return r
}
