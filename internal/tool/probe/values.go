package probe

import "github.com/wavetank/wavetank/internal/engine/ir"

// A valueID is the same for two values of a block only if they are sure to be equal.
type valueID int

// A numbering gives those out, instruction by instruction: this is local value numbering.
type numbering struct {
	known    map[expression]valueID
	last     valueID
	versions map[Register]int // how often each has been written
}

type expression struct {
	ir.Node // without its arguments
	args    [3]valueID
	version int
}

func newNumbering() numbering {
	return numbering{known: map[expression]valueID{}, versions: map[Register]int{}}
}

// next numbers the nodes of the block's next instruction.
func (n *numbering) next(step *Step) []valueID {
	ids := make([]valueID, len(step.Nodes))
	for i, node := range step.Nodes {
		e := expression{Node: node, args: [3]valueID{ids[node.Args[0]], ids[node.Args[1]], ids[node.Args[2]]}}
		e.Args = [3]ir.Ref{}
		pure := node.Op == ir.OpConst || node.Op == ir.OpAddress || node.Op == ir.OpLanes || node.Op.Lanewise()
		if r, named := registerRead(node); named {
			pure = true
			e.version = n.versions[r]
		}
		ids[i] = n.known[e]
		if i > 0 && ids[i] == 0 {
			n.last++
			ids[i] = n.last
			if pure {
				n.known[e] = n.last
			}
		}
	}
	for r := range step.Writes.All() {
		n.versions[r]++
	}
	if step.Indexes() { // any register may have changed
		clear(n.known)
	}
	return ids
}

// withoutConstant splits a value into another and what is added to that.
func withoutConstant(nodes []ir.Node, r ir.Ref) (rest ir.Ref, constant uint64) {
	for nodes[r].Op == ir.OpAdd && nodes[nodes[r].Args[1]].Op == ir.OpConst {
		r, constant = nodes[r].Args[0], constant+nodes[nodes[r].Args[1]].Imm
	}
	return r, constant
}
