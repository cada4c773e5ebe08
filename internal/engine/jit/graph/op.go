package graph

import "github.com/wavetank/wavetank/internal/engine/ir"

// The graph has the IR's lanewise operations, its constants, tables and register reads, and its operations
// across lanes. On a comparison, an Imm of 1 negates the result. These are its own, with arguments x, y, z and w.
const (
	OpPhi        = ir.NumOps + iota // an argument of the edge by which its block was entered
	OpSignExtend                    // the uniform dword x
	OpBase                          // the pointer that Imm names as a [Base]
	OpData                          // the address of Data[Imm]
	OpLoad                          // from x + y, as its [Memory] says; if varying, only the lanes of mask z
	OpStore                         // w, likewise
	OpIncrease                      // adds w to the word there, but not atomically
	OpGuard                         // takes the exit Imm unless x holds
	OpLocate                        // the host's address for x, if y more bytes lie in the site Imm or z is false
	OpYield                         // suspends the wave at the exit Imm, if the fuel is spent
	OpSpend                         // x units of fuel

	// Only a graph of waves has these.

	OpPerWave     // a constant that depends on the wave's number
	OpGroupID     // of the workgroup, in dimension Imm; or the low bits of its index for GroupIndex
	OpLaunch      // the scalar register Imm, or the pair, as every wave of the dispatch starts with it
	OpArgument    // the kernel's argument at x, as its [Memory] says
	OpLDSBytes    // the size of the dispatch's LDS
	OpOrigin      // the address from which those in the GPU's code are measured
	OpSiteHolds   // as the workgroup starts, the site Imm passes x and y more bytes
	OpSiteHost    // what an OpLocate of x then gives
	OpPending     // a constant that is not yet known
	OpAffine      // the uniform x, plus the lane's entry in the table Imm
	OpBelow       // has a bit for each lane in which such a dword is below the uniform y
	OpCarry       // x + y wraps
	OpAfter       // x, but not before the guard y
	OpGuardAtMost // takes the exit Imm if any lane of x is above the uniform y
	OpSetScalar   // register Imm, and the next if x has 64 bits
	OpSetVector   // register Imm, of which only the lanes in mask y matter
	OpStream      // prefetches Streams[Imm] from the host address x, and y further or else as far as the site says
	OpOperand     // puts x in a matrix, after the items up to y. Imm is a [Position]

	// Only a graph of host vectors has these.

	OpSplat     // the uniform x in every lane
	OpFuel      // what is left of it
	OpPick      // lanes of x and y, as Picks[Imm] says
	OpFLesser   // x if it is less than y, and otherwise y
	OpFGreater  // x if it is greater than y, and otherwise y
	OpMulWideU  // the products of the even lanes of x and y
	OpMulWideS  //
	OpLoadSplat // a dword, two or four, again and again
	OpLoadPart  // the bytes or the halves of all lanes, side by side at the start of the vector
	OpLoadApart // a dword for each lane, at its offset in the table z
	OpGather    // a dword for each lane of mask z, where y is varying
	OpStoreLow  // the low byte or word of each lane of w
	OpStorePart // the 4, 8 or 16 bytes of w that are number [Memory.Part]
	OpFetchAdd  // atomically adds w, and gives the old word
	OpCompareSwap
	OpPrefetch
	OpCall // runs the routine at x, which may use every register

	// There, the halves that [ir.OpHalfToFloat] takes and [ir.OpFloatToHalf] gives lie side by side too.

	OpWiden        // such bytes or halves, of Imm bytes each, to dwords
	OpShuffleBytes // each byte of y numbers one of the same 16 bytes of x, unless it has the bit of [ir.NoByte]
	OpMulBytes     // the sums of two products of an unsigned byte of x and a signed one of y, which must fit 16 bits
	OpPairShl      // by Imm
	OpPairShrS     //

	numOps
)

// GroupIndex is the Imm of the [OpGroupID] that gives a linear index.
const GroupIndex = 3

// traits are properties of an operation.
type traits uint8

const (
	effect    traits = 1 << iota // it runs even if nothing uses its result
	commutes                     // floats do not, since the first NaN wins
	compares                     //
	addresses                    // its Imm is a [Memory]
	exits                        // its Imm is an exit
	invariant                    // it is the same for a whole dispatch
	wavesOnly
	hostOnly
)

