package ir

import (
	"errors"
	"fmt"
	"slices"
)

// A signature gives the types of an operation's result and arguments. An absent argument is Void.
type signature struct {
	result Type
	args   [3]Type
}

func sig(result Type, args ...Type) signature {
	s := signature{result: result}
	copy(s.args[:], args)
	return s
}

// signatures lists the forms in which op may appear.
func (op Op) signatures() []signature {
	if op.Packed() && op != OpWidenBytes {
		return []signature{sig(B32, B32, B32)}
	}
	switch op {
	case OpConst:
		return []signature{sig(B1), sig(B32), sig(B64)}
	case OpTable:
		return []signature{sig(B32)}
	case OpParam:
		return []signature{sig(B32), sig(B64)}
	case OpScalar:
		return []signature{sig(B32), sig(B32, B32)}
	case OpVector:
		return []signature{sig(B32, B1), sig(B32, B1, B32)}
	case OpAddress, OpClock:
		return []signature{sig(B64)}
	case OpAdd, OpSub, OpMul, OpMinU, OpMinS, OpMaxU, OpMaxS, OpFAdd, OpFSub, OpFMul, OpFDiv:
		return []signature{sig(B32, B32, B32), sig(B64, B64, B64)}
	case OpMulHighU, OpMulHighS, OpReadLane, OpShuffle:
		return []signature{sig(B32, B32, B32)}
	case OpAnd, OpOr, OpXor:
		return []signature{sig(B1, B1, B1), sig(B32, B32, B32), sig(B64, B64, B64)}
	case OpShl, OpShrU, OpShrS:
		return []signature{sig(B32, B32, B32), sig(B64, B64, B32)}
	case OpEqual, OpLessU, OpLessS, OpFEqual, OpFLess, OpFLessEqual, OpFUnordered:
		return []signature{sig(B1, B32, B32), sig(B1, B64, B64)}
	case OpSelect:
		return []signature{sig(B1, B1, B1, B1), sig(B32, B32, B32, B1), sig(B64, B64, B64, B1)}
	case OpOnesCount, OpLeadingZeros, OpTrailingZeros, OpFloatToInt:
		return []signature{sig(B32, B32), sig(B32, B64)}
	case OpPack:
		return []signature{sig(B64, B32, B32)}
	case OpLow, OpHigh:
		return []signature{sig(B32, B64)}
	case OpLookUp, OpWidenBytes, OpHalfToFloat, OpFloatToHalf:
		return []signature{sig(B32, B32)}
	case OpFMA:
		return []signature{sig(B32, B32, B32, B32), sig(B64, B64, B64, B64)}
	case OpFSqrt, OpFRound, OpFNeg, OpFAbs:
		return []signature{sig(B32, B32), sig(B64, B64)}
	case OpIntToFloat:
		return []signature{sig(B32, B32), sig(B64, B32)}
	case OpFloatResize:
		return []signature{sig(B32, B64), sig(B64, B32)}
	case OpLanes:
		return []signature{sig(B1, B64)}
	case OpBallot:
		return []signature{sig(B64, B1)}
	case OpUsual:
		return []signature{sig(B1, B1, B1)}
	case OpSend:
		return []signature{sig(B32, B32, B32, B1)}
	case OpAccess, OpProduct, OpFence:
		return []signature{sig(Void)}
	case OpResult, OpItem:
		return []signature{sig(B32, Void)}
	case OpWait:
		return []signature{sig(Void, B32)}
	case OpRequire:
		return []signature{sig(Void, B1)}
	}
	return nil
}

// uniformArgument names the argument that must be uniform, for the operations that have one.
var uniformArgument = map[Op]int{OpScalar: 0, OpVector: 1, OpLanes: 0, OpReadLane: 1, OpWait: 0}

// rounds reports whether the Imm of op is a [Rounding].
func (op Op) rounds() bool { return op.Arithmetic() || op == OpFRound || op == OpFloatToHalf }

// Validate returns the first way in which the instruction breaks the rules of the IR, if there is one.
// The sizes of the register files are not the IR's, so it accepts any register.
func (in *Instruction) Validate() error {
	if len(in.Nodes) == 0 || in.Nodes[0] != (Node{}) {
		return errors.New("node 0 is not the empty node")
	}
	accesses := uint64(0)
	for i := 1; i < len(in.Nodes); i++ {
		n := &in.Nodes[i]
		if err := in.validateNode(n, in.Nodes[:i]); err != nil {
			return fmt.Errorf("node %%%d (%v): %w", i, n.Op, err)
		}
		if n.Op != OpAccess {
			continue
		}
		if n.Imm != accesses {
			return fmt.Errorf("node %%%d performs access %d, but the next is %d", i, n.Imm, accesses)
		}
		accesses++
	}
	if accesses != uint64(len(in.Accesses)) {
		return fmt.Errorf("no node performs access %d", accesses)
	}
	for i, w := range in.Writes {
		if err := validateWrite(w, in.Nodes); err != nil {
			return fmt.Errorf("write %d: %w", i, err)
		}
	}
	return in.validateEnding()
}

