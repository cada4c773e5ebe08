package lower

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

// scalar returns the value of a uniform node. One that floats is lowered when it is first asked for.
func (l *Lowerer) scalar(x ref) ref {
	if x != 0 && l.scalars[x] == 0 {
		l.scalars[x] = l.floatingScalar(x)
	}
	return l.scalars[x]
}

// define gives a pinned node its value, and stores that if side exits need it.
func (l *Lowerer) define(x, value ref) {
	l.scalars[x] = value
	if i, ok := l.kept[x]; ok {
		size := uintptr(l.TypeOf(value).Bits() / 8)
		l.Store(l.Field(graph.VectorFile, graph.Kept, frame.PrivateOffset+8*uintptr(i), size), value)
	}
}

func (l *Lowerer) floatingScalar(r ref) ref {
	n := &l.in.Nodes[r]
	switch {
	case n.Op == ir.OpConst:
		return l.Const(n.Type, n.Imm)
	case l.in.Waves == 0:
	case l.in.Invariant(r):
		return l.parameter(&l.result.Parameters, r)
	case l.in.PerGroup(r) && n.Op != graph.OpGroupID && !l.inPrologue:
		return l.parameter(&l.shared, r)
	}
	x, y, z := l.scalar(n.Args[0]), l.scalar(n.Args[1]), l.scalar(n.Args[2])
	switch n.Op {
	case graph.OpBase:
		return l.Base(graph.Base(n.Imm))
	case graph.OpData:
		return l.NewData([]byte(l.in.Data[n.Imm]))
	case graph.OpLoad:
		return l.Load(graph.Place{Base: x, Index: y, Memory: n.Memory()})
	case graph.OpGroupID:
		return l.Load(l.groupField(int(n.Imm), graph.Constant))
	case graph.OpSiteHolds, graph.OpSiteHost:
		return l.readSite(n, x, y)
	case graph.OpPerWave:
		return l.perWave(r)
	case graph.OpBelow:
		return l.below(l.in.Entries(graph.TableID(n.Imm))[:l.in.Lanes], x, y)
	case graph.OpSignExtend:
		return l.SignExtend(x)
	}
	if n.Op.NeedsVector() && n.Op != ir.OpFNeg && n.Op != ir.OpFAbs {
		return l.uniformFloat(n, x, y, z)
	}
	return l.apply(n.Op, n.Type, n.Imm, x, y, z)
}

// uniformFloat computes in every lane of one vector. The next such operation takes that vector as it is.
func (l *Lowerer) uniformFloat(n *graph.Node, x, y, z ref) ref {
	firstOf := func(vector ref, t ir.Type) ref { return l.Scalar(ir.OpReadLane, t, 0, vector, l.Dword(0)) }
	if n.Type == ir.B1 {
		var holds ref // all ones or all zeros
		if n.Operand == ir.B32 {
			holds = l.OrZero(l.Vector(n.Op, ir.B1, ir.B32, n.Imm, x, y), l.Dword(-1))
		} else {
			holds = l.Vector(n.Op, ir.B64, ir.B64, n.Imm, x, y)
		}
		return l.Not(l.IsZero(firstOf(holds, ir.B32)))
	}
	var vector ref
	if isPacked(n.Op) {
		vector = l.expandPacked(n.Op, n.Imm, x, y)
	} else {
		vector = l.Vector(n.Op, n.Type, n.Operand, n.Imm, x, y, z)
	}
	result := firstOf(vector, n.Type)
	if n.Type.Bits() >= n.Operand.Bits() { // or else it fills only half of the vector
		l.OfferSplat(result, vector)
	}
	return result
}

// parameter returns a value that is worked out before the wave starts, and adds it to a list of such.
func (l *Lowerer) parameter(list *[]Parameter, x ref) ref {
	word, ok := l.words[x]
	if !ok {
		word = l.NewWords(1)
		l.words[x] = word
		*list = append(*list, Parameter{word, x})
	}
	at := l.WordAt(word, graph.Constant)
	if l.in.ReadsSite(x) { // it must not leave a loop in which the wave can be suspended
		at.Class = graph.Control
	}
	switch l.in.TypeOf(x) {
	case ir.B1:
		return l.Not(l.IsZero(l.Load(at.Sized(4))))
	case ir.B32:
		return l.Load(at.Sized(4))
	}
	return l.Load(at)
}

