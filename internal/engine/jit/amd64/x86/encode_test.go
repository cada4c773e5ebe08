package x86

import (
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
//	h, H  those at half the size; Q at a quarter; x at 16 bytes
//	B     like V, but memory may be broadcast
//	E     16 bytes of a vector register, or memory of one element
//	1-8   memory of that many bytes; m is 16, and M a vector's worth; S is gathered
//	b, d  an 8-bit or a 32-bit register;  k  a mask register;  K  the same, or memory
//	i, I  an immediate of 8 or 32 bits;  r  a vector register as an immediate
//
// A letter may follow for the masks that the first operand takes under EVEX:
//
//   - none, one that merges or one that zeroes;  /  none or one that merges;  !  always one that merges
type form struct {
	operands string
	widths   []width
	ops      []*Op
}

// width is the size of an instruction's general or vector registers, and how many of the latter it can name.
type width struct{ size, vectors int }

var (
	dword, qword = []width{{4, 32}}, []width{{8, 32}}
	words        = slices.Concat(dword, qword)
	anyInteger   = slices.Concat([]width{{1, 0}, {2, 0}}, words)

	vexOnly, evexOnly = []width{{32, 16}}, []width{{64, 32}}
	wide              = slices.Concat(vexOnly, evexOnly, []width{{32, 32}})
	anyVector         = slices.Concat(wide, []width{{16, 16}, {16, 32}})
)

var forms = []form{
	{"gG", anyInteger, []*Op{ADD, OR, AND, SUB, XOR, CMP, MOV}},
	{"Gg", anyInteger, []*Op{ADD, OR, AND, SUB, XOR, CMP, MOV}},
	{"GI", words, []*Op{ADD, OR, AND, SUB, XOR, CMP, MOV}},
	{"gG", words, []*Op{IMUL, POPCNT, TZCNT, LZCNT}},
	{"Gg", words, []*Op{TEST, CMPXCHG, XADD}},
	{"Gi", words, []*Op{SHL, SHR, SAR}},
	{"g1", words, []*Op{MOVZXB}},
	{"gb", words, []*Op{MOVZXB}},
	{"g2", words, []*Op{MOVZXW}},
	{"g4", qword, []*Op{MOVSXD}},
	{"gd", qword, []*Op{MOVSXD}},
	{"g8", words, []*Op{LEA}},
	{"gGg", words, []*Op{SHLX, SHRX, SARX}},
	{"4", dword, []*Op{VLDMXCSR, PREFETCHT1}},

	{"xG", dword, []*Op{VMOVD}},
	{"xG", qword, []*Op{VMOVQ}},
	{"Gx", dword, []*Op{VMOVDOut}},
	{"Gx", qword, []*Op{VMOVQOut}},
	{"vV+", anyVector, []*Op{VMOVUPS}},
	{"Mv/", anyVector, []*Op{VMOVUPS}},
	{"vE+", anyVector, []*Op{VPBROADCASTD, VPBROADCASTQ}},
	{"vm+", wide, []*Op{VBROADCASTF128}},
	{"xvi+", wide, []*Op{VEXTRACTF128}},
	{"mvi/", wide, []*Op{VEXTRACTF128}},
	{"vB+", anyVector, []*Op{VSQRT.Single, VSQRT.Double, VCVTDQ2PS, VCVTTPS2DQ}},
	{"vvB+", wide, []*Op{VPERMD}},
	{"vvB+", anyVector, []*Op{
		VUNPCKLPS, VUNPCKHPS, VPADDD, VPSUBD, VPMULLD, VPMULUDQ, VPMULDQ, VPAND, VPOR, VPXOR, VPANDN, VANDPD, VXORPD,
		VPMINUD, VPMINSD, VPMAXUD, VPMAXSD, VPSLLVD, VPSRLVD, VPSRAVD, VPACKUSDW,
		VADD.Single, VADD.Double, VSUB.Single, VSUB.Double, VMUL.Single, VMUL.Double, VDIV.Single, VDIV.Double,
		VMIN.Single, VMIN.Double, VMAX.Single, VMAX.Double, VFMADD132.Single, VFMADD132.Double,
		VFMADD231.Single, VFMADD231.Double,
	}},
	{"vvBi+", anyVector, []*Op{VSHUFPS}},
	{"vvV+", anyVector, []*Op{
		VPSHUFB, VPMADDUBSW, VPMADDWD, VPADDW, VPSUBW, VPMULLW, VPADDUSW, VPADDSW, VPSUBUSW, VPSUBSW,
		VPMINUW, VPMINSW, VPMAXUW, VPMAXSW,
	}},
	{"vvi+", anyVector, []*Op{VPSLLD, VPSRLD, VPSRAD, VPSLLW, VPSRAW}},
	{"vBi+", anyVector, []*Op{VROUND.Single, VROUND.Double}},
	{"vH+", wide, []*Op{VPMOVZXWD, VCVTDQ2PD, VCVTPS2PD, VCVTPH2PS}},
	{"vQ+", wide, []*Op{VPMOVZXBD}},
	{"hv+", wide, []*Op{VCVTTPD2DQ, VCVTPD2PS}},
	{"Hvi/", wide, []*Op{VCVTPS2PH}},

	{"vvV", vexOnly, []*Op{VPCMPEQD, VPCMPGTD}},
	{"vvVi", vexOnly, []*Op{VCMP.Single, VCMP.Double, VBLENDPS, VPERM2F128}},
	{"vvVr", vexOnly, []*Op{VBLENDVPS}},
	{"dv", vexOnly, []*Op{VMOVMSKPS}},
	{"vvV", vexOnly, []*Op{VPACKUSWB}},
	{"vVi", vexOnly, []*Op{VPERMQ}},
	{"vvM", vexOnly, []*Op{VMASKMOVPS}},
	{"Mvv", vexOnly, []*Op{VMASKMOVPSStore}},
	{"vSv", vexOnly, []*Op{VPGATHERDDUnder}},

	{"kvBi/", evexOnly, []*Op{VPCMPD, VPCMPUD, VCMP.Single, VCMP.Double}},
	{"vvB+", evexOnly, []*Op{VPBLENDMD, VPERMI2D}},
	{"vvHi+", evexOnly, []*Op{VINSERTF32X8}},
	{"vS!", evexOnly, []*Op{VPGATHERDD}},
	{"Qv/", evexOnly, []*Op{VPMOVDB}},
	{"Hv/", evexOnly, []*Op{VPMOVDW}},
	{"vk", evexOnly, []*Op{VPMOVM2Q}},
	{"kd", dword, []*Op{KMOVWIn}},
	{"dk", dword, []*Op{KMOVWOut}},
	{"kK", dword, []*Op{KMOVW}},
	{"2k", dword, []*Op{KMOVW}},
	{"kki", dword, []*Op{KSHIFTLW}},
	{"kkk", dword, []*Op{KANDW, KORW, KXORW, KXNORW}},
}

// needsEVEX reports whether an instruction has a mask or a register that VEX cannot name.
func needsEVEX(operands []Operand) bool {
	return slices.ContainsFunc(operands, func(o Operand) bool {
		return o.get(mask) != 0 || o.Kind == Vector && (o.Size == 64 || o.get(number) >= 16)
	})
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

func (d dice) operand(letter byte, op *Op, w width) Operand {
	size, element := w.size, 4<<bit(op.plain.flags&(w1|evexW1) != 0)
	vector := func(bytes int) Operand { return VectorRegister(d.IntN(w.vectors), max(16, bytes)) }
	orMemory := func(r Operand, bytes int) Operand { return []Operand{r, d.memory(bytes)}[d.IntN(2)] }
	switch letter {
	case 'g':
		return GPR(d.IntN(16)).Sized(size)
	case 'b':
		return GPR(d.IntN(16)).Sized(1)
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
	case 'E':
		return orMemory(vector(16), element)
	case 'B':
		if size == 64 && d.IntN(3) == 0 {
			return d.memory(element).Broadcast()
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
		return Imm(d.Int64N(128))
	case 'I':
		return Imm(int64(int32(d.Uint32()) >> d.IntN(32)))
	}
	return d.memory(int(letter - '0'))
}

// operands returns those of one instruction.
func (d dice) operands(f form, op *Op) (operands []Operand) {
	w, letters := f.widths[d.IntN(len(f.widths))], strings.TrimRight(f.operands, "+/!")
	for _, letter := range []byte(letters) {
		operands = append(operands, d.operand(letter, op, w))
	}
	first, k := operands[0], K(1+d.IntN(7))
	choices := map[string][]Operand{
		"":  {first},
		"+": {first, first.Merging(k), first.Zeroing(k)},
		"/": {first, first.Merging(k)},
		"!": {first.Merging(k)},
	}[f.operands[len(letters):]]
	operands[0] = choices[d.IntN(len(choices))]
	return operands
}

// decoded returns what the decoder should make of o. The index of a gather is as wide as its result.
func (o Operand) decoded(resultSize uint8) x86asm.Arg {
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
			kind := Kind(o.get(indexKind))
			size := map[Kind]uint8{General: 8, Vector: resultSize}[kind]
			m.Index, m.Scale = register(kind, size, o.get(index)), 1<<o.get(scale)
		}
		return m
	}
	return register(o.Kind, o.Size, o.get(number))
}

func roundTrip(op *Op, operands []Operand) error {
	var a Assembler
	a.Emit(op, operands...)
	code := a.Finish().Bytes
	got, err := x86asm.Decode(code, 64)
	if err != nil || got.Len != len(code) {
		return fmt.Errorf("% x decodes as %d bytes, with error %v", code, got.Len, err) //nolint:errorlint // It may be nil.
	}

	if isEVEX := code[0] == 0x62; isEVEX != needsEVEX(operands) {
		return fmt.Errorf("% x has the wrong prefix for %v", code, got)
	}

	name := op.name
	if needsEVEX(operands) && op.evexName != "" {
		name = op.evexName
	}
	var want, args []x86asm.Arg
	var repeated bool
	for _, o := range operands {
		want, repeated = append(want, o.decoded(operands[0].Size)), repeated || o.get(broadcast) != 0
		if o.get(mask) != 0 {
			want = append(want, x86asm.K0+x86asm.Reg(o.get(mask)))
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
			for range 1000 {
				if err := roundTrip(op, d.operands(f, op)); err != nil {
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
