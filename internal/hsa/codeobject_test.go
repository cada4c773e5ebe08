package hsa

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/vm"
)

func (f *fixture) uri(code abi.Handle) string {
	return string(testenv.Must(f.CodeObjectInfo(code, abi.VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_URI)))
}

func TestALoadedCodeObjectAgreesWithItsELFFile(t *testing.T) {
	f := start(t)
	object, e := kernelsFor(t, "gfx90a"), f.kernels()
	code := testenv.Must(f.CodeObjects(e))[0]
	number := func(name abi.CodeObjectInfo) uint64 { return decode[uint64](f.CodeObjectInfo(code, name)) }
	delta := number(abi.VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_DELTA)
	base := number(abi.VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_BASE)
	end := base + number(abi.VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_SIZE)

	file := testenv.Must(elf.NewFile(bytes.NewReader(object)))
	loads := slices.DeleteFunc(file.Progs, func(p *elf.Prog) bool { return p.Type != elf.PT_LOAD })
	if last := loads[len(loads)-1]; base != delta+loads[0].Vaddr || end != delta+last.Vaddr+last.Memsz {
		t.Errorf("it lies from %#x to %#x, with a delta of %#x", base, end, delta)
	}
	symbols := testenv.Must(file.DynamicSymbols())
	trap := symbols[slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == "trap.kd" })]
	if got := f.launch(e, "trap", 1).KernelObject; got != delta+trap.Value {
		t.Errorf("a descriptor is at %#x, want %#x", got, delta+trap.Value)
	}
	stored := number(abi.VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_BASE)
	if want := fmt.Sprintf("memory://%d#offset=0x%x&size=%d", os.Getpid(), stored, len(object)); f.uri(code) != want {
		t.Errorf("its URI is %s, want %s", f.uri(code), want)
	}
	if owner := testenv.Must(f.ExecutableAt(vm.Addr(end - 1))); owner != e {
		t.Errorf("its last byte belongs to %#x", owner)
	}
	f.want(errorOf(f.HostAddress(vm.Addr(end))), abi.STATUS_ERROR_INVALID_ARGUMENT)

	f.want(f.DestroyExecutable(e), abi.STATUS_SUCCESS)
	f.want(errorOf(f.CodeObjectInfo(code, abi.VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_KIND)),
		abi.STATUS_ERROR_INVALID_CODE_OBJECT)
	if len(f.Executables()) > 0 || len(f.Segments()) > 0 {
		t.Error("it is still listed")
	}
}

func TestCodeObjectsInFiles(t *testing.T) {
	f := start(t)
	t.Chdir(t.TempDir())
	object, folder := kernelsFor(t, "gfx90a"), fileURI(testenv.Must(filepath.EvalSymlinks(testenv.Must(os.Getwd()))))
	size := uint64(len(object))
	open := func(name string, contents []byte) int {
		testenv.Check(t, os.WriteFile(name, contents, 0o644))
		file := testenv.Must(os.Open(name))
		t.Cleanup(func() { testenv.Check(t, file.Close()) })
		return int(file.Fd())
	}
	whole, part := open("k.co", object), open("a b#é", slices.Concat([]byte("12345"), object, []byte("6")))
	for want, reader := range map[string]abi.Handle{
		folder + "/k.co": testenv.Must(f.CreateFileReader(whole)),
		fmt.Sprint(folder, "/a%20b%23%C3%A9#offset=5&size=", size): testenv.Must(f.CreateFilePartReader(part, 5, size)),
	} {
		if got := f.uri(testenv.Must(f.Load(f.newExecutable(), f.gpu.handle, reader))); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	f.want(errorOf(f.CreateFilePartReader(part, 7, size)), abi.STATUS_ERROR_INVALID_CODE_OBJECT)
	f.want(errorOf(f.CreateFilePartReader(part, 1<<63, 1)), abi.STATUS_ERROR_INVALID_CODE_OBJECT)
	f.want(errorOf(f.CreateFilePartReader(-1, 0, 1)), abi.STATUS_ERROR_INVALID_FILE)
}

func TestAllGPUsShareAProgramCodeObject(t *testing.T) {
	f := start(t, "WAVETANK_GPUS=2")
	object, e := kernelsFor(t, "gfx90a"), f.newExecutable()
	own := f.hostMemory(len(object))
	reader := testenv.Must(f.CreateReader(pointerTo(own), uint64(copy(own, object))))
	code := testenv.Must(f.LoadProgram(e, reader))
	f.want(errorOf(f.Load(e, f.gpu.handle, reader)), abi.STATUS_ERROR_VARIABLE_ALREADY_DEFINED)
	f.want(f.Define(e, "outside", addressOf(f.words(1))), abi.STATUS_SUCCESS)
	f.want(f.Freeze(e), abi.STATUS_SUCCESS)

	kind := decode[abi.CodeObjectKind](f.CodeObjectInfo(code, abi.VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_KIND))
	bias := testenv.Must(f.Symbol(e, "bias", f.gpus[1].handle))
	shared := testenv.Must(f.ProgramSymbols(e))
	if kind != abi.VEN_AMD_LOADER_LOADED_CODE_OBJECT_KIND_PROGRAM || !slices.Contains(shared, bias) {
		t.Errorf("its kind is %d, or its variable is not the program's", kind)
	}
	// Each GPU in turn doubles the one variable.
	addr := decode[vm.Addr](f.SymbolInfo(bias, abi.EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS))
	for _, f.gpu = range f.gpus {
		f.run(f.queue(nil), f.launch(e, "add_index", 1, addr))
	}
	if m := f.root.Find(addr); m.Bytes[addr-m.Addr] != 4*7 {
		t.Errorf("the variable holds %d, want 28", m.Bytes[addr-m.Addr])
	}
}
