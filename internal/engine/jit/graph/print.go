package graph

import (
	"fmt"
	"strings"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
)

// String returns the graph's text form. Nodes are numbered in the order in which they appear, so that an
// unrelated change leaves the text alone. A floating node appears before its first use, with ~ in place of =.
// A varying type ends in x.
func (g *Graph) String() string {
	p := printer{Graph: g, numbers: make([]int, len(g.Nodes))}
	for _, a := range g.Assumptions {
		p.line("assume %s", p.name(a))
	}
	for id := Entry; int(id) < len(g.Blocks); id++ {
		p.block(id)
	}
	for i := range g.Exits {
		p.exit(&g.Exits[i])
	}
	return p.text.String()
}

type printer struct {
	*Graph
	text    strings.Builder
	numbers []int // by node; 0 until it has appeared
	count   int
}

func (p *printer) line(format string, args ...any) { fmt.Fprintf(&p.text, format+"\n", args...) }

func (p *printer) number(r Ref) {
	p.count++
	p.numbers[r] = p.count
}

// name returns how a use of r is written, and first prints r if it has not appeared.
func (p *printer) name(r Ref) string {
	switch n := &p.Nodes[r]; {
	case r == 0:
		return "_"
	case n.Op == OpBase:
		return [...]string{Frame: "frame", VectorFile: "vectors", Wave: "wave"}[n.Imm]
	case n.Op == ir.OpConst && n.Type == ir.B1:
		return fmt.Sprint(n.Imm != 0)
	case n.Op == ir.OpConst:
		return constantText(n.Type, n.Imm)
	case p.numbers[r] == 0:
		p.node(r)
	}
	return fmt.Sprint("%", p.numbers[r])
}

func constantText(t ir.Type, x uint64) string {
	const readable = 1 << 16
	shift := 64 - t.Bits()
	if signed := int64(x<<shift) >> shift; -readable <= signed && signed <= readable {
		return fmt.Sprint(signed)
	}
	return fmt.Sprintf("%#x", x)
}

func (p *printer) names(refs []Ref) string {
	names := make([]string, len(refs))
	for i, r := range refs {
		names[i] = p.name(r)
	}
	return strings.Join(names, ", ")
}

func (p *printer) typeName(r Ref) string {
	if p.Varies(r) {
		return p.TypeOf(r).String() + "x"
	}
	return p.TypeOf(r).String()
}

var endingNames = [...]string{
	Unfinished: "unfinished", Jump: "jump", Branch: "branch", Leave: "leave", Barrier: "barrier", EndWave: "end",
	Switch: "switch", Resume: "resume", Restart: "restart", GoTo: "goto", Return: "return",
}

func (p *printer) block(id BlockID) {
	b := &p.Blocks[id]
	var phis []string
	for _, r := range b.Phis {
		p.number(r)
		phis = append(phis, p.name(r)+" "+p.typeName(r))
	}
	p.line("b%d%s:", id, parenthesized(strings.Join(phis, ", ")))
	if s := b.Shortcut; s != nil {
		condition, values := p.name(s.Condition), p.names(s.Values)
		p.line("\tif %s, the next %d guards give %s", condition, len(s.Guards), values)
		p.names(s.Guards)
	}
	for _, r := range b.Nodes {
		p.name(r)
	}

	words := []string{endingNames[b.End.Ending]}
	if b.End.Arg != 0 {
		words = append(words, p.name(b.End.Arg))
	}
	if b.End.Exit != 0 {
		words = append(words, p.exitName(b.End.Exit))
	}
	for _, e := range b.End.Successors() {
		words = append(words, fmt.Sprintf("b%d%s", e.To, parenthesized(p.names(e.Args))))
	}
	p.line("\t%s", strings.Join(words, " "))
}

func parenthesized(list string) string {
	if list == "" {
		return ""
	}
	return "(" + list + ")"
}

func (p *printer) exitName(w frame.Word) string { return fmt.Sprint("x", w-p.FirstWord) }

