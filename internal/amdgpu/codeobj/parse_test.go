package codeobj

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/testenv"
)

const scale = "_ZN4demo5scaleIdLi64EEEvPT_S1_c"

// matches returns the groups of each match of a pattern.
func matches(text, pattern string) (all [][]string) {
	for _, m := range regexp.MustCompile("(?m)"+pattern).FindAllStringSubmatch(text, -1) {
		all = append(all, m[1:])
	}
	return all
}

func number(text string) uint64 {
	n, _ := strconv.ParseUint(text, 0, 64)
	return n
}

func TestParseAgreesWithReadelf(t *testing.T) {
	for _, test := range []struct {
		command string
		version int
		target  TargetID
	}{
		{clangHIP + "--offload-arch=gfx90a:xnack- -mcode-object-version=4", 4, "gfx90a:xnack-"},
		{clangHIP + "--offload-arch=gfx942:sramecc+ -mcode-object-version=5 -g", 5, "gfx942:sramecc+"},
		{clangHIP + "--offload-arch=gfx942 -O0", 6, "gfx942"},
		{"hipcc -nogpuinc testdata/kernels.hip --offload-arch=gfx90a -c", 4, "gfx90a"},
	} {
		t.Run(test.command, func(t *testing.T) {
			path := produce(t, "", test.command+" --cuda-device-only --no-gpu-bundle-output")
			o := mustParse(t, path)
			if o.Version != test.version || o.Target != test.target {
				t.Errorf("got version %d for %s, want %d for %s", o.Version, o.Target, test.version, test.target)
			}
			readelf := func(flag string) string { return string(testenv.Run(t, nil, "llvm-readelf-22", flag, path)) }
			checkSegments(t, o, readelf("--segments"), contents(t, path))
			checkSymbols(t, o, readelf("--dyn-syms"))
			checkFunctions(t, o, readelf("--syms"))
			checkMetadata(t, o, readelf("--notes"))
		})
	}
}

func checkSegments(t *testing.T, o *Object, listing string, file []byte) {
	var want []Segment
	for _, m := range matches(listing, `LOAD +(\w+) (\w+) \w+ (\w+) (\w+) (...)`) {
		want = append(want, Segment{
			Offset: number(m[1]), Size: number(m[3]), FileOffset: number(m[0]), Data: file[number(m[0]):][:number(m[2])],
			Writable: strings.Contains(m[4], "W"), Executable: strings.Contains(m[4], "E"),
		})
	}
	if diff := cmp.Diff(want, o.Segments); diff != "" {
		t.Fatalf("segments (-readelf +ours):\n%s", diff)
	}
	last := want[len(want)-1]
	if end := last.Offset + last.Size; o.Size < end || o.Size >= end+PageSize || o.Size%PageSize != 0 {
		t.Errorf("the image has %#x bytes, and its segments end at %#x", o.Size, end)
	}
}

func checkSymbols(t *testing.T, o *Object, listing string) {
	var want []Symbol
	for _, m := range matches(listing, `\d+: (\w+) +(\d+) (FUNC|OBJECT) +\w+ +\w+ +\d+ (\S+)$`) {
		s := Symbol{Name: m[3], Offset: number("0x" + m[0]), Size: number(m[1])}
		if m[2] == "FUNC" {
			s.Kind = Function
		} else if strings.HasSuffix(s.Name, ".kd") {
			s.Kind = KernelDescriptor
		}
		want = append(want, s)
	}
	if diff := cmp.Diff(want, o.Symbols, cmpopts.IgnoreFields(Symbol{}, "ReadOnly")); diff != "" {
		t.Errorf("symbols (-readelf +ours):\n%s", diff)
	}
	for name, readOnly := range map[string]bool{"counters": false, "zeros": false, "call.kd": true} {
		if s, ok := o.Lookup(name); !ok || s.Name != name || s.ReadOnly != readOnly {
			t.Errorf("Lookup(%q) = %+v, %v", name, s, ok)
		}
	}
}

func checkFunctions(t *testing.T, o *Object, listing string) {
	functions := matches(listing, `\d+: (\w+) +(\d+) FUNC .* (\S+)$`)
	if !strings.Contains(fmt.Sprint(functions), "twice") {
		t.Fatalf("no local function among %v", functions)
	}
	for _, m := range functions {
		start, end := number("0x"+m[0]), number("0x"+m[0])+number(m[1])
		for offset, inside := range map[uint64]bool{start - 1: false, start: true, end - 1: true, end: false} {
			if f, _ := o.FunctionAt(offset); (f.Name == m[2]) != inside {
				t.Errorf("FunctionAt(%#x) = %q, and %s spans %#x to %#x", offset, f.Name, m[2], start, end)
			}
		}
	}
}

