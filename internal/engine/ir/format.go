package ir

import (
	"fmt"
	"strings"
)

var (
	opNames = [NumOps]string{
		OpInvalid: "invalid",
		OpConst:   "const", OpAddress: "address",
		OpTable: "table", OpParam: "param", OpScalar: "scalar", OpVector: "vector", OpClock: "clock",

		OpAdd: "add", OpSub: "sub", OpMul: "mul", OpMulHighU: "mulhu", OpMulHighS: "mulhs",
		OpAnd: "and", OpOr: "or", OpXor: "xor", OpShl: "shl", OpShrU: "shru", OpShrS: "shrs",
		OpMinU: "minu", OpMinS: "mins", OpMaxU: "maxu", OpMaxS: "maxs",
		OpEqual: "eq", OpLessU: "ltu", OpLessS: "lts", OpSelect: "select",
		OpOnesCount: "popcnt", OpLeadingZeros: "clz", OpTrailingZeros: "ctz",
		OpPack: "pack", OpLow: "low", OpHigh: "high", OpLookUp: "lookup",

		OpPickBytes: "pickbytes", OpWidenBytes: "widenbytes", OpDotBytes: "dotbytes", OpDotPairs: "dotpairs",
		OpPairAdd: "padd", OpPairSub: "psub", OpPairMul: "pmul",
		OpPairAddSatU: "paddsatu", OpPairAddSatS: "paddsats", OpPairSubSatU: "psubsatu", OpPairSubSatS: "psubsats",
		OpPairMinU: "pminu", OpPairMinS: "pmins", OpPairMaxU: "pmaxu", OpPairMaxS: "pmaxs",

		OpFAdd: "fadd", OpFSub: "fsub", OpFMul: "fmul", OpFDiv: "fdiv", OpFMA: "fma", OpFSqrt: "fsqrt",
		OpFRound: "fround", OpFNeg: "fneg", OpFAbs: "fabs",
		OpFEqual: "feq", OpFLess: "flt", OpFLessEqual: "fle", OpFUnordered: "funord",
		OpIntToFloat: "itof", OpFloatToInt: "ftoi", OpFloatResize: "fresize", OpHalfToFloat: "htof", OpFloatToHalf: "ftoh",

		OpLanes: "lanes", OpBallot: "ballot", OpReadLane: "readlane", OpShuffle: "shuffle", OpSend: "send",
		OpProduct: "product", OpItem: "item", OpUsual: "usual",
		OpAccess: "access", OpResult: "result", OpWait: "wait", OpFence: "fence", OpRequire: "require",
	}
	typeNames  = []string{Void: "void", B1: "b1", B32: "b32", B64: "b64"}
	spaceNames = []string{Global: "global", Local: "local", Private: "private"}
	scopeNames = []string{WaveScope: "wave", WorkgroupScope: "workgroup", DeviceScope: "device", SystemScope: "system"}
	kindNames  = []string{
		Load: "load", Store: "store", Swap: "swap", CompareSwap: "cmpswap",
		AtomicAdd: "atomic.add", AtomicAnd: "atomic.and", AtomicOr: "atomic.or", AtomicXor: "atomic.xor",
		AtomicMinU: "atomic.minu", AtomicMinS: "atomic.mins", AtomicMaxU: "atomic.maxu", AtomicMaxS: "atomic.maxs",
		AtomicFAdd: "atomic.fadd", AtomicFAddFlushing: "atomic.fadd.ftz", AtomicUpdate: "atomic.update",
	}
	roundingNames = []string{NearestEven: "nearest", Down: "down", Up: "up", TowardZero: "zero"}
	eventNames    = []string{
		Continue: "continue", End: "end", Barrier: "barrier", Sleep: "sleep", Signal: "signal", Trap: "trap",
	}
)

// nameOf returns the name of x, or its number if it has none.
func nameOf[T ~uint8](x T, names []string, kind string) string {
	if int(x) < len(names) {
		return names[x]
	}
	return fmt.Sprintf("%s(%d)", kind, uint8(x))
}

func (op Op) String() string        { return nameOf(op, opNames[:], "op") }
func (t Type) String() string       { return nameOf(t, typeNames, "type") }
func (s Space) String() string      { return nameOf(s, spaceNames, "space") }
func (s Scope) String() string      { return nameOf(s, scopeNames, "scope") }
func (k AccessKind) String() string { return nameOf(k, kindNames, "kind") }
func (r Rounding) String() string   { return nameOf(r, roundingNames, "rounding") }
func (e Event) String() string      { return nameOf(e, eventNames, "event") }

