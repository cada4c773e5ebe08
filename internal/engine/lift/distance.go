package lift

// Sums of absolute differences. Each is added to the third source, with saturation under clamp.
var distanceDefs = []def{
	addDistances("v_sad_u8", totalOver(8, distance)),
	addDistances("v_sad_u16", totalOver(16, distance)),
	addDistances("v_sad_u32", distance),
	addDistances("v_sad_hi_u8", func(a, b U32) U32 { return shl(totalOver(8, distance)(a, b), 16) }),
	addDistances("v_msad_u8", totalOver(8, maskedDistance)),
	slideDistances("v_qsad_pk_u16_u8", 16, totalOver(8, distance)),
	slideDistances("v_mqsad_pk_u16_u8", 16, totalOver(8, maskedDistance)),
	slideDistances("v_mqsad_u32_u8", 32, totalOver(8, maskedDistance)),
}

type measure func(a, reference U32) U32

func distance(a, b U32) U32 { return a.Max(b).Sub(a.Min(b)) }

// maskedDistance skips the parts where the reference is zero.
func maskedDistance(a, reference U32) U32 { return orZero(nonZero(reference), distance(a, reference)) }

func totalOver(width int, each measure) measure {
	return func(a, reference U32) U32 {
		sum := a.Const(0)
		for offset := 0; offset < 32; offset += width {
			sum = sum.Add(each(field(a, offset, width), field(reference, offset, width)))
		}
		return sum
	}
}

func addDistances(mnemonic string, total measure) def {
	return operation(mnemonic, func(l *lifter) U32 {
		return l.adder(32)(total(source[U32](l, 0), source[U32](l, 1)), source[U32](l, 2))
	})
}

// slideDistances compares the reference with the four windows that start at
// the first source's low bytes, and adds each total to a sum of its own.
func slideDistances(mnemonic string, width int, total measure) def {
	return define(mnemonic, func(l *lifter) {
		a, reference, add := source[U64](l, 0), source[U32](l, 1), l.adder(width)
		sums := l.slot(l.in.Src[2], 2, format{unsigned, 4 * width}, l.exec())
		l.yieldBits(packFields(width, tabulate(4, func(i int) U32 {
			return add(total(shr(a, 8*i).Lo(), reference), unpackField(sums, width, i))
		}))...)
	})
}

// adder returns the addition of unsigned integers of a width, which saturates under clamp.
func (l *lifter) adder(width int) func(a, b U32) U32 {
	clamps := take(&l.in.Clamp)
	if clamps {
		return func(a, b U32) U32 { return addSat(a, b).Min(a.Const(1<<width - 1)) }
	}
	return func(a, b U32) U32 { return field(a.Add(b), 0, width) }
}
