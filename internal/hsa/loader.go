package hsa

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/wavetank/wavetank/internal/codeobj"
	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/vm"
)

// executable is a set of code objects that are linked to each other.
type executable struct {
	profile  abi.Profile
	rounding abi.Rounding

	mu      sync.Mutex
	state   abi.ExecutableState
	code    []*gpu.Code
	symbols []*symbol // in the order of their definition
	byName  map[string]*symbol
}

// CreateExecutable returns an empty executable.
func (r *Runtime) CreateExecutable(profile abi.Profile, rounding abi.Rounding, state abi.ExecutableState) (abi.Handle, error) {
	if profile > abi.PROFILE_FULL || rounding > abi.DEFAULT_FLOAT_ROUNDING_MODE_NEAR || state > abi.EXECUTABLE_STATE_FROZEN {
		return 0, abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	return r.executables.add(&executable{profile: profile, rounding: rounding, state: state, byName: map[string]*symbol{}}), nil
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

// Load adds a reader's code object to an executable, and returns a handle for the loaded copy.
func (r *Runtime) Load(h, agent, reader abi.Handle) (abi.Handle, error) {
	if agent != r.gpu.handle {
		return 0, abi.STATUS_ERROR_INVALID_AGENT
	}
	data, err := r.readers.get(reader)
	if err != nil {
		return 0, err
	}
	return newHandle(), r.change(h, func(e *executable) error {
		object, err := codeobj.Parse(data)
		if err != nil {
			return r.journal.refuseCode(err)
		}
		for _, s := range object.Symbols {
			if s.Kind != codeobj.Function && e.byName[s.Name] != nil {
				return r.journal.refuse(abi.STATUS_ERROR_VARIABLE_ALREADY_DEFINED,
					fmt.Errorf("cannot load a code object: its executable already defines %q", s.Name))
			}
		}
		code, err := r.device.Load(r.root, object)
		if err != nil {
			return r.journal.refuseCode(err)
		}
		e.code = append(e.code, code)
		for _, s := range object.Symbols {
			if s.Kind != codeobj.Function {
				r.define(e, &symbol{Symbol: s, addr: code.Base + vm.Addr(s.Offset), kernel: object.KernelAt(s.Offset)})
			}
		}
		return nil
	})
}

func (j *journal) refuseCode(err error) error {
	status := abi.STATUS_ERROR_INVALID_CODE_OBJECT
	switch {
	case errors.Is(err, codeobj.ErrIncompatible):
		status = abi.STATUS_ERROR_INCOMPATIBLE_ARGUMENTS
	case errors.Is(err, codeobj.ErrUndefined):
		status = abi.STATUS_ERROR_VARIABLE_UNDEFINED
	case errors.Is(err, vm.ErrNoMemory):
		status = abi.STATUS_ERROR_OUT_OF_RESOURCES
	}
	return j.refuse(status, fmt.Errorf("cannot load a code object: %w", err))
}

func (r *Runtime) define(e *executable, s *symbol) {
	s.handle = newHandle()
	r.symbols.put(s.handle, s)
	e.symbols, e.byName[s.Name] = append(e.symbols, s), s
}

// Define gives an address to a variable that an executable's code only
// declares. The variable is every agent's, but any that are given must exist.
func (r *Runtime) Define(h abi.Handle, name string, addr vm.Addr, agents ...abi.Handle) error {
	if err := r.agents.check(agents...); err != nil {
		return err
	}
	return r.change(h, func(e *executable) error {
		if e.byName[name] != nil {
			return abi.STATUS_ERROR_VARIABLE_ALREADY_DEFINED
		}
		r.define(e, &symbol{Symbol: codeobj.Symbol{Name: name, Kind: codeobj.Variable}, addr: addr})
		return nil
	})
}

// Freeze links an executable. Its kernels can then run.
func (r *Runtime) Freeze(h abi.Handle) error {
	return r.change(h, func(e *executable) error {
		for _, code := range e.code {
			if err := code.Link(e.external); err != nil {
				return r.journal.refuseCode(err)
			}
		}
		e.state = abi.EXECUTABLE_STATE_FROZEN
		return nil
	})
}

// external finds what one code object needs of the program or of the others.
func (e *executable) external(name string) (addr uint64, ok bool) {
	if s := e.byName[name]; s != nil {
		return uint64(s.addr), true
	}
	for _, code := range e.code {
		if function, ok := code.Object.Lookup(name); ok {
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

// Symbol finds a variable by its name, or a kernel by that of its descriptor.
func (r *Runtime) Symbol(h abi.Handle, name string) (found abi.Handle, err error) {
	err = r.inspect(h, func(e *executable) error {
		s := e.byName[name]
		if s == nil {
			return abi.STATUS_ERROR_INVALID_SYMBOL_NAME
		}
		found = s.handle
		return nil
	})
	return found, err
}

// Symbols lists an executable's variables and kernels. All are the GPU's, so
// there are none if another agent is given.
func (r *Runtime) Symbols(h abi.Handle, agents ...abi.Handle) (handles []abi.Handle, err error) {
	if err := r.agents.check(agents...); err != nil {
		return nil, err
	}
	err = r.inspect(h, func(e *executable) error {
		if !slices.Contains(agents, r.cpu.handle) {
			for _, s := range e.symbols {
				handles = append(handles, s.handle)
			}
		}
		return nil
	})
	return handles, err
}