// visible is the nodes to which a reference may point.
type visible []Node

// want checks that r is a value of type t. The role names it in the error.
func (v visible) want(role string, r Ref, t Type) error {
	switch {
	case r <= 0 || int(r) >= len(v):
		return fmt.Errorf("the %s, %%%d, is not an earlier node", role, r)
	case v[r].Type != t:
		return fmt.Errorf("the %s, %%%d, is %v and not %v", role, r, v[r].Type, t)
	}
	return nil
}

func (v visible) wantUniform(role string, r Ref, t Type) error {
	if err := v.want(role, r, t); err != nil {
		return err
	}
	if v[r].Varying {
		return fmt.Errorf("the %s, %%%d, is not uniform", role, r)
	}
	return nil
}

func (v visible) varies(r Ref) bool { return v[r].Varying }

func (in *Instruction) validateNode(n *Node, earlier visible) error {
	if err := validateTypes(n, earlier); err != nil {
		return err
	}
	if i, has := uniformArgument[n.Op]; has && earlier.varies(n.Args[i]) {
		return fmt.Errorf("the argument %%%d is not uniform", n.Args[i])
	}
	if n.Op == OpResult && earlier[n.Args[0]].Op != OpAccess {
		return fmt.Errorf("the argument %%%d is not an access", n.Args[0])
	}
	if n.Op == OpItem && earlier[n.Args[0]].Op != OpProduct {
		return fmt.Errorf("the argument %%%d is not a product", n.Args[0])
	}
	if !in.immediateFits(n, earlier) {
		return fmt.Errorf("the immediate %#x is out of range", n.Imm)
	}
	varying := n.Op.Varies(slices.ContainsFunc(n.Args[:], earlier.varies))
	switch n.Op {
	case OpParam:
		return errors.New("it is outside a function")
	case OpProduct:
		if err := in.validateProduct(earlier); err != nil {
			return err
		}
	case OpResult:
		if !in.Accesses[earlier[n.Args[0]].Imm].Used {
			return errors.New("its access is not marked as used")
		}
	case OpAccess:
		a := &in.Accesses[n.Imm]
		if err := validateAccess(a, earlier); err != nil {
			return err
		}
		varying = !a.Uniform
	}
	if n.Varying != varying {
		return fmt.Errorf("its Varying must be %t", varying)
	}
	return nil
}

func validateTypes(n *Node, earlier visible) error {
	found := signature{result: n.Type}
	for i, r := range n.Args {
		if r < 0 || int(r) >= len(earlier) {
			return fmt.Errorf("the argument %%%d is not an earlier node", r)
		}
		if r != 0 && earlier[r].Type == Void && (n.Op != OpResult && n.Op != OpItem || i > 0) {
			return fmt.Errorf("the argument %%%d has no value", r)
		}
		found.args[i] = earlier[r].Type
	}
	if !slices.Contains(n.Op.signatures(), found) {
		return fmt.Errorf("it cannot make %v from %v", found.result, found.args)
	}
	if n.Operand != found.args[0] {
		return fmt.Errorf("its Operand must be %v", found.args[0])
	}
	return nil
}

func (in *Instruction) immediateFits(n *Node, earlier visible) bool {
	switch n.Op {
	case OpConst, OpAddress:
		return n.Imm <= n.Type.Ones()
	case OpScalar, OpVector:
		return n.Imm == uint64(Reg(n.Imm))
	case OpTable:
		return n.Imm < uint64(len(in.Tables))
	case OpAccess:
		return n.Imm < uint64(len(in.Accesses))
	case OpRequire:
		return n.Imm < uint64(len(in.Reasons))
	case OpLookUp:
		return n.Imm < uint64(len(roms)*len(Row{}))
	case OpResult:
		a := &in.Accesses[earlier[n.Args[0]].Imm]
		return a.Kind != Store && n.Imm < uint64(a.Dwords())
	case OpItem:
		return n.Imm < uint64(len(in.Items[C]))
	case OpDotBytes:
		return n.Imm <= uint64(FirstSigned|SecondSigned)
	case OpWait:
		return n.Imm == uint64(Counters(n.Imm))
	case OpFence:
		return n.Imm < uint64(Nearby)<<1
	}
	return n.Imm == 0 || n.Op.rounds() && n.Imm <= uint64(TowardZero)
}

