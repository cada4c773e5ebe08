package gpu

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/lift"
	"github.com/wavetank/wavetank/internal/format/lines"
	"github.com/wavetank/wavetank/internal/vm"
)

// Code is a loaded code object. Its exported fields never change once it is linked.
type Code struct {
	Object  *codeobj.Object
	Base    vm.Addr     // add a symbol's offset to get its address
	Mapping *vm.Mapping // holds the image

	// Lines is the object's debug information. Whoever loads it for a tool sets this, before linking.
	Lines *lines.Table

	device *Device
	root   *vm.Root

	// The span of the executable segments, and their instructions for waves of 32 lanes and of 64.
	// Link sets them before any runner can find the code.
	textAddr vm.Addr
	text     []byte
	plain    [2]ir.Source
	sources  [2]ir.Source // with what a tool adds

	// unloaded is set before the image is freed. Freeing waits for every view,
	// so whoever finds it clear may use the code until its view is next entered.
	unloaded atomic.Bool

	lifecycle sync.Mutex // orders Link and Unload
	linked    bool
}

// Load copies a code object into root. Its kernels can be
// dispatched after [Code.Link]. If the object is for another GPU, the error
// wraps [codeobj.ErrIncompatible].
func (d *Device) Load(root *vm.Root, object *codeobj.Object) (*Code, error) {
	if gpu := d.config.GPU; !object.Target.Suits(gpu) {
		return nil, fmt.Errorf("%w: it is for %s, and the device is %s",
			codeobj.ErrIncompatible, object.Target, gpu.ID())
	}
	m, err := root.Allocate(object.Size+object.Align-vm.PageSize, vm.Code)
	if err != nil {
		return nil, fmt.Errorf("loading a code object: %w", err)
	}
	base := m.Addr + -m.Addr%vm.Addr(object.Align)
	return &Code{Object: object.Placed(m.Bytes[base-m.Addr:]), Base: base, Mapping: m, device: d, root: root}, nil
}

// Link relocates the image, as [codeobj.Object.Relocate] does. It
// may be tried again after an error, and does nothing once it has succeeded.
func (c *Code) Link(external func(name string) (addr uint64, ok bool)) error {
	c.lifecycle.Lock()
	defer c.lifecycle.Unlock()
	if c.unloaded.Load() {
		return errors.New("the code object has been unloaded")
	}
	if c.linked {
		return nil
	}
	joined := c.device.join()
	if !joined {
		return ErrClosed
	}
	defer c.device.users.Done()
	lead := uint64(c.Base - c.Mapping.Addr)
	image := c.Mapping.Bytes[lead:][:c.Object.Size]
	if err := c.Object.Relocate(image, uint64(c.Base), external); err != nil {
		return err
	}
	// Translations would not notice a store to the text, so that must fault.
	// Constants stay writable: the runtime fills some of them with a kernel.
	start, end := c.Object.Size, c.Object.Size
	for _, s := range c.Object.Segments {
		if s.Executable {
			start, end = min(start, s.Offset), s.Offset+s.Size
			if err := c.root.Protect(c.Mapping, lead+s.Offset, s.Size); err != nil {
				return err
			}
		}
	}
	config := &c.device.config
	c.textAddr, c.text = c.Base+vm.Addr(start), image[start:end]
	lift.Prepare(c.Object.GPUFor(config.GPU, codeobj.Routine{}))
	for _, gpu := range config.GPU.WaveSizes() {
		var source ir.Source = lift.NewSource(gpu, uint64(c.textAddr), c.text).WithMFMA(config.MFMA)
		c.plain[lanesIndex(gpu)] = source
		if config.Tool != nil {
			source = config.Tool.Instrument(source)
		}
		c.sources[lanesIndex(gpu)] = source
	}
	c.linked = true
	c.device.editLinked(func(all []*Code) []*Code {
		i, _ := slices.BinarySearchFunc(all, c.Base, compareBase)
		return slices.Insert(all, i, c)
	})
	return nil
}

func lanesIndex(gpu *target.GPU) int { return gpu.Lanes / 64 % 2 }

func (c *Code) sourceFor(gpu *target.GPU) ir.Source { return c.sources[lanesIndex(gpu)] }

// translated names a piece of generated code for whoever wants to know.
func (c *Code) translated(pc uint64, code []byte) {
	if tell := c.device.config.Translated; tell != nil {
		tell(c.Symbol(pc), code)
	}
}

func (c *Code) dump(pc uint64, stage fmt.Stringer) {
	function, _ := c.Object.FunctionAt(pc - uint64(c.Base))
	c.device.config.Dump(codeobj.Demangle(function.Name), stage)
}

// Symbol names an address by its function, as in "saxpy(float*)+0x48".
func (c *Code) Symbol(pc uint64) string {
	offset := pc - uint64(c.Base)
	function, _ := c.Object.FunctionAt(offset)
	return fmt.Sprintf("%s+%#x", codeobj.Demangle(function.Name), offset-function.Offset)
}

// Unload frees the image and its translations. A wave that still runs the
// code faults. Unloading again does nothing.
func (c *Code) Unload() {
	c.lifecycle.Lock()
	defer c.lifecycle.Unlock()
	already := c.unloaded.Swap(true)
	if already {
		return
	}
	c.device.editLinked(func(all []*Code) []*Code {
		return slices.DeleteFunc(all, func(other *Code) bool { return other == c })
	})
	_ = c.root.Free(c.Mapping) // fails only if closing the root has freed it
	c.device.dropPrograms(c)
}

// runs reports whether pc is in the executable part of c.
func (c *Code) runs(pc uint64) bool { return pc-uint64(c.textAddr) < uint64(len(c.text)) }

func compareBase(c *Code, a vm.Addr) int { return cmp.Compare(c.Base, a) }

func (d *Device) editLinked(edit func([]*Code) []*Code) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.linked.Store(new(edit(slices.Clone(*d.linked.Load()))))
}

// codeAt finds the linked code whose image holds an address of root, or returns nil.
func (d *Device) codeAt(root *vm.Root, a vm.Addr) *Code {
	all := *d.linked.Load()
	i, _ := slices.BinarySearchFunc(all, a+1, compareBase)
	if i == 0 {
		return nil
	}
	if c := all[i-1]; c.root == root && uint64(a-c.Base) < c.Object.Size && !c.unloaded.Load() {
		return c
	}
	return nil
}

// Disassemble returns the instruction at pc, or its bytes if they are none.
func (c *Code) Disassemble(gpu *target.GPU, pc uint64) string {
	if !c.runs(pc) || c.unloaded.Load() {
		return ""
	}
	code := c.text[pc-uint64(c.textAddr):]
	in, err := isa.Decode(gpu, code)
	if err != nil {
		return fmt.Sprintf("bytes % x", code[:min(len(code), isa.MaxSize)])
	}
	return in.String()
}

// locate says where pc is, in terms that a listing of the code object uses.
func (c *Code) locate(pc uint64) string {
	offset := pc - uint64(c.Base)
	where := fmt.Sprintf("offset %#x of the code object", offset)
	if _, ok := c.Object.FunctionAt(offset); ok {
		return c.Symbol(pc) + ", " + where
	}
	return where
}
