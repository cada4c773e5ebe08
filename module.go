package wavetank

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/run/process"
	"github.com/wavetank/wavetank/internal/vm"
)

// Module is loaded code.
type Module struct {
	device      *Device
	space       *space
	executables []abi.Handle
	kernels     []*Kernel
	closed      atomic.Bool
}

// Load loads a code object for the device's GPU.
func (d *Device) Load(object []byte) (*Module, error) { return d.load([][]byte{object}) }

// LoadFile loads the code for the device's GPU from a code object, an offload bundle, or a HIP program or library.
func (d *Device) LoadFile(path string) (*Module, error) {
	f, err := codeobj.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // it was only read
	gpu := d.runtime.System().GPU
	if len(f.Entries) == 0 {
		return nil, fmt.Errorf("%s holds no GPU code", path)
	} else if err := f.Check(path, gpu); err != nil {
		return nil, err
	}
	var objects [][]byte
	for _, e := range f.EntriesFor(gpu) {
		data, err := e.Data()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		objects = append(objects, data)
	}
	return d.load(objects)
}

func (d *Device) load(objects [][]byte) (*Module, error) {
	m := &Module{device: d}
	err := d.use(nil, func() error {
		m.space = d.space
		for _, data := range objects {
			if err := m.add(data); err != nil {
				m.unload()
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

func (m *Module) add(data []byte) error {
	object, err := codeobj.Parse(data)
	if err != nil {
		return fmt.Errorf("cannot load a code object: %w", err)
	}
	r := m.device.runtime
	const rounding = abi.DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT
	e, err := r.CreateExecutable(abi.PROFILE_BASE, rounding, abi.EXECUTABLE_STATE_UNFROZEN)
	if err != nil {
		return err
	}
	m.executables = append(m.executables, e)
	if err := r.LoadParsed(e, m.device.gpu, object, data); err != nil {
		return err
	}
	if err := r.Freeze(e); err != nil {
		return err
	}
	for _, k := range object.Kernels {
		descriptor, err := addressOf(r, e, k.Name+".kd")
		if err != nil {
			return err
		}
		name := codeobj.Demangle(k.Name)
		m.kernels = append(m.kernels, &Kernel{module: m, code: k, name: name, descriptor: uint64(descriptor)})
	}
	for _, s := range object.Symbols {
		if name, managed := strings.CutSuffix(s.Name, managedSuffix); managed {
			if err := pointToManaged(r, e, name); err != nil {
				return fmt.Errorf("cannot set up the managed variable %s: %w", name, err)
			}
		}
	}
	return nil
}

const managedSuffix = ".managed"

// pointToManaged sets the pointer through which HIP reaches a __managed__ variable, as that is the runtime's job.
func pointToManaged(r *process.Runtime, executable abi.Handle, name string) error {
	variable, err := addressOf(r, executable, name+managedSuffix)
	if err != nil {
		return err
	}
	pointer, err := addressOf(r, executable, name)
	if err != nil {
		return err
	}
	return r.Write(pointer, binary.LittleEndian.AppendUint64(nil, uint64(variable)))
}

func addressOf(r *process.Runtime, executable abi.Handle, name string) (vm.Addr, error) {
	symbol, err := r.Symbol(executable, name)
	if err != nil {
		return 0, err
	}
	addr, _ := r.SymbolInfo(symbol, abi.EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS) // every symbol has one
	return vm.Addr(binary.NativeEndian.Uint64(addr)), nil
}

// Kernels lists the module's kernels.
func (m *Module) Kernels() []*Kernel { return slices.Clone(m.kernels) }

// Kernel finds a kernel by its name: in full, mangled or not, or as little as
// tells it from the others, such as "scale" or "scale<float>" for "void
// math::scale<float>(float*)". The error is an [*UnknownKernelError].
func (m *Module) Kernel(name string) (*Kernel, error) {
	var fitting, all []string
	var found *Kernel
	for _, k := range m.kernels {
		if k.name == name || k.code.Name == name {
			return k, nil
		}
		all = append(all, k.name)
		if abbreviates(name, k.name) && !slices.Contains(fitting, k.name) {
			found = k
			fitting = append(fitting, k.name)
		}
	}
	switch len(fitting) {
	case 0:
		return nil, &UnknownKernelError{Name: name, Kernels: all}
	case 1:
		return found, nil
	}
	return nil, &UnknownKernelError{name, fitting, true}
}

// abbreviates reports whether short is a demangled name without its result, outer scopes,
// template arguments or parameters.
func abbreviates(short, full string) bool {
	full = strings.TrimPrefix(strings.ReplaceAll(full, "(anonymous namespace)::", ""), "void ")
	short, full = strings.ReplaceAll(short, " ", ""), strings.ReplaceAll(full, " ", "")
	for short != "" {
		if rest, ok := strings.CutPrefix(full, short); ok && (rest == "" || rest[0] == '(' || rest[0] == '<') {
			return true
		}
		scope, inner, ok := strings.Cut(full, "::")
		if !ok || strings.ContainsAny(scope, "<(") {
			break
		}
		full = inner
	}
	return false
}

// Close unloads the module. A kernel of it that still runs faults. Closing again does nothing.
func (m *Module) Close() {
	_ = m.device.change(func() error { // so that no launch is on its way in
		if m.space == m.device.space { // otherwise it has gone with its address space
			m.unload()
		}
		return nil
	})
}

func (m *Module) unload() {
	wasClosed := m.closed.Swap(true)
	if !wasClosed {
		for _, e := range m.executables {
			_ = m.device.runtime.DestroyExecutable(e) // nothing else does while its space lasts
		}
	}
}