func validateAccess(a *Access, earlier visible) error {
	if a.Space > Private || a.Scope > SystemScope || a.Kind > AtomicUpdate {
		return fmt.Errorf("there is no %v of %v memory with %v scope", a.Kind, a.Space, a.Scope)
	}
	if !a.sizeFits() {
		return fmt.Errorf("no %v has %d bytes and %d dwords of data", a.Kind, a.Size, len(a.Data))
	}
	addressType := B32
	if a.Space == Global {
		addressType = B64
	}
	err := errors.Join(earlier.want("address", a.Addr, addressType), earlier.want("mask", a.Mask, B1))
	for _, r := range a.Data {
		err = errors.Join(err, earlier.want("data", r, B32))
	}
	if err != nil {
		return err
	}
	varying := a.Space == Private || slices.ContainsFunc(append([]Ref{a.Addr, a.Mask}, a.Data...), earlier.varies)
	switch {
	case a.Uniform == varying:
		return fmt.Errorf("its Uniform must be %t", !varying)
	case (a.Update != nil) != (a.Kind == AtomicUpdate):
		return fmt.Errorf("%v has an update, and no other kind does", AtomicUpdate)
	case a.Update != nil:
		return validateUpdate(a)
	}
	return nil
}

// sizeFits reports whether the size and the data suit each other and the kind.
func (a *Access) sizeFits() bool {
	movable := a.Size == 1 || a.Size == 2 || a.Size%4 == 0 && 0 < a.Size && a.Size <= MaxAccess
	word := a.Size == 4 || a.Size == 8
	switch a.Kind {
	case Load:
		return movable && len(a.Data) == 0
	case Store:
		return movable && len(a.Data) == a.Dwords()
	case CompareSwap:
		return word && len(a.Data) == 2*a.Dwords()
	case AtomicUpdate:
		return word && len(a.Data)%a.Dwords() == 0
	}
	return word && len(a.Data) == a.Dwords()
}

func validateUpdate(a *Access) error {
	word := B32
	if a.Size == 8 {
		word = B64
	}
	return a.Update.validate("update", word, slices.Repeat([]Type{word}, 1+len(a.Data)/a.Dwords()))
}

// validate checks a function against the types of its result and its parameters. The role names it in the error.
func (f *Function) validate(role string, result Type, parameters []Type) error {
	for i := 1; i < len(f.Nodes); i++ {
		var err error
		switch n := &f.Nodes[i]; {
		case !n.Op.InFunction():
			err = errors.New("it is not lanewise")
		case n.Op != OpParam:
			err = new(Instruction).validateNode(n, f.Nodes[:i])
		case n.Imm >= uint64(len(parameters)) || n.Type != parameters[n.Imm]:
			err = fmt.Errorf("there is no parameter %d of type %v", n.Imm, n.Type)
		}
		if err != nil {
			return fmt.Errorf("node %%%d (%v) of its %s: %w", i, f.Nodes[i].Op, role, err)
		}
	}
	return visible(f.Nodes).want("result of its "+role, f.Result, result)
}

func (in *Instruction) validateProduct(earlier visible) error {
	p := in.Product
	if p == nil || p.Elements() == 0 || len(p.Routes[B]) != p.Elements() {
		return errors.New("it has no routes for both factors")
	}
	element := B32
	if len(in.Items[C]) == 2*p.Elements() {
		element = B64
	} else if len(in.Items[C]) != p.Elements() {
		return fmt.Errorf("%d items are not %d elements", len(in.Items[C]), p.Elements())
	}
	err := p.Sum.validate("sum", element, append([]Type{element}, slices.Repeat([]Type{B32}, len(p.Terms))...))
	for _, r := range slices.Concat(in.Items[:]...) {
		err = errors.Join(err, earlier.want("item", r, B32))
	}
	for _, t := range p.Terms {
		beyond := func(starts [MaxLanes]uint8) bool { return int(slices.Max(starts[:]))+t.Lane >= in.Lanes() }
		if t.Factor >= C || t.Item >= len(in.Items[t.Factor]) || slices.ContainsFunc(p.Routes[t.Factor], beyond) {
			return fmt.Errorf("no lane holds the term %v", t)
		}
	}
	return err
}

func validateWrite(w Write, nodes visible) error {
	if w.Index != 0 {
		if err := nodes.wantUniform("index", w.Index, B32); err != nil {
			return err
		}
	}
	if w.Vector {
		return errors.Join(nodes.want("value", w.Value, B32), nodes.want("mask", w.Mask, B1))
	}
	if w.Mask != 0 {
		return errors.New("a scalar register takes no mask")
	}
	return nodes.wantUniform("value", w.Value, B32)
}

// validateEnding checks the branch and the event.
func (in *Instruction) validateEnding() error {
	nodes := visible(in.Nodes)
	var err error
	if in.Taken != 0 || in.Target != 0 {
		err = errors.Join(nodes.wantUniform("condition", in.Taken, B1), nodes.wantUniform("target", in.Target, B64))
	}
	switch {
	case err != nil:
		return err
	case in.Event > Trap:
		return fmt.Errorf("there is no %v", in.Event)
	case in.Event == Signal || in.Event == Trap:
		return nodes.wantUniform("payload", in.Payload, B32)
	case in.Payload != 0:
		return fmt.Errorf("the event %v takes no payload", in.Event)
	}
	return nil
}
