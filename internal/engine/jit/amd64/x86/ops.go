package x86

// Op is an instruction. Which of its encodings applies depends on the operands.
type Op struct {
	name, evexName string
	plain          encoding
	store          encoding // when the first operand is memory
	immediate      encoding // when the last is an immediate
}

type encoding struct {
	// fields has a letter for each operand: r for ModRM.reg, m for ModRM.rm,
	// v for VEX.vvvv, b for an 8-bit immediate and i for one of up to 32 bits.
	fields string
	flags  flags
	opcode byte
	digit  byte // ModRM.reg, if no operand is there
}

type flags uint16

const (
	p66 flags = 1 + iota // prefixes, numbered as VEX.pp does
	pF3
	pF2
	prefixMask = 3
)

const (
	m0F flags = (1 + iota) << 2 // opcode maps, numbered as VEX.mmmmm does
	m0F38
	m0F3A
	mapMask = 3 << 2
)

const (
	vexForm  flags = 1 << (4 + iota)
	w1             // W is set
	evexW1         // W is set in the EVEX form only
	l1             // VEX.L is set, though no vector is 32 bytes wide
	byteForm       // bit 0 of the opcode is cleared for 8-bit operands
)

func legacy(name, fields string, f flags, opcode byte) *Op {
	return &Op{name: name, plain: encoding{fields: fields, flags: f, opcode: opcode}}
}

func vex(name, fields string, f flags, opcode byte) *Op {
	return legacy(name, fields, f|vexForm, opcode)
}

func (op *Op) extension(digit byte) *Op {
	op.plain.digit = digit
	return op
}

func (op *Op) stores(opcode byte) *Op {
	op.store = op.plain
	op.store.fields, op.store.opcode = "mr", opcode
	return op
}

func (op *Op) takesImmediate(opcode, digit byte) *Op {
	op.immediate = encoding{fields: "mi", opcode: opcode, digit: digit}
	return op
}

func (op *Op) inEVEX(name string) *Op {
	op.evexName = name
	return op
}

// arithmetic returns one of the eight instructions that share a layout.
func arithmetic(name string, n byte) *Op {
	return legacy(name, "rm", byteForm, n<<3|3).stores(n<<3|1).takesImmediate(0x81, n)
}

// General instructions.
var (
	ADD = arithmetic("ADD", 0)
	OR  = arithmetic("OR", 1)
	AND = arithmetic("AND", 4)
	SUB = arithmetic("SUB", 5)
	XOR = arithmetic("XOR", 6)
	CMP = arithmetic("CMP", 7)

	MOV     = legacy("MOV", "rm", byteForm, 0x8b).stores(0x89).takesImmediate(0xc7, 0)
	MOVZXB  = legacy("MOVZX", "rm", m0F, 0xb6)
	MOVZXW  = legacy("MOVZX", "rm", m0F, 0xb7)
	MOVSXD  = legacy("MOVSXD", "rm", 0, 0x63)
	LEA     = legacy("LEA", "rm", 0, 0x8d)
	TEST    = legacy("TEST", "mr", 0, 0x85)
	IMUL    = legacy("IMUL", "rm", m0F, 0xaf)
	SHL     = legacy("SHL", "mb", 0, 0xc1).extension(4)
	SHR     = legacy("SHR", "mb", 0, 0xc1).extension(5)
	SAR     = legacy("SAR", "mb", 0, 0xc1).extension(7)
	POPCNT  = legacy("POPCNT", "rm", pF3|m0F, 0xb8)
	TZCNT   = legacy("TZCNT", "rm", pF3|m0F, 0xbc)
	LZCNT   = legacy("LZCNT", "rm", pF3|m0F, 0xbd)
	CMPXCHG = legacy("CMPXCHG", "mr", m0F, 0xb1)
	XADD    = legacy("XADD", "mr", m0F, 0xc1)
	SHLX    = vex("SHLX", "rmv", p66|m0F38, 0xf7)
	SHRX    = vex("SHRX", "rmv", pF2|m0F38, 0xf7)
	SARX    = vex("SARX", "rmv", pF3|m0F38, 0xf7)

	PREFETCHT1 = legacy("PREFETCHT1", "m", m0F, 0x18).extension(2)
)

// Vector moves.
var (
	VMOVUPS        = vex("VMOVUPS", "rm", m0F, 0x10).stores(0x11)
	VMOVD          = vex("VMOVD", "rm", p66|m0F, 0x6e)
	VMOVQ          = vex("VMOVQ", "rm", p66|m0F|w1, 0x6e)
	VMOVDOut       = vex("VMOVD", "mr", p66|m0F, 0x7e)
	VMOVQOut       = vex("VMOVQ", "mr", p66|m0F|w1, 0x7e)
	VPBROADCASTD   = vex("VPBROADCASTD", "rm", p66|m0F38, 0x58)
	VPBROADCASTQ   = vex("VPBROADCASTQ", "rm", p66|m0F38|evexW1, 0x59)
	VBROADCASTF128 = vex("VBROADCASTF128", "rm", p66|m0F38, 0x1a).inEVEX("VBROADCASTF32X4")
	VEXTRACTF128   = vex("VEXTRACTF128", "mrb", p66|m0F3A, 0x19).inEVEX("VEXTRACTF32X4")
	VPERMD         = vex("VPERMD", "rvm", p66|m0F38, 0x36)
	VUNPCKLPS      = vex("VUNPCKLPS", "rvm", m0F, 0x14)
	VUNPCKHPS      = vex("VUNPCKHPS", "rvm", m0F, 0x15)
	VSHUFPS        = vex("VSHUFPS", "rvmb", m0F, 0xc6)
	VPMOVZXBD      = vex("VPMOVZXBD", "rm", p66|m0F38, 0x31)
	VPMOVZXWD      = vex("VPMOVZXWD", "rm", p66|m0F38, 0x33)
)

