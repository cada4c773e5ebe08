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

		typeA := ofA(l)
		toA, toB := l.route(s, 32, noBroadcast)
		a, b := typeA.read(l, l.in.Src[0], stored, toA), ofB(l).read(l, l.in.Src[1], s, toB)
		where := singleItem(indices, toA)
		products := func(n, i int) (_, _ F32) {
			return a.at(n, i), oneOfFour(where.at(n, i/a.run), 2*(i%a.run), func(j int) F32 { return b.at(n, i/2*4+j) })
		}
		if typeA.integer {
			l.addIntegers(stored, l.in.Dst, products)
		} else {
			l.addFloats(stored, l.in.Dst, products, unpublishedSums)
		}
	})
}

// oneOfFour chooses by the two bits of index at an offset.
func oneOfFour(index U32, offset int, choice func(int) F32) F32 {
	isEven, isLow := isZero(index.And(index.Const(1<<offset))), isZero(index.And(index.Const(2<<offset)))
	return ir.Select(isLow, ir.Select(isEven, choice(0), choice(1)), ir.Select(isEven, choice(2), choice(3)))
}
