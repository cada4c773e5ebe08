package ir

import (
	"slices"
	"sync"
)

// A Matrix is one of the operands of a product, D = A×B + C.
type Matrix uint8

// The operands. The first two are the factors.
const (
	A Matrix = iota
	B
	C
)

// A Product is the part of a matrix instruction that crosses lanes. Each lane holds some dwords of each matrix,
// which are called its items. An item of D is a function of that item of C, and of terms that other lanes hold.
//
// Equal products are one value, which never changes.
type Product struct {
	Routes
	Sum   Function // parameter 0 is an element of C, and the terms follow
	Terms []Term
}

// Routes name the lane in which a row of A, or a column of B, starts. They are indexed by the factor,
// by the element of D that needs it, and by the lane that holds that element.
type Routes [C][][MaxLanes]uint8

// A Term is an item of a factor, as the lane holds it that lies some way after the start of the row or column.
type Term struct {
	Factor     Matrix
	Item, Lane int
}

// Elements returns how many elements of C, and of D, a lane holds.
func (p *Product) Elements() int { return len(p.Routes[A]) }

// Dwords returns how many items one of those takes.
func (p *Product) Dwords() int { return int(p.Sum.Nodes[p.Sum.Result].Type.Bits()) / 32 }

// LaneOf returns where a lane finds a term of its element n.
func (p *Product) LaneOf(t Term, n, lane int) int { return int(p.Routes[t.Factor][n][lane]) + t.Lane }

// HasPlainFactors reports whether each lane holds just one element of each, which then needs no decoding.
func (p *Product) HasPlainFactors() bool {
	return !slices.ContainsFunc(p.Terms, func(t Term) bool { return t.Item >= p.Dwords() })
}

// LanesRead returns how many of a wave's first lanes hold all that it reads of a matrix.
func (p *Product) LanesRead(m Matrix, lanes int) int {
	if m == C {
		return lanes
	}
	var start, distance int
	for n := range p.Routes[m] {
		start = max(start, int(slices.Max(p.Routes[m][n][:lanes])))
	}
	for _, t := range p.Terms {
		if t.Factor == m {
			distance = max(distance, t.Lane)
		}
	}
	return start + distance + 1
}

// TermOf returns x as a [Term], which only the sum of [Accumulate] may use.
func TermOf[T Typed](factor Matrix, x T, lane int) T {
	dwords := Dwords(x)
	for i, d := range dwords {
		where := uint64(lane)<<8 | uint64(factor)
		dwords[i] = U32{d.b.add(Node{Op: OpParam, Type: B32, Varying: true, Args: [3]Ref{d.ref}, Imm: where})}
	}
	return FromDwords[T](dwords...)
}

// Accumulate records a product, and returns the dwords of D. The sum must compute an element of D from one of C,
// from terms and from constants, lane by lane. An instruction has at most one product.
func Accumulate[T Typed](routes Routes, c []T, sum func(c T) T) []U32 {
	b := c[0].value().b
	must(b.in.Product == nil, "an instruction has one product")
	for _, x := range c {
		for _, d := range Dwords(x) {
			b.in.Items[C] = append(b.in.Items[C], d.ref)
		}
	}
	addend := b.add(Node{Op: OpParam, Type: c[0].value().Type(), Varying: true})
	p := &Product{Routes: routes}
	b.extract(p, sum(T{addend}).value().ref)
	b.in.Product = products.intern(p)

	product := b.add(Node{Op: OpProduct, Varying: true})
	d := make([]U32, len(b.in.Items[C]))
	for i := range d {
		d[i] = U32{b.emit(OpItem, B32, uint64(i), product)}
	}
	return d
}

// extract copies the nodes of a sum to a product, and gives the instruction the items that its terms name.
func (b *Builder) extract(p *Product, result Ref) {
	moved := make([]Ref, result+1) // at first, it only marks the nodes that are needed
	moved[result] = 1
	for i, n := range slices.Backward(b.in.Nodes[:result+1]) {
		if moved[i] != 0 && n.Op != OpParam {
			moved[n.Args[0]], moved[n.Args[1]], moved[n.Args[2]] = 1, 1, 1
		}
	}
	moved[0] = 0

	nodes := []Node{{}}
	for i, n := range b.in.Nodes[:result+1] {
		if moved[i] == 0 {
			continue
		}
		must(n.Op.InFunction(), "a sum reads its own lane other than through a term")
		if item := n.Args[0]; n.Op == OpParam && item != 0 {
			factor := Matrix(n.Imm)
			p.Terms = append(p.Terms, Term{factor, b.itemOf(factor, item), int(n.Imm >> 8)})
			n.Args[0], n.Imm = 0, uint64(len(p.Terms))
		}
		n.Args = [3]Ref{moved[n.Args[0]], moved[n.Args[1]], moved[n.Args[2]]}
		moved[i], nodes = Ref(len(nodes)), append(nodes, n)
	}
	p.Sum = Function{Nodes: nodes, Result: moved[result]}
}

func (b *Builder) itemOf(factor Matrix, x Ref) int {
	items := &b.in.Items[factor]
	if !slices.Contains(*items, x) {
		*items = append(*items, x)
	}
	return slices.Index(*items, x)
}

// products has all that have been recorded. An instruction's opcode and modifiers decide its product, so they are few.
var products productSet

type productSet struct {
	mu  sync.Mutex
	all []*Product
}

func (s *productSet) intern(p *Product) *Product {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, q := range s.all {
		if slices.Equal(p.Sum.Nodes, q.Sum.Nodes) && slices.Equal(p.Terms, q.Terms) &&
			slices.Equal(p.Routes[A], q.Routes[A]) && slices.Equal(p.Routes[B], q.Routes[B]) {
			return q
		}
	}
	s.all = append(s.all, p)
	return p
}
