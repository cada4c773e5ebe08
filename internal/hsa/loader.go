package hsa

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/vm"
)

// executable is a set of code objects that are linked to each other.
type executable struct {
	root     *vm.Root
	profile  abi.Profile
	rounding abi.Rounding

	mu      sync.Mutex
	state   abi.ExecutableState
	code    []*codeObject
	symbols []*symbol // in the order of their definition
	byName  map[symbolName]*symbol
}

// symbolName has no agent for a variable that all share.
type symbolName struct {
	name  string
	agent abi.Handle
}

// find looks a name up as one agent's code sees it. With no agent it takes the first of any.
func (e *executable) find(name string, agent abi.Handle) *symbol {
	s := cmp.Or(e.byName[symbolName{name, agent}], e.byName[symbolName{name: name}])
	for i := 0; s == nil && agent == 0 && i < len(e.code); i++ {
		s = e.byName[symbolName{name, e.code[i].agent}]
	}
	return s
}

// CreateExecutable returns an empty executable.
func (r *Runtime) CreateExecutable(p abi.Profile, round abi.Rounding, state abi.ExecutableState) (abi.Handle, error) {
	if p > abi.PROFILE_FULL || round > abi.DEFAULT_FLOAT_ROUNDING_MODE_NEAR || state > abi.EXECUTABLE_STATE_FROZEN {
		return 0, abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	return r.executables.add(&executable{
		root: r.space.Load().root, profile: p, rounding: round, state: state, byName: map[symbolName]*symbol{},
	}), nil
}

// DestroyExecutable unloads an executable's code, and retires its symbols.
func (r *Runtime) DestroyExecutable(h abi.Handle) error {
	e, err := r.executables.remove(h)
	if err != nil {
		return err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.state = abi.EXECUTABLE_STATE_FROZEN
	for _, s := range e.symbols {
		_, _ = r.symbols.remove(s.handle) // added by define, and removed only here
	}
	for _, code := range e.code {
		_, _ = r.codeObjects.remove(code.handle) // likewise
		r.memory.setOwner(code.Mapping, 0)
		code.Unload()
	}
	return nil
}

// inspect calls f with the executable locked.
func (r *Runtime) inspect(h abi.Handle, f func(*executable) error) error {
	e, err := r.executables.get(h)
	if err != nil {
		return err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	return f(e)
}

// change is like inspect, but fails if the executable is frozen.
func (r *Runtime) change(h abi.Handle, f func(*executable) error) error {
	return r.inspect(h, func(e *executable) error {
		if e.state == abi.EXECUTABLE_STATE_FROZEN {
			return abi.STATUS_ERROR_FROZEN_EXECUTABLE
		}
		return f(e)
	})
}

// Load adds a reader's code object to an executable, for one GPU. It returns a handle for the loaded copy.
func (r *Runtime) Load(h, agent, reader abi.Handle) (abi.Handle, error) {
	if _, err := r.gpuOf(agent); err != nil {
		return 0, err
	}
	return r.loadReader(h, agent, reader)
}

// LoadProgram is like [Runtime.Load], for a copy whose variables and code all agents share.
func (r *Runtime) LoadProgram(h, reader abi.Handle) (abi.Handle, error) {
	return r.loadReader(h, 0, reader)
}

func (r *Runtime) loadReader(h, agent, readerHandle abi.Handle) (abi.Handle, error) {
	source, err := r.readers.get(readerHandle)
	if err != nil {
		return 0, err
	}
	object, err := codeobj.Skim(source.data)
	if err != nil {
		return 0, r.refuseCode(err)
	}
	return r.load(h, agent, object, source)
}

// LoadParsed is like [Runtime.Load], for a GPU and an object that has been parsed from data.
func (r *Runtime) LoadParsed(h, agent abi.Handle, object *codeobj.Object, data []byte) error {
	return errorOf(r.load(h, agent, object, reader{data, inMemory(data)}))
}

func (r *Runtime) load(h, agent abi.Handle, object *codeobj.Object, source reader) (abi.Handle, error) {
	handle := newHandle()
	return handle, r.change(h, func(e *executable) error {
		for _, s := range object.Symbols {
			if s.Kind != codeobj.Function && e.find(s.Name, agent) != nil {
				return r.refuse(abi.STATUS_ERROR_VARIABLE_ALREADY_DEFINED,
					fmt.Errorf("cannot load a code object: its executable already defines %q", s.Name))
			}
		}
		code, err := r.device.Load(e.root, object)
		if err != nil {
			return r.refuseCode(err)
		}
		code.Lines = r.linesOf(source.data)
		c := &codeObject{Code: code, handle: handle, executable: h, agent: agent, storage: source.storage}
		r.codeObjects.put(handle, c)
		e.code = append(e.code, c)
		r.memory.setOwner(code.Mapping, cmp.Or(agent, r.cpu.handle))
		for _, s := range object.Symbols {
			if s.Kind != codeobj.Function {
				addr := code.Base + vm.Addr(s.Offset)
				r.define(e, &symbol{Symbol: s, agent: agent, addr: addr, kernel: object.KernelAt(s.Offset)})
			}
		}
		return nil
	})
}

// CheckModule fails for a file that HIP is about to load for a GPU, if loading it would fail. HIP's own parser gives
// no reason, and crashes on a damaged file. A file that cannot be opened passes, since HIP reports that by itself.
func CheckModule(path string, g *target.GPU) error {
	err := codeobj.CheckModule(path, g)
	if _, inaccessible := errors.AsType[*fs.PathError](err); err == nil || inaccessible {
		return nil
	}
	return codeRefusal(err)
}

func (r *Runtime) refuseCode(err error) error {
	refused := codeRefusal(err)
	r.reporter.Explain(refused)
	return refused
}

// codeRefusal finds the status for a code object that cannot be loaded.
func codeRefusal(err error) error {
	status := abi.STATUS_ERROR_INVALID_CODE_OBJECT
	switch {
	case errors.Is(err, codeobj.ErrIncompatible):
		status = abi.STATUS_ERROR_INCOMPATIBLE_ARGUMENTS
	case errors.Is(err, codeobj.ErrUndefined):
		status = abi.STATUS_ERROR_VARIABLE_UNDEFINED
	case errors.Is(err, vm.ErrNoMemory):
		status = abi.STATUS_ERROR_OUT_OF_RESOURCES
	}
	return refusal{fmt.Errorf("cannot load a code object: %w", err), status}
}

func (r *Runtime) define(e *executable, s *symbol) {
	s.handle = newHandle()
	r.symbols.put(s.handle, s)
	e.symbols = append(e.symbols, s)
	e.byName[symbolName{s.Name, s.agent}] = s
}

// Define gives an address to a variable that an executable's code only
// declares: for one agent, or if none is given for all.
func (r *Runtime) Define(h abi.Handle, name string, addr vm.Addr, agent ...abi.Handle) error {
	if err := r.agents.check(agent...); err != nil {
		return err
	}
	s := &symbol{Symbol: codeobj.Symbol{Name: name, Kind: codeobj.Variable}, agent: cmp.Or(agent...), addr: addr}
	return r.change(h, func(e *executable) error {
		if e.find(name, s.agent) != nil {
			return abi.STATUS_ERROR_VARIABLE_ALREADY_DEFINED
		}
		r.define(e, s)
		return nil
	})
}

// Freeze links an executable. Its kernels can then run.
func (r *Runtime) Freeze(h abi.Handle) error {
	return r.change(h, func(e *executable) error {
		for _, code := range e.code {
			if err := code.Link(func(name string) (uint64, bool) { return e.external(name, code.agent) }); err != nil {
				return r.refuseCode(err)
			}
		}
		e.state = abi.EXECUTABLE_STATE_FROZEN
		return nil
	})
}

// external finds what one code object needs of the program or of the others.
func (e *executable) external(name string, agent abi.Handle) (addr uint64, ok bool) {
	if s := e.find(name, agent); s != nil {
		return uint64(s.addr), true
	}
	for _, code := range e.code {
		if function, ok := code.Object.Lookup(name); ok && (code.agent == agent || code.agent == 0) {
			return uint64(code.Base) + function.Offset, true
		}
	}
	return 0, false
}

// Validate checks that an executable exists. Loading and freezing check all else.
func (r *Runtime) Validate(h abi.Handle) error { return r.executables.check(h) }

// ExecutableInfo returns an attribute of an executable.
func (r *Runtime) ExecutableInfo(h abi.Handle, name abi.ExecutableInfo) (v Value, err error) {
	err = r.inspect(h, func(e *executable) error {
		v, err = attributes[abi.ExecutableInfo]{
			abi.EXECUTABLE_INFO_PROFILE:                     valueOf(e.profile),
			abi.EXECUTABLE_INFO_STATE:                       valueOf(e.state),
			abi.EXECUTABLE_INFO_DEFAULT_FLOAT_ROUNDING_MODE: valueOf(e.rounding),
		}.get(name)
		return err
	})
	return v, err
}
