// Package kernarg lays out a kernel's arguments as its metadata says: those of
// the caller, which it checks, and the hidden ones, which it fills in.
//
// The metadata is not trusted, so nothing is written past [MaxBytes]. A hidden argument that is not
// served is 0. Without metadata, arguments lie as a C structure's fields would.
package kernarg

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/format/npy"
	"github.com/wavetank/wavetank/internal/vm"
)

// MaxBytes limits a kernel's arguments. HIP allows 4 KiB.
const MaxBytes = 64 << 10

// Kind is how an argument is passed, in the metadata's words.
type Kind string

// The kinds that a caller can give.
const (
	Value   Kind = "by_value"
	Pointer Kind = "global_buffer"
	Local   Kind = "dynamic_shared_pointer"
)

// Arg is one of the caller's arguments.
type Arg struct {
	Kind   Kind
	Number npy.Type // as in [Parameter]
	Bytes  []byte   // of a value or a pointer
	Size   uint32   // of the LDS that a Local asks for
}

func (a Arg) String() string { return describe(a.Kind, len(a.Bytes), a.Number) }

func (p Parameter) String() string { return describe(Kind(p.Kind), int(p.Size), p.Number) }

func (p Parameter) accepts(a Arg) bool {
	return a.Kind == Kind(p.Kind) && (a.Kind == Local || len(a.Bytes) == int(p.Size)) && suits(a.Number, p.Number)
}

func describe(kind Kind, size int, n npy.Type) string {
	switch {
	case kind == Value && n.Size == size:
		return "a value of type " + n.Name
	case kind == Value:
		return fmt.Sprintf("a value of %d bytes", size)
	case kind == Pointer && n.Size > 0:
		return "a buffer of " + n.Name
	case kind == Pointer:
		return "a buffer"
	case kind == Local:
		return "local memory"
	}
	return fmt.Sprintf("of kind %q, which is not supported", kind)
}

// Launch is what the hidden arguments tell a kernel.
type Launch struct {
	Grid, Block [3]uint32 // in workgroups, and in work-items
	SharedBytes uint32
	Queue       vm.Addr
	Printf      vm.Addr // the buffer of a printf that does not call the host
	// These are called only for a kernel that needs them.
	Hostcall, Heap func() (vm.Addr, error)
}

// Check returns why the arguments do not suit the kernel, if they do not.
func Check(k *codeobj.Kernel, args []Arg) error {
	_, _, err := place(k, args)
	return err
}

// place returns the offset of each argument, and the size of all.
func place(k *codeobj.Kernel, args []Arg) (offsets []uint32, total uint64, err error) {
	parameters, known := Parameters(k)
	if known && len(args) != len(parameters) {
		return nil, 0, fmt.Errorf("it takes %d arguments%s, and was given %d", len(parameters), list(parameters), len(args))
	}
	for i, a := range args {
		if known {
			p := parameters[i]
			if !p.accepts(a) {
				return nil, 0, fmt.Errorf("argument %d%s must be %v, not %v", i+1, named(p), p, a)
			}
			offsets = append(offsets, p.Offset)
			continue
		}
		// Assembly often has no metadata, and its arguments lie as a C structure's fields would.
		if a.Kind == Local {
			return nil, 0, fmt.Errorf("argument %d is local memory, which needs metadata that the kernel lacks", i+1)
		}
		align := uint64(min(len(a.Bytes)&-len(a.Bytes), 8))
		total = (total + align - 1) &^ (align - 1)
		offsets = append(offsets, uint32(total))
		total += uint64(len(a.Bytes))
	}
	if stated := uint64(k.KernargSize()); !known && stated != 0 && (total+7)&^7 != (stated+7)&^7 {
		return nil, 0, fmt.Errorf("it takes %d bytes of arguments, and was given %d", stated, total)
	}
	total = max(total, uint64(k.KernargSize()))
	for _, p := range k.Metadata().Args {
		total = max(total, uint64(p.Offset)+max(uint64(p.Size), 8))
	}
	if total > MaxBytes {
		return nil, 0, fmt.Errorf("its %d bytes of arguments are past the limit of %d", total, MaxBytes)
	}
	return offsets, total, nil
}

func named(p Parameter) string {
	if p.Name == "" {
		return ""
	}
	return fmt.Sprintf(" (%q)", p.Name)
}

func list(parameters []Parameter) string {
	var each []string
	for _, p := range parameters {
		each = append(each, p.String())
	}
	if each == nil {
		return ""
	}
	return " (" + strings.Join(each, ", ") + ")"
}

// Fill writes all arguments into segment, which has [MaxBytes]. It returns the bytes of LDS that a workgroup needs.
func Fill(segment []byte, k *codeobj.Kernel, args []Arg, l Launch) (lds uint64, err error) {
	offsets, total, err := place(k, args)
	if err != nil {
		return 0, err
	}
	clear(segment[:total])
	parameters, _ := Parameters(k)
	lds = uint64(k.Descriptor.GroupSize()) + uint64(l.SharedBytes)
	for i, a := range args {
		copy(segment[offsets[i]:], a.Bytes)
		if a.Kind == Local {
			align := uint64(cmp.Or(parameters[i].PointeeAlign, 16))
			lds = (lds + align - 1) / align * align
			binary.LittleEndian.PutUint32(segment[offsets[i]:], uint32(lds))
			lds += uint64(a.Size)
		}
	}
	for _, p := range k.Metadata().Args {
		if name, hidden := strings.CutPrefix(p.Kind, "hidden_"); hidden {
			value, err := l.hidden(name)
			if err != nil {
				return 0, err
			}
			copy(segment[p.Offset:][:p.Size], binary.LittleEndian.AppendUint64(nil, value))
		}
	}
	return lds, nil
}

// hidden returns 0 for the offsets and remainders, which a launch never has, and for the services that it lacks.
func (l Launch) hidden(name string) (uint64, error) {
	address := func(of func() (vm.Addr, error)) (uint64, error) {
		a, err := of()
		return uint64(a), err
	}
	switch name {
	case "block_count_x", "block_count_y", "block_count_z":
		return uint64(l.Grid[name[len(name)-1]-'x']), nil
	case "group_size_x", "group_size_y", "group_size_z":
		return uint64(l.Block[name[len(name)-1]-'x']), nil
	case "grid_dims":
		return uint64(l.Dimensions()), nil
	case "dynamic_lds_size":
		return uint64(l.SharedBytes), nil
	case "private_base":
		return target.PrivateAperture >> 32, nil
	case "shared_base":
		return target.SharedAperture >> 32, nil
	case "queue_ptr":
		return uint64(l.Queue), nil
	case "printf_buffer":
		return uint64(l.Printf), nil
	case "hostcall_buffer":
		return address(l.Hostcall)
	case "heap_v1":
		return address(l.Heap)
	}
	return 0, nil
}

// Dimensions returns how many the launch uses.
func (l Launch) Dimensions() uint16 {
	n := uint16(3)
	for n > 1 && l.Grid[n-1] == 1 && l.Block[n-1] == 1 {
		n--
	}
	return n
}
