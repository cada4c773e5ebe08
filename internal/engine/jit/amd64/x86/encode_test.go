package x86

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/arch/x86/x86asm"
)

// A form gives a letter for each operand:
//
//	g, G  a general register of the form's size; the same, or memory
//	v, V  a vector register; the same, or memory
//	h, H  those at half the size; q, Q at a quarter; x, X at 16 bytes
//	B     like V, but memory may be broadcast
//	1-8   memory of that many bytes; m is 16, and M a vector's worth; S is gathered
//	d     a 32-bit register;  k  a mask register;  K  the same, or memory
//	i, I  an immediate of 8 or 32 bits;  r  a vector register as an immediate
type form struct {
	operands string
	sizes    []int // of the general or the vector registers
	ops      []*Op
}

var (
	words, anyWidth = []int{4, 8}, []int{1, 2, 4, 8}
	vexOnly, evex   = []int{32}, []int{64}
	both, xmm       = []int{32, 64}, []int{16}
)

var forms = []form{
	{"gG", anyWidth, []*Op{ADD, OR, AND, SUB, XOR, CMP, MOV}},
	{"Gg", anyWidth, []*Op{ADD, OR, AND, SUB, XOR, CMP, MOV}},
	{"GI", words, []*Op{ADD, OR, AND, SUB, XOR, CMP, MOV}},
	{"gG", words, []*Op{IMUL, POPCNT, TZCNT, LZCNT}},
	{"Gg", words, []*Op{TEST, CMPXCHG, XADD}},
	{"Gi", words, []*Op{SHL, SHR, SAR}},
	{"d1", words, []*Op{MOVZXB}},
	{"d2", words, []*Op{MOVZXW}},
	{"g4", []int{8}, []*Op{MOVSXD}},
	{"g8", []int{8}, []*Op{LEA}},
	{"gGg", words, []*Op{SHLX, SHRX, SARX}},
	{"gG", words, []*Op{BLSR}},
	{"gGi", words, []*Op{RORX}},

	{"vV", both, []*Op{VMOVUPS, VSQRT.Single, VSQRT.Double, VCVTDQ2PS, VCVTTPS2DQ}},
	{"Mv", []int{16, 32, 64}, []*Op{VMOVUPS}},
	{"xg", []int{4}, []*Op{VMOVD}},
	{"xg", []int{8}, []*Op{VMOVQ}},
	{"gx", []int{4}, []*Op{VMOVDOut}},
	{"gx", []int{8}, []*Op{VMOVQOut}},
	{"4", []int{4}, []*Op{VLDMXCSR, PREFETCHT1}},
	{"vvv", xmm, []*Op{VADDSS, VADDSD}},
	{"v4", both, []*Op{VPBROADCASTD}},
	{"v8", both, []*Op{VPBROADCASTQ}},
	{"vm", both, []*Op{VBROADCASTF128}},
	{"vvB", both, []*Op{
		VPERMD, VUNPCKLPS, VUNPCKHPS, VPADDD, VPSUBD, VPMULLD, VPMULUDQ, VPMULDQ, VPAND, VPOR, VPXOR, VANDPD, VXORPD,
		VPMINUD, VPMINSD, VPMAXUD, VPMAXSD, VPSLLVD, VPSRLVD, VPSRAVD, VPACKUSDW,
		VADD.Single, VADD.Double, VSUB.Single, VSUB.Double, VMUL.Single, VMUL.Double, VDIV.Single, VDIV.Double,
		VFMADD132.Single, VFMADD132.Double, VFMADD231.Single, VFMADD231.Double,
	}},
	{"vvVi", both, []*Op{VSHUFPS}},
	{"vvi", both, []*Op{VPSLLD, VPSRLD, VPSRAD}},
	{"vVi", both, []*Op{VROUND.Single, VROUND.Double}},
	{"vH", both, []*Op{VPMOVZXWD, VCVTDQ2PD, VCVTPS2PD, VCVTPH2PS}},
	{"vQ", both, []*Op{VPMOVZXBD}},
	{"hv", both, []*Op{VCVTTPD2DQ, VCVTPD2PS}},
	{"hvi", both, []*Op{VCVTPS2PH}},

	{"vvV", vexOnly, []*Op{VPCMPEQD, VPCMPGTD}},
	{"vvVi", vexOnly, []*Op{VCMP.Single, VCMP.Double}},
	{"vvVi", vexOnly, []*Op{VBLENDPS}},
	{"vvVr", vexOnly, []*Op{VBLENDVPS}},
	{"dv", vexOnly, []*Op{VMOVMSKPS}},
	{"vV", vexOnly, []*Op{VTESTPS, VPTEST}},
	{"v1", vexOnly, []*Op{VPBROADCASTB}},
	{"hvi", vexOnly, []*Op{VEXTRACTF128}},
	{"vVi", vexOnly, []*Op{VPERMQ}},
	{"vvM", vexOnly, []*Op{VMASKMOVPS}},
	{"Mvv", vexOnly, []*Op{VMASKMOVPSStore}},
	{"vSv", vexOnly, []*Op{VPGATHERDDUnder}},

	{"kvBi", evex, []*Op{VPCMPD, VPCMPUD, VCMP.Single, VCMP.Double}},
	{"vvB", evex, []*Op{VPBLENDMD, VPERMI2D}},
	{"vS", evex, []*Op{VPGATHERDD}},
	{"Hv", evex, []*Op{VPMOVDW}},
	{"vk", evex, []*Op{VPMOVM2D, VPMOVM2Q}},
	{"dk", evex, []*Op{KMOVWOut}},
	{"kK", evex, []*Op{KMOVW}},
	{"2k", evex, []*Op{KMOVW}},
	{"kkk", evex, []*Op{KANDW, KORW, KXORW, KXNORW}},
	{"kk", evex, []*Op{KORTESTW}},
}