// Vector integer instructions.
var (
	VPADDD    = vex("VPADDD", "rvm", p66|m0F, 0xfe)
	VPSUBD    = vex("VPSUBD", "rvm", p66|m0F, 0xfa)
	VPMULLD   = vex("VPMULLD", "rvm", p66|m0F38, 0x40)
	VPMULUDQ  = vex("VPMULUDQ", "rvm", p66|m0F|evexW1, 0xf4)
	VPMULDQ   = vex("VPMULDQ", "rvm", p66|m0F38|evexW1, 0x28)
	VPAND     = vex("VPAND", "rvm", p66|m0F, 0xdb).inEVEX("VPANDD")
	VPOR      = vex("VPOR", "rvm", p66|m0F, 0xeb).inEVEX("VPORD")
	VPXOR     = vex("VPXOR", "rvm", p66|m0F, 0xef).inEVEX("VPXORD")
	VPANDN    = vex("VPANDN", "rvm", p66|m0F, 0xdf).inEVEX("VPANDND")
	VANDPD    = vex("VANDPD", "rvm", p66|m0F|evexW1, 0x54)
	VXORPD    = vex("VXORPD", "rvm", p66|m0F|evexW1, 0x57)
	VPMINUD   = vex("VPMINUD", "rvm", p66|m0F38, 0x3b)
	VPMINSD   = vex("VPMINSD", "rvm", p66|m0F38, 0x39)
	VPMAXUD   = vex("VPMAXUD", "rvm", p66|m0F38, 0x3f)
	VPMAXSD   = vex("VPMAXSD", "rvm", p66|m0F38, 0x3d)
	VPSLLVD   = vex("VPSLLVD", "rvm", p66|m0F38, 0x47)
	VPSRLVD   = vex("VPSRLVD", "rvm", p66|m0F38, 0x45)
	VPSRAVD   = vex("VPSRAVD", "rvm", p66|m0F38, 0x46)
	VPSLLD    = vex("VPSLLD", "vmb", p66|m0F, 0x72).extension(6)
	VPSRLD    = vex("VPSRLD", "vmb", p66|m0F, 0x72).extension(2)
	VPSRAD    = vex("VPSRAD", "vmb", p66|m0F, 0x72).extension(4)
	VPACKUSWB = vex("VPACKUSWB", "rvm", p66|m0F, 0x67)
	VPACKUSDW = vex("VPACKUSDW", "rvm", p66|m0F38, 0x2b)
)

// Vector instructions on bytes and words.
var (
	VPSHUFB    = vex("VPSHUFB", "rvm", p66|m0F38, 0x00)
	VPMADDUBSW = vex("VPMADDUBSW", "rvm", p66|m0F38, 0x04)
	VPMADDWD   = vex("VPMADDWD", "rvm", p66|m0F, 0xf5)
	VPADDW     = vex("VPADDW", "rvm", p66|m0F, 0xfd)
	VPSUBW     = vex("VPSUBW", "rvm", p66|m0F, 0xf9)
	VPMULLW    = vex("VPMULLW", "rvm", p66|m0F, 0xd5)
	VPADDUSW   = vex("VPADDUSW", "rvm", p66|m0F, 0xdd)
	VPADDSW    = vex("VPADDSW", "rvm", p66|m0F, 0xed)
	VPSUBUSW   = vex("VPSUBUSW", "rvm", p66|m0F, 0xd9)
	VPSUBSW    = vex("VPSUBSW", "rvm", p66|m0F, 0xe9)
	VPMINUW    = vex("VPMINUW", "rvm", p66|m0F38, 0x3a)
	VPMINSW    = vex("VPMINSW", "rvm", p66|m0F, 0xea)
	VPMAXUW    = vex("VPMAXUW", "rvm", p66|m0F38, 0x3e)
	VPMAXSW    = vex("VPMAXSW", "rvm", p66|m0F, 0xee)
	VPSLLW     = vex("VPSLLW", "vmb", p66|m0F, 0x71).extension(6)
	VPSRAW     = vex("VPSRAW", "vmb", p66|m0F, 0x71).extension(4)
)

// Precision holds an instruction's forms for single and double precision.
type Precision struct{ Single, Double *Op }

func packed(name, fields string, opcode byte) Precision {
	return Precision{vex(name+"PS", fields, m0F, opcode), vex(name+"PD", fields, p66|m0F|evexW1, opcode)}
}