func checkMetadata(t *testing.T, o *Object, listing string) {
	blocks := strings.Split(listing, "\n  - .agpr_count:")[1:]
	if len(blocks) != 2 || len(o.Kernels) != 2 {
		t.Fatalf("readelf lists %d kernels and we %d, want 2", len(blocks), len(o.Kernels))
	}
	for _, block := range blocks {
		field := func(key string) string { return matches(block, `^    \.`+key+`: +(\S+)`)[0][0] }
		size := func(key string) uint32 { return uint32(number(field(key))) }
		want := KernelMetadata{
			Name: field("name"), Symbol: field("symbol"),
			KernargSize: size("kernarg_segment_size"), KernargAlign: size("kernarg_segment_align"),
			GroupSize: size("group_segment_fixed_size"), PrivateSize: size("private_segment_fixed_size"),
			DynamicStack: regexp.MustCompile(`uses_dynamic_stack: true`).MatchString(block),
			MaxWorkgroup: size("max_flat_workgroup_size"), Lanes: size("wavefront_size"),
			SGPRs: size("sgpr_count"), VGPRs: size("vgpr_count"), AGPRs: uint32(number(strings.Fields(block)[0])),
		}
		for _, m := range matches(block, `\.offset: +(\d+)\s+\.size: +(\d+)\s+\.value_kind: +(\w+)`) {
			want.Args = append(want.Args, Arg{Offset: uint32(number(m[0])), Size: uint32(number(m[1])), Kind: m[2]})
		}
		descriptor, _ := o.Lookup(want.Symbol)
		code, _ := o.Lookup(want.Name)
		k := o.KernelAt(descriptor.Offset)
		if k == nil || k.Name != want.Name || k.Descriptor.Entry(k.Offset) != code.Offset || o.KernelAt(k.Offset+1) != nil {
			t.Fatalf("the kernel at %+v is %+v, and its code is %+v", descriptor, k, code)
		}
		if diff := cmp.Diff(want, k.Metadata(), cmpopts.IgnoreFields(Arg{}, "Name")); diff != "" {
			t.Errorf("metadata (-readelf +ours):\n%s", diff)
		}
	}
}

func TestDescriptorHoldsTheAssemblersDirectives(t *testing.T) {
	o := mustParse(t, handwritten(t))
	plain, busy := &o.Kernels[0].Descriptor, &o.Kernels[1].Descriptor
	describe := func(d *Descriptor) string {
		first, count := d.KernargPreload()
		return fmt.Sprintln("sizes", d.GroupSize(), d.PrivateSize(), d.KernargSize(),
			"vgprs", d.VGPRs(8), d.AccumOffset(), d.WorkItemIDs(),
			"user", d.UserSGPRs(), first, count, d.UserSGPRCount(),
			"system", d.WorkgroupIDs(), d.WorkgroupInfo(), d.PrivateSegment(),
			"mode", fmt.Sprintf("%#x", d.Mode()), d.Lanes() == 32, d.DynamicStack())
	}
	for d, want := range map[*Descriptor]string{
		plain: "sizes 0 0 0 vgprs 8 4 1 user [] 0 0 0 system [true false false] false false mode 0x3c0 false false\n",
		busy: "sizes 1234 48 72 vgprs 104 60 3 user [1 3 6] 2 3 8 " +
			"system [false false true] true true mode 0x800239 false true\n",
	} {
		if got := describe(d); got != want {
			t.Errorf("got  %swant %s", got, want)
		}
	}
}

func TestFunctionWithoutSizeReachesToTheNext(t *testing.T) {
	o := mustParse(t, handwritten(t))
	busy, _ := o.Lookup("busy")
	for offset, want := range map[uint64]string{busy.Offset - 4: "plain", busy.Offset + 4: "busy", o.Size - 1: "", 0: ""} {
		if got, _ := o.FunctionAt(offset); got.Name != want {
			t.Errorf("FunctionAt(%#x) = %q, want %q", offset, got.Name, want)
		}
	}
}

func TestMetadataOfEachLinkedObjectCounts(t *testing.T) {
	const compiler = "clang-22 -c -x cl -cl-no-stdinc -nogpulib -target amdgcn-amd-amdhsa -mcpu=gfx90a -"
	var objects []string
	for _, name := range []string{"first", "second"} {
		source := fmt.Sprintf(`int printf(constant char *, ...); kernel void %s(int x) { printf("%[1]s %%d", x); }`, name)
		objects = append(objects, produce(t, source, compiler))
	}
	o := mustParse(t, link(t, objects...))
	if len(o.Kernels) != 2 || o.Kernels[0].Metadata().Name != "first" || o.Kernels[1].Metadata().Name != "second" {
		t.Errorf("got kernels %+v", o.Kernels)
	}
	if want := []string{"1:1:4:first %d", "1:1:4:second %d"}; !slices.Equal(o.Printf(), want) {
		t.Errorf("got formats %q, want %q", o.Printf(), want)
	}
}