type dice struct{ *rand.Rand }

func (d dice) memory(size int) Operand {
	displacements := []int{0, d.IntN(256) - 128, size * (d.IntN(300) - 150), int(d.Int32())}
	m := At(GPR(d.IntN(16)), displacements[d.IntN(len(displacements))]).Sized(size)
	if index := d.IntN(32); index < 16 && index != 4 {
		m = m.Indexed(GPR(index), d.IntN(4))
	}
	return m
}

func (d dice) operand(letter byte, op *Op, size int) Operand {
	vector := func(bytes int) Operand { return VectorRegister(d.IntN(max(16, size/2)), max(16, bytes)) }
	orMemory := func(r Operand, bytes int) Operand { return []Operand{r, d.memory(bytes)}[d.IntN(2)] }
	switch letter {
	case 'g':
		return GPR(d.IntN(16)).Sized(size)
	case 'd':
		return GPR(d.IntN(16)).Sized(4)
	case 'G':
		return orMemory(GPR(d.IntN(16)).Sized(size), size)
	case 'v', 'r':
		return vector(size)
	case 'h':
		return vector(size / 2)
	case 'x':
		return vector(16)
	case 'B':
		if size == 64 && d.IntN(3) == 0 {
			return d.memory(4 << bit(op.plain.flags&(w1|evexW1) != 0)).Broadcast()
		}
		return orMemory(vector(size), size)
	case 'V':
		return orMemory(vector(size), size)
	case 'H':
		return orMemory(vector(size/2), size/2)
	case 'Q':
		return orMemory(vector(size/4), size/4)
	case 'm':
		return d.memory(16)
	case 'M':
		return d.memory(size)
	case 'S':
		return At(GPR(d.IntN(16)), 4*d.IntN(300)).Sized(4).Indexed(vector(size), d.IntN(4))
	case 'k':
		return K(d.IntN(8))
	case 'K':
		return orMemory(K(d.IntN(8)), 2)
	case 'i':
		return Imm(d.Int64N(8))
	case 'I':
		return Imm(int64(int32(d.Uint32()) >> d.IntN(32)))
	}
	return d.memory(int(letter - '0'))
}

func (o Operand) decoded() x86asm.Arg {
	register := func(kind Kind, size, n uint8) x86asm.Reg {
		first := map[uint8]x86asm.Reg{
			1: x86asm.AL, 2: x86asm.AX, 4: x86asm.EAX, 8: x86asm.RAX, 16: x86asm.X0, 32: x86asm.Y0, 64: x86asm.Z0,
		}[size]
		switch {
		case kind == Mask:
			first = x86asm.K0
		case size == 1 && n >= 4:
			first += 4 // past AH, CH, DH and BH
		}
		return first + x86asm.Reg(n)
	}
	switch o.Kind {
	case Immediate:
		return x86asm.Imm(o.value)
	case Memory:
		m := x86asm.Mem{Base: register(General, 8, o.get(number)), Disp: o.value}
		if o.hasIndex() {
			m.Index, m.Scale = register(Kind(o.get(indexKind)), o.get(indexSize), o.get(index)), 1<<o.get(scale)
		}
		return m
	}
	return register(o.Kind, o.Size, o.get(number))
}

