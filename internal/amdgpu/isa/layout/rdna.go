package layout

import "slices"

// gfx11 and gfx12 list the encodings of RDNA3 and RDNA4, which differ only in those for memory.
var (
	gfx11 = slices.Concat(rdnaALU(), []*Encoding{
		encoding("smem", 8, 0xfc00_0000, 0xf400_0000, bits(18, 8),
			scalarMemory, at(ScalarOffset, 32, 21), flag(GLC, 14), flag(DLC, 13)),
		encoding("ds", 8, 0xfc00_0000, 0xd800_0000, bits(18, 8), local, flag(GDS, 17)),
		encoding("flat", 8, 0xfc03_0000, 0xdc00_0000, bits(18, 7), at(Offset, 0, 12), flat11),
		encoding("scratch", 8, 0xfc03_0000, 0xdc01_0000, bits(18, 7), at(SignedOffset, 0, 13), flat11, flag(AddrEn, 55)),
		encoding("global", 8, 0xfc03_0000, 0xdc02_0000, bits(18, 7), at(SignedOffset, 0, 13), flat11),
		encoding("mubuf", 8, 0xfc00_0000, 0xe000_0000, bits(18, 8), buffer11),
		encoding("mtbuf", 8, 0xfc00_0000, 0xe800_0000, bits(15, 4), at(UnifiedFormat, 19, 7), buffer11),
	})
	gfx12 = slices.Concat(rdnaALU(), []*Encoding{
		encoding("smem", 8, 0xfc00_0000, 0xf400_0000, bits(13, 6),
			scalarMemory, at(Distance, 32, 24), at(ScalarOffset, 32, 24), at(Hint, 23, 2), at(Scope, 21, 2), flag(NV, 20)),
		encoding("ds", 8, 0xfc00_0000, 0xd800_0000, bits(18, 8), local),
		encoding("flat", 12, 0xff00_0000, 0xec00_0000, bits(14, 8), flat12),
		encoding("scratch", 12, 0xff00_0000, 0xed00_0000, bits(14, 8), flat12, flag(AddrEn, 49)),
		encoding("global", 12, 0xff00_0000, 0xee00_0000, bits(14, 8), flat12),
		encoding("buffer", 12, 0xfc00_0000, 0xc400_0000, bits(14, 8),
			vector(Dst, 32), vector(Data, 32), vector(Addr, 64), at(Resource, 41, 7), at(SOffset, 0, 7),
			at(UnifiedFormat, 55, 7), flag(IdxEn, 63), flag(OffEn, 62), at(SignedOffset, 72, 24), policy12, flag(TFE, 22)),
	})
)

func rdnaALU() []*Encoding {
	long := join(src(1, 41, 9), src(2, 50, 9), each(Neg, 61, 62, 63), each(Sext, 61, 62, 63), each(Abs, 8, 9, 10),
		each(OpSel, 11, 12, 13, 14), each(ByteSel, 11, 12, 13, 14), flag(Clamp, 15), at(OMod, 59, 2))
	packed := join(vector(Dst, 0), src(1, 41, 9), src(2, 50, 9), each(OpSel, 11, 12, 13), each(OpSelHi, 59, 60, 14),
		at(IndexKey, 11, 2), each(NegLo, 61, 62, 63), each(NegHi, 8, 9, 10), flag(Clamp, 15),
		each(Neg, 61, 62, 63), each(Abs, 8, 9, 10)) // mixed precision

	dual := encoding("vopd_x", 8, 0xfc00_0000, 0xc800_0000, bits(22, 4),
		vector(Dst, 56), src(0, 0, 9), shortSrc1).withLiteral()
	dual.Second = encoding("vopd_y", 8, dual.Mask, dual.Match, bits(17, 5),
		at(Dst, 49, 7).coded(Partner).switched(56), src(0, 32, 9), src(1, 41, 8).coded(Vector)).withLiteral()

	return slices.Concat(
		[]*Encoding{
			encoding("sop1", 4, 0xff80_0000, 0xbe80_0000, bits(8, 8), scalarDst, src(0, 0, 8), at(Imm, 0, 8)),
			encoding("sopc", 4, 0xff80_0000, 0xbf00_0000, bits(16, 7), src(0, 0, 8), src(1, 8, 8)),
			encoding("sopp", 4, 0xff80_0000, 0xbf80_0000, bits(16, 7), at(Imm, 0, 16)),
			encoding("sopk", 4, 0xf000_0000, 0xb000_0000, bits(23, 5), scalarDst, src(0, 16, 7), at(Imm, 0, 16)),
			encoding("sop2", 4, 0xc000_0000, 0x8000_0000, bits(23, 7), scalarDst, src(0, 0, 8), src(1, 8, 8)),
			dual,
			encoding("vinterp", 8, 0xff80_0000, 0xcd00_0000, bits(16, 5), vector(Dst, 0), src(0, 32, 9), src(1, 41, 9),
				src(2, 50, 9), each(Neg, 61, 62, 63), flag(Clamp, 15), each(OpSel, 11, 12, 13, 14),
				at(WaitExport, 8, 3)),
		},
		withDPP("vop1", 4, 0xfe00_0000, 0x7e00_0000, bits(9, 8), shortDst),
		withDPP("vopc", 4, 0xfe00_0000, 0x7c00_0000, bits(17, 8), shortSrc1),
		withDPP("vop2", 4, 0x8000_0000, 0x0000_0000, bits(25, 6), shortDst, shortSrc1),
		withDPP("vop3p", 8, 0xff80_0000, 0xcc00_0000, bits(16, 7), packed),
		withDPP("vop3c", 8, 0xff00_0000, 0xd400_0000, bits(16, 8), at(SDst, 0, 8), long), // comparisons
		withDPP("vop3", 8, 0xfc00_0000, 0xd400_0000, bits(16, 10), vector(Dst, 0), at(SDst, 8, 7), long),
	)
}