func fused(name string, opcode byte) Precision {
	return Precision{vex(name+"PS", "rvm", p66|m0F38, opcode), vex(name+"PD", "rvm", p66|m0F38|w1, opcode)}
}

// Floating-point instructions.
var (
	VADD      = packed("VADD", "rvm", 0x58)
	VMUL      = packed("VMUL", "rvm", 0x59)
	VSUB      = packed("VSUB", "rvm", 0x5c)
	VMIN      = packed("VMIN", "rvm", 0x5d)
	VDIV      = packed("VDIV", "rvm", 0x5e)
	VMAX      = packed("VMAX", "rvm", 0x5f)
	VSQRT     = packed("VSQRT", "rm", 0x51)
	VCMP      = packed("VCMP", "rvmb", 0xc2)
	VFMADD132 = fused("VFMADD132", 0x98)
	VFMADD231 = fused("VFMADD231", 0xb8)
	VROUND    = Precision{
		vex("VROUNDPS", "rmb", p66|m0F3A, 0x08).inEVEX("VRNDSCALEPS"),
		vex("VROUNDPD", "rmb", p66|m0F3A|evexW1, 0x09).inEVEX("VRNDSCALEPD"),
	}
	VLDMXCSR = vex("VLDMXCSR", "m", m0F, 0xae).extension(2)

	VCVTDQ2PS  = vex("VCVTDQ2PS", "rm", m0F, 0x5b)
	VCVTTPS2DQ = vex("VCVTTPS2DQ", "rm", pF3|m0F, 0x5b)
	VCVTDQ2PD  = vex("VCVTDQ2PD", "rm", pF3|m0F, 0xe6)
	VCVTTPD2DQ = vex("VCVTTPD2DQ", "rm", p66|m0F|evexW1, 0xe6)
	VCVTPS2PD  = vex("VCVTPS2PD", "rm", m0F, 0x5a)
	VCVTPD2PS  = vex("VCVTPD2PS", "rm", p66|m0F|evexW1, 0x5a)
	VCVTPH2PS  = vex("VCVTPH2PS", "rm", p66|m0F38, 0x13)
	VCVTPS2PH  = vex("VCVTPS2PH", "mrb", p66|m0F3A, 0x1d)
)

// Instructions that only have a VEX form.
var (
	VPCMPEQD        = vex("VPCMPEQD", "rvm", p66|m0F, 0x76)
	VPCMPGTD        = vex("VPCMPGTD", "rvm", p66|m0F, 0x66)
	VBLENDPS        = vex("VBLENDPS", "rvmb", p66|m0F3A, 0x0c)
	VBLENDVPS       = vex("VBLENDVPS", "rvmb", p66|m0F3A, 0x4a) // the last operand is a register
	VMOVMSKPS       = vex("VMOVMSKPS", "rm", m0F, 0x50)
	VPERM2F128      = vex("VPERM2F128", "rvmb", p66|m0F3A, 0x06)
	VPERMQ          = vex("VPERMQ", "rmb", p66|m0F3A|w1, 0x00)
	VMASKMOVPS      = vex("VMASKMOVPS", "rvm", p66|m0F38, 0x2c)
	VMASKMOVPSStore = vex("VMASKMOVPS", "mvr", p66|m0F38, 0x2e)
	VPGATHERDDUnder = vex("VPGATHERDD", "rmv", p66|m0F38, 0x90)
)

// AVX-512 instructions.
var (
	VPCMPD       = vex("VPCMPD", "rvmb", p66|m0F3A, 0x1f)
	VPCMPUD      = vex("VPCMPUD", "rvmb", p66|m0F3A, 0x1e)
	VPBLENDMD    = vex("VPBLENDMD", "rvm", p66|m0F38, 0x64)
	VPERMI2D     = vex("VPERMI2D", "rvm", p66|m0F38, 0x76)
	VINSERTF32X8 = vex("VINSERTF32X8", "rvmb", p66|m0F3A, 0x1a)
	VPGATHERDD   = vex("VPGATHERDD", "rm", p66|m0F38, 0x90)
	VPMOVDB      = vex("VPMOVDB", "mr", pF3|m0F38, 0x31)
	VPMOVDW      = vex("VPMOVDW", "mr", pF3|m0F38, 0x33)
	VPMOVM2Q     = vex("VPMOVM2Q", "rm", pF3|m0F38|w1, 0x38)
	KMOVW        = vex("KMOVW", "rm", m0F, 0x90).stores(0x91)
	KMOVWIn      = vex("KMOVW", "rm", m0F, 0x92)
	KMOVWOut     = vex("KMOVW", "rm", m0F, 0x93)
	KANDW        = vex("KANDW", "rvm", m0F|l1, 0x41)
	KORW         = vex("KORW", "rvm", m0F|l1, 0x45)
	KXORW        = vex("KXORW", "rvm", m0F|l1, 0x47)
	KSHIFTLW     = vex("KSHIFTLW", "rmb", p66|m0F3A|w1, 0x32)
	KXNORW       = vex("KXNORW", "rvm", m0F|l1, 0x46)
)