func (p *printer) node(r Ref) {
	n := &p.Nodes[r]
	args := n.Args[:]
	for len(args) > 0 && args[len(args)-1] == 0 {
		args = args[:len(args)-1]
	}
	text := strings.Join(strings.Fields(nameOf(n.Op)+" "+p.names(args)+" "+p.detail(n)), " ")
	p.number(r)
	switch {
	case n.Op == ir.OpAccess:
		p.line("\t%%%d = %s", p.count, text)
	case n.Type == ir.Void:
		p.line("\t%s", text)
	case n.Block == 0:
		p.line("\t%%%d %s ~ %s", p.count, p.typeName(r), text)
	default:
		p.line("\t%%%d %s = %s", p.count, p.typeName(r), text)
	}
}

// detail spells out the Imm of a node.
func (p *printer) detail(n *Node) string {
	switch traits := ops[n.Op].traits; {
	case traits&addresses != 0:
		return memoryText(n.Memory())
	case traits&exits != 0:
		return "else " + p.exitName(frame.Word(n.Imm))
	case traits&compares != 0 && n.Imm != 0:
		return "negated"
	}
	switch n.Op {
	case ir.OpScalar, OpSetScalar, OpLaunch:
		return fmt.Sprint("s", n.Imm)
	case ir.OpVector, OpSetVector:
		return fmt.Sprint("v", n.Imm)
	case ir.OpTable, OpAffine, OpBelow:
		return listText(p.tables[n.Imm][:p.Lanes])
	case OpPerWave:
		return listText(p.perWave[n.Imm][:p.Waves])
	case OpPick:
		return fmt.Sprint(p.Picks[n.Imm][:p.Lanes])
	case OpData:
		return fmt.Sprintf("of %d bytes", len(p.Data[n.Imm]))
	case OpStream:
		return fmt.Sprint(p.Streams[n.Imm].Lines)
	case OpLocate:
		s := &p.Sites[n.Imm]
		return fmt.Sprintf("bytes %d to %d else %s", s.From, s.To, p.exitName(s.Exit))
	case ir.OpAccess:
		a := &p.Accesses[n.Imm]
		return fmt.Sprint(a.Kind, " ", memoryText(a.Memory), " ", p.names(a.Data))
	case OpOperand:
		return fmt.Sprint("#", n.Position().Item)
	case ir.OpResult, ir.OpItem, OpGroupID, OpSiteHolds, OpSiteHost:
		return fmt.Sprint("#", n.Imm)
	}
	if n.Imm != 0 {
		return fmt.Sprint("#", n.Imm)
	}
	return ""
}

func memoryText(m Memory) string {
	text := fmt.Sprintf("[%v%+d", m.Class, m.Offset)
	if m.Shift != 0 {
		text += fmt.Sprint(" *", 1<<m.Shift)
	}
	if m.Size != 0 {
		text += fmt.Sprint(" :", m.Size)
	}
	if m.Part != 0 {
		text += fmt.Sprint(" #", m.Part)
	}
	return text + "]"
}

// listText shortens each run that rises evenly, as in [0 4 .. 252].
func listText[T uint32 | uint64](list []T) string {
	var words []string
	word := func(i int) string { return constantText(ir.B64, uint64(list[i])) }
	for i := 0; i < len(list); {
		end := i + 1
		for end < len(list) && list[end]-list[end-1] == list[i+1]-list[i] {
			end++
		}
		if end-i > 4 {
			words = append(words, word(i), word(i+1), "..", word(end-1))
			i = end
		} else {
			words = append(words, word(i))
			i++
		}
	}
	return "[" + strings.Join(words, " ") + "]"
}

func (p *printer) exit(e *Exit) {
	var registers []string
	if e.State != nil {
		for _, b := range e.State.Scalars {
			registers = append(registers, fmt.Sprintf("s%d=%s", b.Reg, p.name(b.Value)))
		}
		for _, b := range e.State.Vectors {
			registers = append(registers, fmt.Sprintf("v%d=%s", b.Reg, p.name(b.Value)))
		}
	}
	words := append([]string{p.exitName(e.Word) + ":", e.Reason.String(), "at", e.To.String()}, registers...)
	p.line("%s", strings.Join(words, " "))
}
