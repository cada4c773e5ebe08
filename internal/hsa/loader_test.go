package hsa

import (
	"slices"
	"testing"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/vm"
)

func TestLifeOfAnExecutable(t *testing.T) {
	f := start(t, "WAVETANK_GPU=mi300x")
	e, object, data := f.newExecutable(), kernelsFor(t, "gfx942"), f.words(2)
	f.want(f.load(e, object), abi.STATUS_SUCCESS)
	f.want(f.load(e, object), abi.STATUS_ERROR_VARIABLE_ALREADY_DEFINED)
	f.want(f.Freeze(e), abi.STATUS_ERROR_VARIABLE_UNDEFINED)
	f.wantSaid("outside")

	f.want(f.Define(e, "bias", addressOf(data)), abi.STATUS_ERROR_VARIABLE_ALREADY_DEFINED)
	f.want(f.Define(e, "outside", addressOf(data)), abi.STATUS_SUCCESS)
	f.want(f.Freeze(e), abi.STATUS_SUCCESS)
	f.want(f.Freeze(e), abi.STATUS_ERROR_FROZEN_EXECUTABLE)
	f.want(f.load(e, object), abi.STATUS_ERROR_FROZEN_EXECUTABLE)

	data[0] = 123
	f.run(f.queue(nil), f.launch(e, "read_outside", 1, addressOf(data[1:])))
	if data[1] != 123 {
		t.Errorf("the kernel read %d from a variable that holds 123", data[1])
	}

	bias := testenv.Must(f.Symbol(e, "bias"))
	addr := decode[vm.Addr](f.SymbolInfo(bias, abi.EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS))
	f.want(f.DestroyExecutable(e), abi.STATUS_SUCCESS)
	f.want(f.DestroyExecutable(e), abi.STATUS_ERROR_INVALID_EXECUTABLE)
	f.want(errorOf(f.SymbolInfo(bias, abi.EXECUTABLE_SYMBOL_INFO_TYPE)), abi.STATUS_ERROR_INVALID_EXECUTABLE_SYMBOL)
	if f.root.Find(addr) != nil {
		t.Error("the code is still mapped")
	}
}

func TestSymbols(t *testing.T) {
	f := start(t)
	e := f.kernels()
	var kernels []string
	for _, s := range testenv.Must(f.AgentSymbols(e, f.gpu.handle)) {
		if decode[abi.SymbolKind](f.SymbolInfo(s, abi.EXECUTABLE_SYMBOL_INFO_TYPE)) == abi.SYMBOL_KIND_KERNEL {
			kernels = append(kernels, string(testenv.Must(f.SymbolInfo(s, abi.EXECUTABLE_SYMBOL_INFO_NAME))))
		}
	}
	slices.Sort(kernels)
	want := []string{"add_index.kd", "describe.kd", "forever.kd", "handshake.kd", "idle.kd", "illegal.kd", "nothing.kd",
		"read_outside.kd", "trap.kd", "use_registers.kd", "use_scratch.kd"}
	if !slices.Equal(kernels, want) {
		t.Errorf("got the kernels %v, want %v", kernels, want)
	}
	bias := testenv.Must(f.Symbol(e, "bias"))
	if size := decode[uint32](f.SymbolInfo(bias, abi.EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE)); size != 4 {
		t.Errorf("an int has %d bytes", size)
	}
	f.want(errorOf(f.Symbol(e, "missing")), abi.STATUS_ERROR_INVALID_SYMBOL_NAME)
}

func TestBadCodeIsRefusedWithTheReason(t *testing.T) {
	whole := kernelsFor(t, "gfx90a")
	for name, c := range map[string]struct {
		object []byte
		status abi.Status
		text   string
	}{
		"truncated":   {whole[:len(whole)/2], abi.STATUS_ERROR_INVALID_CODE_OBJECT, "truncated"},
		"text":        {[]byte("#!/bin/sh\n"), abi.STATUS_ERROR_INVALID_CODE_OBJECT, "ELF"},
		"another GPU": {kernelsFor(t, "gfx942"), abi.STATUS_ERROR_INCOMPATIBLE_ARGUMENTS, "gfx942"},
		"unknown GPU": {kernelsFor(t, "gfx1030"), abi.STATUS_ERROR_INCOMPATIBLE_ARGUMENTS, "gfx1030"},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			e := f.newExecutable()
			f.want(f.load(e, c.object), c.status)
			f.wantSaid(c.text)
			f.want(f.load(e, whole), abi.STATUS_SUCCESS)
		})
	}
}
