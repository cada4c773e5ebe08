package build

import (
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

// Lanes that lie far apart cost an instruction each, whether they load one dword or four. So a load that goes on where
// an earlier one has ended becomes part of that. Compilers cannot do so themselves unless they know the alignment.

// widestLoad is the most bytes of a lane that the host loads at once.
const widestLoad = 16

// A growingLoad has the results that it would have at its widest.
type growingLoad struct {
	access  ref
	results []ref
}

// mayGrow reports whether later loads can be combined with one.
func (b *Builder) mayGrow(r *request, offsets, mask ref) bool {
	table := b.TableOf(offsets)
	if table == nil || r.Kind != ir.Load || r.Space != ir.Local || mask != graph.True {
		return false
	}
	return r.Size%4 == 0 && r.Size < widestLoad && max(table[0], table[1])-min(table[0], table[1]) >= widestLoad
}

// combine returns the results of such a load as those of an earlier one, or nil.
func (b *Builder) combine(r *request, l location) (results []ref) {
	for _, load := range b.growing {
		n := &b.Nodes[load.access]
		a := &b.Accesses[n.Imm]
		follows := int(a.Offset)+int(a.Size) == r.displacement && int(a.Size)+r.Size <= widestLoad
		if follows && n.Args[0] == l.base && n.Args[1] == l.offsets {
			results = load.results[a.Dwords():][:r.Dwords()]
			a.Size += uint8(r.Size)
			return results
		}
	}
	return nil
}