// String returns the instruction as text: its nodes, one to a line, then its writes, its branch and its event.
// Node 3 is "%3", and a varying type is in angle brackets. The instruction need not be valid.
func (in *Instruction) String() string {
	lines := []string{strings.TrimSpace(fmt.Sprintf("%#x: %s", in.PC, in.Label.Name))}
	lines = append(lines, in.nodeLines(in.Nodes)...)
	for _, w := range in.Writes {
		if w.Vector {
			lines = append(lines, fmt.Sprintf("%s = %%%d if %%%d", registerText("v", w.Reg, w.Index), w.Value, w.Mask))
		} else {
			lines = append(lines, fmt.Sprintf("%s = %%%d", registerText("s", w.Reg, w.Index), w.Value))
		}
	}
	if in.Target != 0 {
		lines = append(lines, fmt.Sprintf("branch %%%d if %%%d", in.Target, in.Taken))
	}
	if in.Event != Continue {
		lines = append(lines, strings.TrimSpace(in.Event.String()+" "+refsText(in.Payload)))
	}
	return strings.Join(lines, "\n  ")
}

func (in *Instruction) nodeLines(nodes []Node) (lines []string) {
	for i := 1; i < len(nodes); i++ {
		n := &nodes[i]
		text := strings.TrimSpace(in.operationText(n))
		switch {
		case n.Type == Void:
			lines = append(lines, fmt.Sprintf("%%%d = %s", i, text))
		case n.Varying:
			lines = append(lines, fmt.Sprintf("%%%d <%v> = %s", i, n.Type, text))
		default:
			lines = append(lines, fmt.Sprintf("%%%d %v = %s", i, n.Type, text))
		}
	}
	return lines
}

func (in *Instruction) operationText(n *Node) string {
	args := refsText(n.Args[:]...)
	switch {
	case n.Op == OpConst || n.Op == OpAddress:
		return fmt.Sprintf("%v %#x", n.Op, n.Imm)
	case n.Op == OpScalar:
		return registerText("s", Reg(n.Imm), n.Args[0])
	case n.Op == OpVector:
		return fmt.Sprintf("%s if %%%d", registerText("v", Reg(n.Imm), n.Args[1]), n.Args[0])
	case n.Op == OpTable && n.Imm < uint64(len(in.Tables)):
		return fmt.Sprintf("table %d", in.Tables[n.Imm].Value())
	case n.Op == OpAccess && n.Imm < uint64(len(in.Accesses)):
		return accessText(&in.Accesses[n.Imm])
	case n.Op == OpProduct && in.Product != nil:
		a, b, c := refsText(in.Items[A]...), refsText(in.Items[B]...), refsText(in.Items[C]...)
		return fmt.Sprintf("product (%s) × (%s) + (%s) %v %v", a, b, c, in.Product.Terms, &in.Product.Sum)
	case n.Op == OpRequire && n.Imm < uint64(len(in.Reasons)):
		return fmt.Sprintf("require %s, %q", args, in.Reasons[n.Imm])
	case n.Op == OpFRound || n.Op.rounds() && Rounding(n.Imm) != NearestEven:
		return fmt.Sprintf("%v.%v %s", n.Op, Rounding(n.Imm), args)
	case n.Imm != 0 || n.Op == OpParam || n.Op == OpResult || n.Op == OpItem || n.Op == OpLookUp:
		return fmt.Sprintf("%v[%d] %s", n.Op, n.Imm, args)
	}
	return fmt.Sprintf("%v %s", n.Op, args)
}

func accessText(a *Access) string {
	text := fmt.Sprintf("%v %v, %d bytes at %%%d", a.Kind, a.Space, a.Size, a.Addr)
	if len(a.Data) > 0 {
		text += " with " + refsText(a.Data...)
	}
	text += fmt.Sprintf(" if %%%d", a.Mask)
	if a.Scope != WaveScope {
		text += fmt.Sprintf(", %v scope", a.Scope)
	}
	if a.Update != nil {
		text += " " + a.Update.String()
	}
	return text
}

func (f *Function) String() string {
	return fmt.Sprintf("{%s; yield %%%d}", strings.Join(new(Instruction).nodeLines(f.Nodes), "; "), f.Result)
}

func registerText(file string, r Reg, index Ref) string {
	if index != 0 {
		return fmt.Sprintf("%s[%d+%%%d]", file, r, index)
	}
	return fmt.Sprint(file, r)
}

// refsText lists the references that are set.
func refsText(refs ...Ref) string {
	var texts []string
	for _, r := range refs {
		if r != 0 {
			texts = append(texts, fmt.Sprintf("%%%d", r))
		}
	}
	return strings.Join(texts, ", ")
}