func roundTrip(op *Op, operands []Operand, size int) error {
	var a Assembler
	a.Emit(op, operands...)
	code := a.Finish().Bytes
	got, err := x86asm.Decode(code, 64)
	if err != nil || got.Len != len(code) {
		return fmt.Errorf("% x decodes as %d bytes, with error %v", code, got.Len, err) //nolint:errorlint // It may be nil.
	}

	name := op.name
	if size == 64 && op.evexName != "" {
		name = op.evexName
	}
	var want, args []x86asm.Arg
	var repeated bool
	for _, o := range operands {
		want, repeated = append(want, o.decoded()), repeated || o.get(broadcast) != 0
		if o.get(mask) != 0 {
			want = append(want, K(int(o.get(mask))).decoded())
		}
	}
	for _, arg := range got.Args {
		if m, ok := arg.(x86asm.Mem); ok {
			m.Disp = int64(int32(m.Disp))
			if m.Index == 0 {
				m.Scale = 0
			}
			arg = m
		}
		if arg != nil {
			args = append(args, arg)
		}
	}
	zeroes := operands[0].get(zeroing) != 0
	if got.Op.String() != name || !slices.Equal(args, want) || got.Broadcast != repeated || got.Zeroing != zeroes {
		return fmt.Errorf("% x decodes as %v %v, want %s %v", code, got.Op, args, name, want)
	}
	return nil
}

func TestRoundTripThroughX86asm(t *testing.T) {
	d := dice{rand.New(rand.NewPCG(1, 2))}
	for _, f := range forms {
		for _, op := range f.ops {
			for range 300 {
				size := f.sizes[d.IntN(len(f.sizes))]
				var operands []Operand
				for _, letter := range []byte(f.operands) {
					operands = append(operands, d.operand(letter, op, size))
				}
				if k := K(1 + d.IntN(7)); size == 64 && f.operands == "vvB" {
					operands[0] = []Operand{operands[0], operands[0].Merging(k), operands[0].Zeroing(k)}[d.IntN(3)]
				} else if op == VPGATHERDD || size == 64 && f.operands == "Mv" {
					operands[0] = operands[0].Merging(k)
				}
				if err := roundTrip(op, operands, size); err != nil {
					t.Error(err)
					break
				}
			}
		}
	}
}

func TestEveryInstructionHasAForm(t *testing.T) {
	source := func(file string) *ast.File {
		f, err := parser.ParseFile(token.NewFileSet(), file, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		return f
	}
	tested := map[string]bool{}
	for n := range ast.Preorder(source("encode_test.go")) {
		if name, ok := n.(*ast.Ident); ok {
			tested[name.Name] = true
		}
	}
	for n := range ast.Preorder(source("ops.go")) {
		if spec, ok := n.(*ast.ValueSpec); ok && spec.Names[0].IsExported() && !tested[spec.Names[0].Name] {
			t.Errorf("%s has no row in forms", spec.Names[0])
		}
	}
}

func TestControlFlowAndConstants(t *testing.T) {
	var a Assembler
	top, end := a.Here(), a.NewLabel()
	a.Set(R9, 1<<40)
	a.Set(RCX, 0xffffffff)
	a.Emit(VPCMPUD, K(1), VectorRegister(20, 64), a.Constant([]byte("word")).Sized(4).Broadcast(), Imm(1))
	a.Emit(LEA, RAX, a.Constant(bytes.Repeat([]byte{7}, 64)).Plus(8))
	a.SetIf(Less.Not(), RSI)
	a.MoveIf(Above, R8, At(R12, 0))
	a.JumpIf(Below, end)
	a.Jump(top)
	a.Bind(end)
	a.Lock()
	a.Emit(XADD, At(R13, 0), RAX)
	a.JumpTo(R10)
	a.Return()
	finished := a.Finish()
	image, size := finished.Bytes, finished.CodeSize

	var got []string
	for pc := 0; pc < size; {
		in, err := x86asm.Decode(image[pc:], 64)
		if err != nil {
			t.Fatal(err)
		}
		pc += in.Len
		words := []string{in.Op.String()}
		for _, arg := range in.Args {
			switch arg := arg.(type) {
			case nil:
			case x86asm.Rel:
				words = append(words, fmt.Sprint("@", pc+int(arg)))
			case x86asm.Mem:
				if arg.Base == x86asm.RIP || arg.Base == 0 { // x86asm leaves RIP out of an EVEX operand
					words = append(words, fmt.Sprint("[@", pc+int(arg.Disp), "]"))
				} else {
					words = append(words, fmt.Sprint("[", arg.Base, "]"))
				}
			default:
				words = append(words, arg.String())
			}
		}
		got = append(got, strings.Join(words, " "))
	}
	want := `MOV R9 0x10000000000; MOV ECX -0x1; VPCMPUD K1 Z20 [@128] 0x1; LEA RAX [@72]; SETGE SIB; CMOVA R8 [R12]; ` +
		`JB @53; JMP @0; XADD [R13] RAX; JMP R10; RET`
	if text := strings.Join(got, "; "); text != want {
		t.Errorf("got  %s\nwant %s", text, want)
	}
	if string(image[128:]) != "word" || image[64] != 7 {
		t.Errorf("the constants are misplaced: % x", image[size:])
	}
}