// readSite does what an [graph.OpLocate] would, with the site as it is now.
func (l *Lowerer) readSite(n *graph.Node, address, span ref) ref {
	field := func(offset uintptr) ref {
		at := l.siteField(l.in.Sites[n.Imm].Word, offset)
		at.Class = graph.Constant // no prologue fills one
		return l.Load(at)
	}
	offset, limit := l.Sub(address, field(unsafe.Offsetof(frame.Site{}.Start))), field(unsafe.Offsetof(frame.Site{}.Limit))
	if n.Op == graph.OpSiteHost {
		return l.Add(offset, field(unsafe.Offsetof(frame.Site{}.Host)))
	}
	return l.And(l.Less(offset, limit), l.Less(l.Add(offset, span), limit))
}

// perWave works out a constant from the wave's number, or else looks it up.
func (l *Lowerer) perWave(x ref) ref {
	values := make([]uint64, l.in.Waves)
	for wave := range values {
		values[wave] = l.in.InWave(x, wave)
	}
	t, number := l.in.TypeOf(x), l.waveNumber
	if t == ir.B1 {
		return l.isAmong(number, values)
	}
	step, linear := values[1]-values[0], true
	for wave, value := range values {
		linear = linear && value == (values[0]+step*uint64(wave))&t.Ones()
	}
	if linear {
		return l.Add(l.Mul(l.Resize(number, t), l.Const(t, step)), l.Const(t, values[0]))
	}
	return l.Resize(l.lookUp(values, number), t)
}

// isAmong returns whether a number is the index of a value that is not 0.
func (l *Lowerer) isAmong(number ref, values []uint64) ref {
	change := slices.Index(values, values[0]^1)
	if !slices.Contains(values[change:], values[0]) {
		return l.Xor(l.Less(number, l.Dword(change)), graph.Bool(values[0] == 0))
	}
	set := 0
	for i, value := range values {
		set |= int(value) << i
	}
	return l.Not(l.IsZero(l.And(l.Binary(ir.OpShrU, l.Dword(set), number), l.Dword(1))))
}

func (l *Lowerer) lookUp(words []uint64, index ref) ref {
	data, _ := binary.Append(nil, binary.LittleEndian, words) // which cannot fail for words
	return l.Load(l.constantAt(l.NewData(data)).Indexed(l.Extend(index), 3).Sized(8))
}

func (l *Lowerer) constantAt(address ref) graph.Place {
	return graph.Place{Base: address, Memory: graph.Memory{Class: graph.Constant}}
}

// below returns a bit for each lane in which base + entries[lane] is less than limit. Those are the lanes
// whose entries lie from -base up to limit-base, in a range that may wrap.
func (l *Lowerer) below(entries []uint32, base, limit ref) ref {
	beyond := int(slices.Max(entries)) + 1
	lanesBy := func(holds func(entry, k int) bool, k ref) ref {
		words := make([]uint64, beyond+1)
		for k := range words {
			for lane, entry := range entries {
				if holds(int(entry), k) {
					words[k] |= 1 << lane
				}
			}
		}
		return l.lookUp(words, l.apply(ir.OpMinU, ir.B32, 0, k, l.Dword(beyond), 0))
	}
	less := func(entry, k int) bool { return entry < k }
	from := l.Sub(l.Dword(0), base)
	switch {
	case l.Is(limit, 1):
		return lanesBy(func(entry, k int) bool { return entry == k }, from)
	case l.Is(base, 0):
		return lanesBy(less, limit)
	}
	to := l.Add(from, limit)
	wraps := l.OrZero(l.Less(to, from), l.Const(ir.B64, l.in.EveryLane()))
	return l.Xor(l.Xor(lanesBy(less, from), lanesBy(less, to)), wraps)
}

// scalarStep lowers a node of a scalar phase.
func (l *Lowerer) scalarStep(r ref) {
	n := l.in.Nodes[r]
	switch n.Op {
	case ir.OpAccess:
		if columns := l.columnsOf(&n); columns != nil {
			l.accessByColumns(r, columns)
		} else {
			l.accessByLane(r)
		}
	case ir.OpProduct:
		l.multiply(r)
	case ir.OpReadLane:
		l.define(r, l.readLane(n.Args[0], l.scalar(n.Args[1])))
	case graph.OpAfter:
		l.define(r, l.scalar(n.Args[0]))
	case graph.OpSetScalar:
		l.Store(l.scalarHome(ir.Reg(n.Imm), l.in.TypeOf(n.Args[0])), l.scalar(n.Args[0]))
	case graph.OpStream:
		l.stream(&n, 0, 1)
	case graph.OpLoad:
		l.scalarLoad(r)
	default:
		for i, a := range n.Args {
			n.Args[i] = l.scalar(a)
		}
		if n.Op != graph.OpGuard || n.Args[0] != graph.True {
			l.define(r, l.Pin(n))
		}
	}
}

