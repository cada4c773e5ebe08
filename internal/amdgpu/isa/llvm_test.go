package isa

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/isa/layout"
	"github.com/wavetank/wavetank/internal/amdgpu/isa/llvmmc"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/testenv"
)

// LLVM keeps M0, EXEC and the special sources out of some scalar operands.
// The decoder does not, since what they would mean there is plain.
var narrowerClass = regexp.MustCompile(`/\*Invalid register, operand has 'S\w+' register class\*/`)

// LLVM wants VGPRs for the scales of v_mfma_scale_*, though not for the same
// fields of v_mfma_ld_scale_b32. The decoder takes any source in both.
var narrowerScale = regexp.MustCompile(`/\*Invalid (immediate|register, operand has 'VGPR_32' register class)\*/`)

// LLVM's assembler lets a comparison write to a read-only source, a dual operation read one that RDNA3 has dropped,
// and a matrix be one. It also gives some instructions of RDNA4 a later processor's modifiers.
var writesSpecial = regexp.MustCompile(
	`^v_\w+ src_|src_lds_direct|^v_wmma.*, (null|src_)|scale_offset|^(flat|global|scratch)_.* nv$`)

// On gfx942, LLVM lacks these for some floating-point atomics, though it has the rest.
var returnsFloatToAGPR = regexp.MustCompile(`^(flat|global)_atomic_\w+_f\d\d a`)

// checkAgainstLLVM holds the decoder between LLVM's two halves. What it accepts
// must print as the disassembler's text, and it must accept all that the
// assembler can produce. It returns the forms that it saw.
func checkAgainstLLVM(t *testing.T, gpu *target.GPU, codes [][]byte) map[*form]bool {
	t.Helper()
	testenv.Tool(t, llvmmc.Tool)
	codes = slices.DeleteFunc(codes, func(code []byte) bool {
		for ; len(code) > 0; code = code[4:] {
			if crashesLLVM(gpu, layout.WordOf(code)) {
				return true
			}
		}
		return false
	})
	texts, err := llvmmc.Disassemble(gpu, codes)
	testenv.Check(t, err)
	failures := 0
	fail := func(format string, args ...any) {
		t.Errorf(format, args...)
		failures++
		if failures == 20 {
			t.FailNow()
		}
	}

	seen := map[*form]bool{}
	var refused [][]byte
	var refusedTexts []string
	var disputes []dispute
	for i, code := range codes {
		want := narrowerClass.ReplaceAllString(texts[i], "")
		in, err := Decode(gpu, code)
		if in.Size == MaxSize {
			want = narrowerScale.ReplaceAllString(want, "")
		}
		switch {
		case err == nil && want == "" && returnsFloatToAGPR.MatchString(in.String()):
		case err == nil && misreadConstant(&in):
		case err == nil && in.String() != want && gpu.Generation != target.GFX9:
			disputes = append(disputes, dispute{code[:in.Size], in.String(), want})
		case err == nil && in.String() != want:
			fail("%x:\n got %s\nwant %s", code, in, want)
		case err == nil:
			seen[in.form] = true
		case llvmmc.Valid(texts[i]) && !isGraphics(gpu, layout.WordOf(code)) && !writesSpecial.MatchString(want):
			refused, refusedTexts = append(refused, code), append(refusedTexts, want)
		}
	}
	for _, d := range settle(t, gpu, disputes, len(codes)/100) {
		fail("%x:\n got %s\nwant %s", d.code, d.ours, d.theirs)
	}
	codes, err = llvmmc.Assemble(gpu, refusedTexts)
	testenv.Check(t, err)
	for i, code := range codes {
		if len(code) > 0 && bytes.HasPrefix(refused[i], code) {
			_, err := Decode(gpu, code)
			fail("%x: %s: %v", refused[i], refusedTexts[i], err)
		}
	}
	return seen
}

type dispute struct {
	code         []byte
	ours, theirs string
}

// settle returns the disputes that the decoder loses. LLVM's disassembler for RDNA misprints some
// constants and stumbles over bits that mean nothing, so up to a limit its word counts only if its
// assembler gives the code back.
func settle(t *testing.T, gpu *target.GPU, disputes []dispute, limit int) (lost []dispute) {
	t.Helper()
	if len(disputes) > limit {
		return disputes
	}
	var texts []string
	for _, d := range disputes {
		texts = append(texts, d.theirs)
	}
	codes, err := llvmmc.Assemble(gpu, texts)
	testenv.Check(t, err)
	for i, d := range disputes {
		if bytes.Equal(codes[i], d.code) {
			lost = append(lost, d)
		}
	}
	return lost
}

// misreadConstant reports whether in is a v_madmk_f32, or one of its kin, whose
// constant LLVM's disassembler mistakes for the number of an inline constant.
func misreadConstant(in *Inst) bool {
	if !in.form.has(layout.Const) {
		return false
	}
	k := in.form.operand(layout.Const)
	return k.syntax == hex && zeroCode <= in.slot(k).Value && in.slot(k).Value < literalCode
}

// isGraphics reports whether word is an export, an image instruction, or one that reads the parameters of a pixel.
func isGraphics(gpu *target.GPU, word layout.Word) bool {
	top := uint32(word[0]) >> 24
	if tableFor(gpu).imageEncodingOf(word) != nil {
		return true
	} else if gpu.Generation == target.GFX9 {
		return top>>2 == 0b110001 || top>>2 == 0b110101
	}
	return top>>2 == 0b111110 || top == 0xce
}

