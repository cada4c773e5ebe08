package layout

// gfx9 lists the encodings of the CDNA processors.
var gfx9 = []*Encoding{
	encoding("sop1", 4, 0xff80_0000, 0xbe80_0000, bits(8, 8), scalarDst, src(0, 0, 8)),
	encoding("sopc", 4, 0xff80_0000, 0xbf00_0000, bits(16, 7), src(0, 0, 8), src(1, 8, 8), at(Imm, 8, 8)),
	encoding("sopp", 4, 0xff80_0000, 0xbf80_0000, bits(16, 7), at(Imm, 0, 16)),
	encoding("sopk", 4, 0xf000_0000, 0xb000_0000, bits(23, 5), scalarDst, src(0, 16, 7), at(Imm, 0, 16)),
	encoding("sop2", 4, 0xc000_0000, 0x8000_0000, bits(23, 7), scalarDst, src(0, 0, 8), src(1, 8, 8)),

	// A short vector instruction with 0xf9 or 0xfa for src0 has a second dword.
	encoding("vop1_sdwa", 8, 0xfe00_01ff, 0x7e00_00f9, bits(9, 8), shortDst, sdwaSrc0, sdwaResult, sdwaModifiers),
	encoding("vop1_dpp", 8, 0xfe00_01ff, 0x7e00_00fa, bits(9, 8), shortDst, dpp),
	encoding("vop1", 4, 0xfe00_0000, 0x7e00_0000, bits(9, 8), shortDst, src(0, 0, 9)),
	encoding("vopc_sdwa", 8, 0xfe00_01ff, 0x7c00_00f9, bits(17, 8), sdwaMask, sdwaSrc0, sdwaSrc1, sdwaModifiers),
	encoding("vopc_dpp", 8, 0xfe00_01ff, 0x7c00_00fa, bits(17, 8), shortSrc1, dpp),
	encoding("vopc", 4, 0xfe00_0000, 0x7c00_0000, bits(17, 8), src(0, 0, 9), shortSrc1),
	encoding("vop2_sdwa", 8, 0x8000_01ff, 0x0000_00f9, bits(25, 6),
		shortDst, sdwaSrc0, sdwaSrc1, sdwaResult, sdwaModifiers),
	encoding("vop2_dpp", 8, 0x8000_01ff, 0x0000_00fa, bits(25, 6), shortDst, shortSrc1, dpp),
	encoding("vop2", 4, 0x8000_0000, 0x0000_0000, bits(25, 6), shortDst, src(0, 0, 9), shortSrc1),

	encoding("vop3p", 8, 0xff80_0000, 0xd380_0000, bits(16, 7),
		vector(Dst, 0).switched(15), src(0, 32, 9).switched(59), src(1, 41, 9).switched(60), src(2, 50, 9).switched(15),
		each(OpSel, 11, 12, 13), each(OpSelHi, 59, 60, 14), each(NegLo, 61, 62, 63), each(NegHi, 8, 9, 10), flag(Clamp, 15),
		each(Neg, 61, 62, 63), each(Abs, 8, 9, 10), // mixed precision
		at(CBSZ, 8, 3), at(ABID, 11, 4), at(BLGP, 61, 3), each(NegMatrix, 61, 62, 63)),
	encoding("vop3c", 8, 0xff00_0000, 0xd000_0000, bits(16, 8), at(SDst, 0, 8), long), // comparisons
	encoding("vop3", 8, 0xfc00_0000, 0xd000_0000, bits(16, 10), vector(Dst, 0), at(SDst, 8, 7), long),

	encoding("smem", 8, 0xfc00_0000, 0xc000_0000, bits(18, 8),
		at(Dst, 6, 7), at(Data, 6, 7), at(Imm, 6, 7), at(Base, 0, 6).coded(Pair), at(Resource, 0, 6).coded(Pair),
		at(SOffset, 57, 7), flag(ImmEn, 17), flag(SOffsetEn, 14), at(ScalarOffset, 32, 21), flag(GLC, 16)),
	encoding("ds", 8, 0xfc00_0000, 0xd800_0000, bits(17, 8),
		vector(Dst, 56).switched(25), vector(Addr, 32).switched(25),
		vector(Data, 40).switched(25), vector(Data2, 48).switched(25),
		at(Swizzle, 0, 16), at(Offset0, 0, 8), at(Offset1, 8, 8), at(Offset, 0, 16), flag(GDS, 16)),
	encoding("flat", 8, 0xfc00_c000, 0xdc00_0000, bits(18, 7), at(Offset, 0, 12), flat),
	encoding("scratch", 8, 0xfc00_c000, 0xdc00_4000, bits(18, 7),
		at(Base, 48, 7), at(SignedOffset, 0, 13), flat, flag(AddrEn, 13)),
	encoding("global", 8, 0xfc00_c000, 0xdc00_8000, bits(18, 7), at(Base, 48, 7), at(SignedOffset, 0, 13), flat),
	encoding("mubuf", 8, 0xfc00_0000, 0xe000_0000, bits(18, 7), buffer, flag(SLC, 17), flag(SCC, 15), flag(LDS, 16)),
	encoding("mtbuf", 8, 0xfc00_0000, 0xe800_0000, bits(15, 4), at(Format, 19, 7), buffer, flag(SLC, 54), flag(SCC, 53)),
}

var (
	scalarDst = at(Dst, 16, 7)
	shortDst  = vector(Dst, 17)
	shortSrc1 = src(1, 9, 8).coded(Vector)

	sdwaMask      = at(SDst, 40, 7).coded(SDWAMask).switched(47)
	sdwaSrc0      = src(0, 32, 8).coded(SDWASource).switched(55)
	sdwaSrc1      = src(1, 9, 8).coded(SDWASource).switched(63)
	sdwaResult    = join(flag(Clamp, 45), at(OMod, 46, 2), at(Sel, 40, 3).of(OfDst), at(Unused, 43, 2))
	sdwaModifiers = join(at(Sel, 48, 3).of(0), at(Sel, 56, 3).of(1),
		each(Sext, 51, 59), each(Neg, 52, 60), each(Abs, 53, 61))

	dpp = join(src(0, 32, 8).coded(Vector), each(Neg, 52, 54), each(Sext, 52, 54), each(Abs, 53, 55),
		at(DPPControl, 40, 9), at(RowMask, 60, 4), at(BankMask, 56, 4), flag(BoundCtrl, 51))

	long = join(src(0, 32, 9), src(1, 41, 9), src(2, 50, 9), each(Neg, 61, 62, 63), each(Sext, 61, 62, 63),
		each(Abs, 8, 9, 10), truthTable, each(OpSel, 11, 12, 13, 14), flag(Clamp, 15), at(OMod, 59, 2),
		flag(BoundCtrl, 12), flag(FetchInactive, 11))

	truthTable = join(at(TruthTable, 61, 3).of(0), at(TruthTable, 8, 3).of(1), at(TruthTable, 59, 2).of(2))

	flat = join(vector(Dst, 56).switched(55), vector(Addr, 32), vector(Data, 40).switched(55),
		flag(GLC, 16), flag(SLC, 17), flag(SCC, 25), flag(LDS, 13))

	buffer = join(vector(Dst, 40).switched(55), vector(Data, 40).switched(55), vector(Addr, 32),
		at(Resource, 48, 5).coded(Quad), at(SOffset, 56, 8),
		flag(IdxEn, 13), flag(OffEn, 12), at(Offset, 0, 12), flag(GLC, 14))
)
