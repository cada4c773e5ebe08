package lift

import "github.com/wavetank/wavetank/internal/ir"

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
			index, at, k := where.at(n, i/a.run), 2*(i%a.run), i/2*4
			isEven, isLow := isZero(index.And(l.U32(1<<at))), isZero(index.And(l.U32(2<<at)))
			low, high := ir.Select(isEven, b.at(n, k), b.at(n, k+1)), ir.Select(isEven, b.at(n, k+2), b.at(n, k+3))
			return a.at(n, i), ir.Select(isLow, low, high)
		}
		if typeA.integer {
			l.addIntegers(stored, l.in.Dst, products)
		} else {
			l.addFloats(stored, l.in.Dst, products, unpublishedSums)
		}
	})
}