const base = 0x7f12_3456_0000

func TestPlaceRelocatesPointers(t *testing.T) {
	o := mustParse(t, compile(t, "--offload-arch=gfx90a"))
	image := make([]byte, o.Size)
	testenv.Check(t, o.Placed(image).Relocate(image, base, nil))
	pointee := func(name string) uint64 {
		s, _ := o.Lookup(name)
		return binary.LittleEndian.Uint64(image[s.Offset:]) - base
	}
	if got := image[pointee("third")]; got != 3 {
		t.Errorf("*third = %d, want 3", got)
	}
	if f, _ := o.FunctionAt(pointee("callback")); Demangle(f.Name) != "twice(int)" || f.Offset != pointee("callback") {
		t.Errorf("callback points into %+v", f)
	}
}

func TestPlaceAsksForExternalSymbols(t *testing.T) {
	o := mustParse(t, handwritten(t))
	image := make([]byte, o.Size)
	o = o.Placed(image)
	if err := o.Relocate(image, base, nil); !errors.Is(err, ErrUndefined) || !strings.Contains(err.Error(), "needed") {
		t.Errorf("without the symbol: %v", err)
	}
	const needed = 0x1111_2222_3330
	testenv.Check(t, o.Relocate(image, base, func(name string) (uint64, bool) { return needed, name == "needed" }))
	table, _ := o.Lookup("table")
	want, _ := binary.Append(nil, binary.LittleEndian, []uint64{needed + 8, 0, base + table.Offset + 16})
	if got := image[table.Offset:][:table.Size]; !bytes.Equal(got, want) {
		t.Errorf("got table %x, want %x", got, want)
	}
}

// HSA lets a program free the bytes of a code object that it has loaded.
func TestPlacedObjectOutlivesItsBytes(t *testing.T) {
	path := compile(t, "--offload-arch=gfx90a")
	want, data := mustParse(t, path), contents(t, path)
	skimmed, err := Skim(data)
	testenv.Check(t, err)
	placed := skimmed.Placed(make([]byte, skimmed.Size))
	clear(data)
	for i, k := range want.Kernels {
		got := placed.Kernels[i]
		function, _ := placed.FunctionAt(got.Descriptor.Entry(got.Offset))
		if diff := cmp.Diff(k.Metadata(), got.Metadata()); diff != "" || got.Name != k.Name || function.Name != k.Name {
			t.Errorf("%s became %s, in %s\n%s", k.Name, got.Name, function.Name, diff)
		}
	}
}

// Tensile's objects are mostly code and labels, neither of which the heap should hold.
func TestSkimmingCopiesNeitherCodeNorLabels(t *testing.T) {
	const source = ".macro one\nlabel_with_a_long_name_\\@: .fill 16, 4, 0xbf800000\n.endm\n.rept 50000\none\n.endr\n"
	data := contents(t, link(t, assemble(t, source, "-mcpu=gfx90a")))
	var err error
	if used := testenv.Allocated(func() { _, err = Skim(data) }); err != nil || used > uint64(len(data)/100) {
		t.Errorf("allocated %d bytes for an object of %d (%v)", used, len(data), err)
	}
}

func TestDemangleAgreesWithCxxfilt(t *testing.T) {
	names := []string{
		scale, "call", "_Z", "_ZN12_GLOBAL__N_16reduceISt4plusIfEEEvPKfT_", "_Z4fillPDF16_15HIP_vector_typeIfLj4EE",
	}
	want := strings.Split(string(testenv.Run(t, nil, "llvm-cxxfilt-22", names...)), "\n")
	for i, name := range names {
		if got := Demangle(name + ".kd"); got != want[i] {
			t.Errorf("Demangle(%q) = %q, want %q", name, got, want[i])
		}
	}
	if deep := "_Z1f" + strings.Repeat("P", MaxNameLength-5) + "i"; Demangle(deep) != deep {
		t.Error("a name nested a million deep was not left alone")
	}
}

func TestProcessorNamesAgreeWithLLVM(t *testing.T) {
	for machine, name := range processors {
		if name == "gfx940" || name == "gfx941" {
			continue // LLVM has dropped them, but ROCm 6 libraries hold them
		}
		const flagsAt = 48
		if got := contents(t, assemble(t, "", "-mcpu="+name))[flagsAt]; got != machine {
			t.Errorf("%s is machine %#x, not %#x", name, got, machine)
		}
	}
}

func TestALargeModuleIsCheckedByItsHeaders(t *testing.T) {
	whole := contents(t, link(t, assemble(t, ".fill 2000000, 4, 0xbf800000", "-mcpu=gfx90a")))
	if err := CheckModule(store(t, "whole", whole), target.GFX90A); err != nil {
		t.Error(err)
	}
	wantError(t, CheckModule(store(t, "cut", whole[:len(whole)-100]), target.GFX90A), "truncated")
}