// withDPP returns the three forms of a vector encoding whose last dword starts
// with src0. Certain numbers there mean that another dword follows, for DPP.
func withDPP(name string, size int, mask, match uint64, op Bits, parts ...slots) []*Encoding {
	const dpp16, dpp8, dpp8Fetching = 0xfa, 0xe9, 0xea
	src0, next := uint8(8*size-32), uint8(8*size)
	common := join(src(0, next, 8).coded(Vector), join(parts...))
	var signs slots
	if size == 4 {
		signs = join(each(Neg, 52, 54), each(Sext, 52, 54), each(Abs, 53, 55))
	}
	byRow := encoding(name+"_dpp", size+4, mask|0x1ff<<src0, match|dpp16<<src0, op, common, signs,
		at(DPPControl, next+8, 9), at(RowMask, next+28, 4), at(BankMask, next+24, 4),
		flag(BoundCtrl, next+19), flag(FetchInactive, next+18))
	byLane := encoding(name+"_dpp8", size+4, byRow.Mask, match|dpp8<<src0, op, common,
		at(DPPLanes, next+8, 24), at(DPPFetch, src0, 2))
	byLane.Toggle = (dpp8 ^ dpp8Fetching) << src0
	return []*Encoding{byRow, byLane, encoding(name, size, mask, match, op, src(0, src0, 9), join(parts...)).withLiteral()}
}

var (
	scalarMemory = join(at(Dst, 6, 7), at(Imm, 6, 7), at(Base, 0, 6).coded(Pair), at(Resource, 0, 6).coded(Pair),
		at(SOffset, 57, 7))

	local = join(vector(Dst, 56), vector(Addr, 32), vector(Data, 40), vector(Data2, 48),
		at(Swizzle, 0, 16), at(Offset0, 0, 8), at(Offset1, 8, 8), at(Offset, 0, 16))

	policy11 = func(glc, slc, dlc uint8) slots { return join(flag(GLC, glc), flag(SLC, slc), flag(DLC, dlc)) }
	flat11   = join(at(Base, 48, 7), vector(Dst, 56), vector(Addr, 32), vector(Data, 40), policy11(14, 15, 13))
	buffer11 = join(vector(Dst, 40), vector(Data, 40), vector(Addr, 32),
		at(Resource, 48, 5).coded(Quad), at(SOffset, 56, 8),
		flag(IdxEn, 55), flag(OffEn, 54), at(Offset, 0, 12), policy11(14, 12, 13), flag(TFE, 53))

	policy12 = join(at(Hint, 52, 3), at(Scope, 50, 2))
	flat12   = join(at(Base, 0, 7), vector(Dst, 32), vector(Addr, 64), vector(Data, 55),
		at(SignedOffset, 72, 24), policy12)
)
