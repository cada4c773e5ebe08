package lift

import "github.com/wavetank/wavetank/internal/engine/ir"

// sparseProduct is D += A×B, where A stores only two of each four elements of
// a row. The third source has two bits for each, which say where in the four it
// belongs. The other two take no part, so they make no NaN of an infinity in B.
func sparseProduct(mnemonic string, s shape, ofA, ofB func(*lifter) elementType) def {
	stored := shape{s.size, s.depth / 2, s.blocks}
	return define(mnemonic, func(l *lifter) {
		m := take(&l.in.Matrix)
		if m.BLGP != 0 {
			l.refuse(matrixModifier)
		}
		// The register has room for up to four sets of indices, of which abid picks one unless cbsz is set.
		indices := matrixItem[U32](l, l.in.Src[2], 0)
		if m.CBSZ&3 == 0 {
			indices = shr(indices, int(m.ABID)*2*stored.inputItems()%32)
		}

		a, b := ofA(l).read(l, ir.A, stored, 0), ofB(l).read(l, ir.B, s, 0)
		where, run := singleItem(ir.A, s, indices), stored.inputRun(a.elements.bits)
		products := terms[float32](func(i int) (_, _ F32) {
			return a.at(i), oneOfFour(where.at(i/run), 2*(i%run), func(j int) F32 { return b.at(i/2*4 + j) })
		})
		if routes := s.routes(32, noBroadcast); a.elements.integer {
			l.addIntegers(routes, l.in.Dst, inHalves(products, stored.depth, l.F32(0)))
		} else {
			l.addFloats(routes, l.in.Dst, products, stored.depth, unpublishedSums)
		}
	})
}

// oneOfFour chooses by the two bits of index at an offset.
func oneOfFour(index U32, offset int, choice func(int) F32) F32 {
	isEven, isLow := isZero(index.And(index.Const(1<<offset))), isZero(index.And(index.Const(2<<offset)))
	return ir.Select(isLow, ir.Select(isEven, choice(0), choice(1)), ir.Select(isEven, choice(2), choice(3)))
}
