package hsa

import (
	"cmp"
	"math"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/vm"
)

// kernargAlign is the least alignment of a kernel's arguments.
const kernargAlign = 16

// symbol is a variable or kernel of an executable. It is immutable.
type symbol struct {
	codeobj.Symbol
	handle abi.Handle
	agent  abi.Handle // none for a variable that all share
	addr   vm.Addr
	kernel *codeobj.Kernel // nil for a variable
}

// SymbolInfo returns an attribute of a symbol. HSA leaves the value undefined
// if the attribute is for the other kind of symbol.
func (r *Runtime) SymbolInfo(h abi.Handle, name abi.SymbolInfo) (Value, error) {
	s, err := r.symbols.get(h)
	if err != nil {
		return nil, err
	}
	kind, segment := abi.SYMBOL_KIND_VARIABLE, abi.VARIABLE_SEGMENT_GLOBAL
	if s.ReadOnly {
		segment = abi.VARIABLE_SEGMENT_READONLY
	}
	var k codeobj.Kernel
	if s.kernel != nil {
		kind, k = abi.SYMBOL_KIND_KERNEL, *s.kernel
	}
	switch name {
	case abi.EXECUTABLE_SYMBOL_INFO_TYPE:
		return valueOf(kind), nil
	case abi.EXECUTABLE_SYMBOL_INFO_NAME_LENGTH:
		return u32(len(s.Name)), nil
	case abi.EXECUTABLE_SYMBOL_INFO_NAME:
		return Value(s.Name), nil
	case abi.EXECUTABLE_SYMBOL_INFO_MODULE_NAME_LENGTH, abi.EXECUTABLE_SYMBOL_INFO_KERNEL_CALL_CONVENTION,
		abi.EXECUTABLE_SYMBOL_INFO_INDIRECT_FUNCTION_CALL_CONVENTION:
		return u32(0), nil
	case abi.EXECUTABLE_SYMBOL_INFO_MODULE_NAME:
		return Value{}, nil
	case abi.EXECUTABLE_SYMBOL_INFO_AGENT:
		return valueOf(s.agent), nil
	case abi.EXECUTABLE_SYMBOL_INFO_LINKAGE:
		return valueOf(abi.SYMBOL_LINKAGE_PROGRAM), nil
	case abi.EXECUTABLE_SYMBOL_INFO_IS_DEFINITION:
		return valueOf(true), nil
	case abi.EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS, abi.EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT,
		abi.EXECUTABLE_SYMBOL_INFO_INDIRECT_FUNCTION_OBJECT:
		return valueOf(s.addr), nil
	case abi.EXECUTABLE_SYMBOL_INFO_VARIABLE_ALLOCATION:
		if s.agent == 0 {
			return valueOf(abi.VARIABLE_ALLOCATION_PROGRAM), nil
		}
		return valueOf(abi.VARIABLE_ALLOCATION_AGENT), nil
	case abi.EXECUTABLE_SYMBOL_INFO_VARIABLE_SEGMENT:
		return valueOf(segment), nil
	case abi.EXECUTABLE_SYMBOL_INFO_VARIABLE_ALIGNMENT:
		return valueOf(uint32(min(s.addr&-s.addr, vm.PageSize))), nil
	case abi.EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE:
		return valueOf(uint32(min(s.Size, math.MaxUint32))), nil
	case abi.EXECUTABLE_SYMBOL_INFO_VARIABLE_IS_CONST:
		return valueOf(s.ReadOnly), nil
	case abi.EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE:
		return valueOf(k.KernargSize()), nil
	case abi.EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_ALIGNMENT:
		return valueOf(max(kernargAlign, k.Metadata().KernargAlign)), nil
	case abi.EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE:
		return valueOf(k.Descriptor.GroupSize()), nil
	case abi.EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE:
		return valueOf(k.Descriptor.PrivateSize()), nil
	case abi.EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK:
		return valueOf(k.Descriptor.DynamicStack()), nil
	}
	return nil, ErrUnknownAttribute
}

// Symbol finds a variable by its name, or a kernel by that of its descriptor.
func (r *Runtime) Symbol(h abi.Handle, name string, agent ...abi.Handle) (found abi.Handle, err error) {
	err = r.inspect(h, func(e *executable) error {
		s := e.find(name, cmp.Or(agent...))
		if s == nil {
			return abi.STATUS_ERROR_INVALID_SYMBOL_NAME
		}
		found = s.handle
		return nil
	})
	return found, err
}

// Symbols lists all of an executable's variables and kernels.
func (r *Runtime) Symbols(h abi.Handle) ([]abi.Handle, error) {
	return r.symbolsWhere(h, func(*symbol) bool { return true })
}

// AgentSymbols lists those of one agent.
func (r *Runtime) AgentSymbols(h, agent abi.Handle) ([]abi.Handle, error) {
	if err := r.agents.check(agent); err != nil {
		return nil, err
	}
	return r.symbolsWhere(h, func(s *symbol) bool { return s.agent == agent })
}

// ProgramSymbols lists the variables that all agents share.
func (r *Runtime) ProgramSymbols(h abi.Handle) ([]abi.Handle, error) {
	return r.symbolsWhere(h, func(s *symbol) bool { return s.agent == 0 })
}

func (r *Runtime) symbolsWhere(h abi.Handle, wanted func(*symbol) bool) (handles []abi.Handle, err error) {
	err = r.inspect(h, func(e *executable) error {
		for _, s := range e.symbols {
			if wanted(s) {
				handles = append(handles, s.handle)
			}
		}
		return nil
	})
	return handles, err
}