var ops = [numOps]struct {
	name string
	traits
}{
	ir.OpAdd: {traits: commutes}, ir.OpMul: {traits: commutes},
	ir.OpMulHighU: {traits: commutes}, ir.OpMulHighS: {traits: commutes},
	ir.OpAnd: {traits: commutes}, ir.OpOr: {traits: commutes}, ir.OpXor: {traits: commutes},
	ir.OpMinU: {traits: commutes}, ir.OpMinS: {traits: commutes},
	ir.OpMaxU: {traits: commutes}, ir.OpMaxS: {traits: commutes},
	ir.OpEqual: {traits: commutes | compares}, ir.OpLessU: {traits: compares}, ir.OpLessS: {traits: compares},
	ir.OpFEqual: {traits: compares}, ir.OpFLess: {traits: compares},
	ir.OpFLessEqual: {traits: compares}, ir.OpFUnordered: {traits: compares},
	ir.OpConst: {traits: invariant}, ir.OpFence: {traits: effect},
	ir.OpScalar: {traits: wavesOnly}, ir.OpVector: {traits: wavesOnly}, ir.OpLookUp: {traits: wavesOnly},
	ir.OpAccess: {traits: wavesOnly}, ir.OpResult: {traits: wavesOnly},
	ir.OpProduct: {traits: wavesOnly}, ir.OpItem: {traits: wavesOnly},
	ir.OpPickBytes: {traits: wavesOnly}, ir.OpWidenBytes: {traits: wavesOnly}, ir.OpDotBytes: {traits: wavesOnly},
	ir.OpDotPairs: {traits: commutes}, ir.OpPairAdd: {traits: commutes}, ir.OpPairMul: {traits: commutes},
	ir.OpPairMinU: {traits: commutes}, ir.OpPairMinS: {traits: commutes},
	ir.OpPairMaxU: {traits: commutes}, ir.OpPairMaxS: {traits: commutes},

	OpPhi:        {"phi", 0},
	OpSignExtend: {"sext", 0},
	OpBase:       {"base", 0},
	OpLoad:       {"load", addresses},
	OpStore:      {"store", addresses | effect},
	OpIncrease:   {"increase", addresses | effect},
	OpGuard:      {"guard", exits | effect},
	OpLocate:     {"locate", effect},
	OpYield:      {"yield", exits | effect},
	OpSpend:      {"spend", effect},

	OpPerWave:     {"perwave", wavesOnly},
	OpGroupID:     {"group", wavesOnly},
	OpLaunch:      {"launch", wavesOnly | invariant},
	OpArgument:    {"argument", wavesOnly | invariant | addresses},
	OpLDSBytes:    {"ldsbytes", wavesOnly | invariant},
	OpOrigin:      {"origin", wavesOnly | invariant},
	OpSiteHolds:   {"siteholds", wavesOnly},
	OpSiteHost:    {"sitehost", wavesOnly},
	OpPending:     {"pending", wavesOnly | invariant},
	OpAffine:      {"affine", wavesOnly},
	OpBelow:       {"below", wavesOnly},
	OpCarry:       {"carry", wavesOnly | commutes},
	OpAfter:       {"after", wavesOnly},
	OpGuardAtMost: {"guardatmost", wavesOnly | exits | effect},
	OpSetScalar:   {"setscalar", wavesOnly | effect},
	OpSetVector:   {"setvector", wavesOnly | effect},
	OpStream:      {"stream", wavesOnly | effect},
	OpOperand:     {"operand", wavesOnly},

	OpSplat:       {"splat", hostOnly},
	OpData:        {"data", 0},
	OpFuel:        {"fuel", hostOnly},
	OpPick:        {"pick", hostOnly},
	OpFLesser:     {"flesser", hostOnly},
	OpFGreater:    {"fgreater", hostOnly},
	OpMulWideU:    {"mulwideu", hostOnly},
	OpMulWideS:    {"mulwides", hostOnly},
	OpLoadSplat:   {"loadsplat", hostOnly | addresses},
	OpLoadPart:    {"loadpart", hostOnly | addresses},
	OpLoadApart:   {"loadapart", hostOnly | addresses},
	OpGather:      {"gather", hostOnly | addresses},
	OpStoreLow:    {"storelow", hostOnly | addresses | effect},
	OpStorePart:   {"storepart", hostOnly | addresses | effect},
	OpFetchAdd:    {"fetchadd", hostOnly | addresses | effect},
	OpCompareSwap: {"compareswap", hostOnly | addresses | effect}, // stores w if the word is z, and gives the old word
	OpPrefetch:    {"prefetch", hostOnly | addresses | effect},
	OpCall:        {"call", hostOnly | effect},

	OpWiden:        {"widen", hostOnly},
	OpShuffleBytes: {"shufflebytes", hostOnly},
	OpMulBytes:     {"mulbytes", hostOnly},
	OpPairShl:      {"pshl", hostOnly},
	OpPairShrS:     {"pshrs", hostOnly},
}

// Commutes reports whether the first two arguments of op may change places.
func Commutes(op ir.Op) bool { return ops[op].traits&commutes != 0 }

// Compares reports whether op is a comparison.
func Compares(op ir.Op) bool { return ops[op].traits&compares != 0 }

// Addresses reports whether the Imm of op is a [Memory].
func Addresses(op ir.Op) bool { return ops[op].traits&addresses != 0 }

// Writes reports whether op changes the memory that it names.
func Writes(op ir.Op) bool {
	return ops[op].traits&(addresses|effect) == addresses|effect && op != OpPrefetch
}

// Guards reports whether op may leave its block by a side exit.
func Guards(op ir.Op) bool { return op == OpGuard || op == OpGuardAtMost || op == OpLocate }

func nameOf(op ir.Op) string {
	if op < ir.NumOps {
		return op.String()
	}
	return ops[op].name
}