// scalarLoad also offers each dword as a vector, since loading that again is cheaper than spreading it.
func (l *Lowerer) scalarLoad(r ref) {
	n := &l.in.Nodes[r]
	at := graph.Place{Base: l.scalar(n.Args[0]), Index: l.scalar(n.Args[1]), Memory: n.Memory()}
	x := l.Load(at)
	l.define(r, x)
	if l.in.Waves == 0 || at.Size < 4 || at.Class > graph.Private || l.schedule.facts[r].early || l.in.Polls {
		return // a guard or another thread relies on there being one value
	}
	dwords := []ref{l.Low(x)}
	if at.Size == 8 {
		dwords = append(dwords, l.High(x))
	}
	for i, dword := range dwords {
		splat := l.Transfer(graph.OpLoadSplat, ir.B32, true, at.Plus(4*i).Sized(4), 0, 0)
		l.OfferSplat(dword, splat)
		if at.Class == graph.Global {
			l.reloads = append(l.reloads, reload{x, dword, splat})
		}
	}
}

// A reload is such a vector, of memory that other threads can write.
type reload struct{ load, dword, splat ref }

// dropReloads spreads each dword that is needed as a scalar too, so that all its users see one value.
func (l *Lowerer) dropReloads() {
	if len(l.reloads) == 0 {
		return
	}
	l.liveness.Find(l.Graph, nil)
	for _, r := range l.reloads {
		if n := &l.Nodes[r.splat]; l.liveness.Live[r.load] {
			n.Op, n.Operand, n.Imm, n.Args = graph.OpSplat, ir.B32, 0, [4]ref{r.dword}
		}
	}
}

// stream adds one of some equal shares of a stream's prefetches. The host drops many of those that come at once.
func (l *Lowerer) stream(n *graph.Node, share, shares int) {
	s := &l.in.Streams[n.Imm]
	if share == 0 {
		distance := l.scalar(n.Args[1])
		if distance == 0 {
			distance = l.Load(l.siteField(s.Site, unsafe.Offsetof(frame.Site{}.Ahead)))
		}
		l.ahead[n.Imm] = l.Add(l.scalar(n.Args[0]), distance)
	}
	for _, line := range s.Lines[share*len(s.Lines)/shares : (share+1)*len(s.Lines)/shares] {
		l.Transfer(graph.OpPrefetch, ir.Void, false, l.constantAt(l.ahead[n.Imm]).Plus(line), 0, 0)
	}
}

func (l *Lowerer) siteField(site frame.Word, offset uintptr) graph.Place {
	return l.header(site.Offset()+offset, 8, graph.Control)
}

// shortcut lowers the guards that a wave can skip. They come first, since they need nothing of their block.
func (l *Lowerer) shortcut(s *graph.Shortcut) {
	var skipped, checked []ref
	for _, x := range s.Values {
		if x != 0 {
			skipped = append(skipped, l.scalar(x))
		}
	}
	skips, checks := l.Branch(l.scalar(s.Condition))

	// The guards get a wave's number of their own, lest what they compute be shared and so moved out of here.
	l.Continue(checks)
	scalars, number := l.scalars, l.waveNumber
	l.scalars = make([]ref, len(scalars))
	l.waveNumber = l.Load(l.record(unsafe.Offsetof(frame.Record{}.Index), 4, graph.Control))
	for i, r := range s.Guards {
		l.scalarStep(r)
		if s.Values[i] != 0 {
			checked = append(checked, l.scalars[r])
		}
	}
	l.scalars, l.waveNumber = scalars, number

	passed := l.Jump()
	both := l.NewBlock()
	l.Connect(skips, both, skipped...)
	l.Connect(passed, both, checked...)
	for i, r := range s.Guards {
		l.scalars[r] = graph.True
		if s.Values[i] != 0 {
			l.scalars[r] = l.NewPhi(ir.B64, false)
		}
	}
}
