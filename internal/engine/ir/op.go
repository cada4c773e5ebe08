package ir

// Op is a primitive operation. Its arguments are written x, y, z below.
//
// Floating-point operations are IEEE 754's, with denormals. Those that round
// do so by the [Rounding] in Imm. If an operand is a NaN the result is the
// first such, quieted; an invalid operation gives the negative quiet NaN.
//
// The results of those, and of operations on packed integers, count as varying, whatever the operands.
type Op uint8

// The primitives. Their order matters: methods such as [Op.Lanewise] and [Op.Float] each cover a range of them.
const (
	OpInvalid Op = iota

	OpConst   // Imm
	OpAddress // Imm, which is in the code and so moves with that
	OpTable   // the lane's entry in Tables[Imm]
	OpParam   // argument Imm of a [Function]
	OpScalar  // scalar register Imm, plus the index x if there is one
	OpVector  // vector register Imm, plus the index y if there is one; unspecified outside the mask x
	OpClock   // nanoseconds, never decreasing

	OpAdd
	OpSub
	OpMul
	OpMulHighU // the upper half of a 32-bit product
	OpMulHighS
	OpAnd // also on Booleans, like OpOr, OpXor and OpSelect
	OpOr
	OpXor
	OpShl // the 32-bit count y is taken modulo x's width
	OpShrU
	OpShrS
	OpMinU
	OpMinS
	OpMaxU
	OpMaxS
	OpEqual
	OpLessU
	OpLessS
	OpSelect        // z ? x : y
	OpOnesCount     // the three counts are 32 bits wide
	OpLeadingZeros  // x's width if x is 0
	OpTrailingZeros // x's width if x is 0
	OpPack          // x | y<<32
	OpLow
	OpHigh
	OpLookUp // a column of row x of a [ROM]: see [LookedUp]

	OpPickBytes  // see [PickBytes]
	OpWidenBytes // see [WidenBytes]
	OpDotBytes   // see [DotBytes], whose [Signs] are in Imm
	OpDotPairs   // see [DotPairs]
	OpPairAdd    // those of a [Pair]
	OpPairSub
	OpPairMul
	OpPairAddSatU
	OpPairAddSatS
	OpPairSubSatU
	OpPairSubSatS
	OpPairMinU
	OpPairMinS
	OpPairMaxU
	OpPairMaxS

	OpFAdd
	OpFSub
	OpFMul
	OpFDiv
	OpFMA // x*y + z, rounded once
	OpFSqrt
	OpFRound // to an integral value
	OpFNeg   // changes only the sign bit, like OpFAbs
	OpFAbs
	OpFEqual // the three ordered comparisons are false for a NaN
	OpFLess
	OpFLessEqual
	OpFUnordered
	OpIntToFloat  // from a signed 32-bit integer
	OpFloatToInt  // toward zero, to 32 bits; the most negative integer if out of range or NaN
	OpFloatResize // between 32 and 64 bits
	OpHalfToFloat // from the low 16 bits
	OpFloatToHalf // zero-extended

	OpLanes    // the mask whose lane n is bit n of the uniform x
	OpBallot   // the inverse of OpLanes
	OpReadLane // x in the uniform lane y, modulo the wave size
	OpShuffle  // x in the lane's own choice of lane y, modulo the wave size
	OpSend     // lanes in mask z give x to lane y; the highest sender wins, and with none it is 0
	OpProduct  // multiplies the instruction's matrices, as its [Product] says
	OpItem     // dword Imm of the result of the product x

	OpUsual // x, or true outside the mask y. It seldom fails in any lane, and an engine may count on that

	OpAccess  // performs Accesses[Imm]
	OpResult  // dword Imm of what the access x read; unspecified outside its mask
	OpWait    // until at most x operations are pending on the [Counters] in Imm
	OpFence   // a cache operation: the [Fence] in Imm
	OpRequire // faults with Reasons[Imm] unless x holds in every lane

	// NumOps is where an engine may start to number private operations.
	NumOps
)

// Rounding is a direction in which to round.
type Rounding uint8

// The directions.
const (
	NearestEven Rounding = iota
	Down
	Up
	TowardZero
)

// Lanewise reports whether a lane's result depends only on that lane's arguments.
func (op Op) Lanewise() bool { return OpAdd <= op && op <= OpFloatToHalf }

// InFunction reports whether a [Function] may have op.
func (op Op) InFunction() bool {
	return op.Lanewise() || op == OpConst || op == OpParam || op == OpUsual
}

// Packed reports whether op works on the bytes or the halves of dwords.
func (op Op) Packed() bool { return OpPickBytes <= op && op <= OpPairMaxS }

// NeedsVector reports whether hosts have op only for their vector registers.
func (op Op) NeedsVector() bool { return op.Packed() || op.Float() }

// Float reports whether op is a floating-point operation.
func (op Op) Float() bool { return OpFAdd <= op && op <= OpFloatToHalf }

// Arithmetic reports whether op rounds as [Builder.Rounding] says.
func (op Op) Arithmetic() bool {
	return OpFAdd <= op && op <= OpFSqrt || op == OpIntToFloat || op == OpFloatResize
}

// Effect reports whether op must run even if nothing uses its result.
func (op Op) Effect() bool {
	return op == OpAccess || op == OpWait || op == OpFence || op == OpRequire
}

// Varies reports whether the result of op is varying, given whether any
// argument is. An access and its results follow [Access.Uniform] instead.
func (op Op) Varies(anyArgument bool) bool {
	switch op {
	case OpTable, OpVector, OpLanes, OpSend, OpProduct:
		return true
	case OpBallot, OpReadLane:
		return false
	default:
		return anyArgument || op.NeedsVector()
	}
}