// crashesLLVM reports whether word is one that [llvmmc.Disassemble] warns of.
func crashesLLVM(gpu *target.GPU, word layout.Word) bool {
	f, _ := tableFor(gpu).lookup(word)
	if f != nil && f.has(layout.Dst) {
		if dst := f.operand(layout.Dst); dst.kinds == scalarKind && dst.Get(word) == literalCode {
			return true // its scalar result is in a vector slot
		}
	}
	crashes := func(s layout.Slot) bool {
		takesConstants := s.Coding == layout.Source || s.Coding == layout.SDWASource && s.Switch.Get(word) != 0
		isLiteral := s.Field.IsOperand() && takesConstants && s.Get(word) == literalCode
		return isLiteral || s.Field == layout.Sel && s.Get(word) == 7
	}
	isBarrier := f != nil && strings.Contains(f.name, "barrier")
	for _, e := range tableFor(gpu).encodings {
		if e.Matches(word) {
			return (!e.Literal || isBarrier) && slices.ContainsFunc(e.Slots, crashes)
		}
	}
	return false
}

func TestEveryOpcodeAgreesWithLLVM(t *testing.T) {
	forEachGPU(t, func(t *testing.T, gpu *target.GPU) {
		seen := checkAgainstLLVM(t, gpu, sample(gpu, *samples))
		for _, b := range blanks(gpu) {
			if !seen[b.form] {
				t.Errorf("no sample of %s (%s) was decoded", b.name, b.enc.Name)
			}
		}
	})
}

// Words with no regard to the tables show whether those miss an opcode or a field.
func TestRandomWordsAgreeWithLLVM(t *testing.T) {
	forEachGPU(t, func(t *testing.T, gpu *target.GPU) {
		r := rand.New(rand.NewPCG(*seed, 1))
		var words []layout.Word
		sparse := func() uint64 { return r.Uint64() & r.Uint64() & r.Uint64() }
		for _, e := range layout.Of(gpu.Generation) {
			for range 40 * *samples {
				word := e.Op.Set(layout.Word{sparse()&^e.Mask | e.Match, sparse()}, r.Uint32())
				first, second := tableFor(gpu).lookup(word)
				words = append(words, listedOnly(first, listedOnly(second, word)))
			}
		}
		if seen := checkAgainstLLVM(t, gpu, llvmmc.Words(gpu, words...)); len(seen) < 500 {
			t.Errorf("only %d forms were decoded", len(seen))
		}
	})
}

func TestImmediatesAgreeWithLLVM(t *testing.T) {
	for gpu, texts := range map[*target.GPU][]string{
		target.GFX942:  {"s_waitcnt 0", "s_set_gpr_idx_mode 0", "s_nop 0", "ds_swizzle_b32 v0, v0"},
		target.GFX1100: {"s_waitcnt 0", "s_delay_alu 0", "s_waitcnt_depctr 0", "s_version 0"},
		target.GFX1201: {"s_wait_alu 0"},
	} {
		var words []layout.Word
		for _, code := range assemble(t, gpu, append(texts, "s_sendmsg 0", "s_getreg_b32 s0, 0")...) {
			for n := range uint64(1 << 10) {
				for _, imm := range []uint64{n, n<<5 | 31, n<<6 | n%64, n * 63} {
					words = append(words, layout.WordOf(code).Or(layout.Word{imm}))
				}
			}
		}
		checkAgainstLLVM(t, gpu, llvmmc.Words(gpu, words...))
	}
}

// objdumpLine matches an instruction, its address, its words and any branch target.
var objdumpLine = regexp.MustCompile(`(?m)^\t(.*?) *// ([0-9A-F]+):((?: [0-9A-F]{8})+)(?: <\w+\+0x([0-9a-f]+)>)?`)

func TestCompiledCodeAgreesWithObjdump(t *testing.T) {
	forEachGPU(t, func(t *testing.T, gpu *target.GPU) {
		waveSize := map[int]string{32: "-mno-wavefrontsize64", 64: "-mwavefrontsize64"}[gpu.Lanes]
		for _, level := range []string{"-O0", "-O3"} {
			object := filepath.Join(t.TempDir(), "kernels.o")
			testenv.Run(t, nil, "clang-22", "--target=amdgcn-amd-amdhsa", "-mcpu="+gpu.Name, "-nogpulib", "-cl-std=CL2.0",
				"-ffunction-sections", level, waveSize, "-c", "testdata/kernels.cl", "-o", object)
			listing := testenv.Run(t, nil, "llvm-objdump-22", "--mattr="+llvmmc.Attributes(gpu), "-d", object)
			lines := objdumpLine.FindAllStringSubmatch(string(listing), -1)
			if len(lines) < 300 {
				t.Fatalf("%s: only %d instructions", level, len(lines))
			}
			for _, line := range lines {
				checkObjdumpLine(t, gpu, line[1], line[2], line[3], line[4])
			}
		}
	})
}

func checkObjdumpLine(t *testing.T, gpu *target.GPU, text, address, dwords, branch string) {
	t.Helper()
	parse := func(s string) uint64 {
		n, err := strconv.ParseUint(s, 16, 64)
		testenv.Check(t, err)
		return n
	}
	var code []byte
	for dword := range strings.FieldsSeq(dwords) {
		code = binary.LittleEndian.AppendUint32(code, uint32(parse(dword)))
	}
	in, err := Decode(gpu, code)
	if err != nil || in.String() != text || in.Size != len(code) {
		t.Fatalf("%s:\n got %s (%d bytes, %v)\nwant %s", dwords, in, in.Size, err, text)
	}
	// Each function has its own section, so an offset in it is an address.
	if to := in.BranchTarget(parse(address)); branch != "" && to != parse(branch) {
		t.Errorf("%s at %s leads to %x, want %s", text, address, to, branch)
	}
}
