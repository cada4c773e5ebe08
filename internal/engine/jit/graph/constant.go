package graph

import (
	"unique"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// MaxWaves is the most that a workgroup has.
const MaxWaves = 32

// PerWave gives each wave of a workgroup a constant.
type PerWave [MaxWaves]uint64

// TableID is the index of a table, which gives each lane a constant.
type TableID uint32

// constants holds those that do not fit a node. Tables and picks outlast a translation, since a matrix
// product asks for the same few again and again.
type constants struct {
	tables   []*ir.Table
	tableOf  map[ir.Table]TableID
	handles  map[unique.Handle[ir.Table]]TableID
	pickOf   map[Pick]uint64
	perWave  []PerWave
	waveOf   map[PerWave]uint64
	dataOf   map[string]uint64
	forLanes int
}

// maxRemembered bounds the tables and picks that outlast a translation.
const maxRemembered = 4096

func (g *Graph) resetConstants() {
	if g.forLanes != g.Lanes || len(g.tables)+len(g.handles)+len(g.Picks) > maxRemembered {
		g.Picks = nil
		g.constants = constants{
			forLanes: g.Lanes, tableOf: map[ir.Table]TableID{}, handles: map[unique.Handle[ir.Table]]TableID{},
			pickOf: map[Pick]uint64{}, waveOf: map[PerWave]uint64{}, dataOf: map[string]uint64{},
		}
		g.NewTable(&ir.Table{})
	}
	g.perWave = g.perWave[:0]
	clear(g.waveOf)
	clear(g.dataOf)
}

// Const returns a constant.
func (g *Graph) Const(t ir.Type, x uint64) Ref {
	return g.Intern(&Node{Op: ir.OpConst, Type: t, Imm: x & t.Ones()})
}

// Dword returns a constant of 32 bits.
func (g *Graph) Dword(x int) Ref { return g.Const(ir.B32, uint64(x)) }

// Qword returns a constant of 64 bits.
func (g *Graph) Qword(x int) Ref { return g.Const(ir.B64, uint64(x)) }

// Bool returns [True] or [False].
func Bool(x bool) Ref {
	if x {
		return True
	}
	return False
}

// Known returns the value of x if it is a constant.
func (g *Graph) Known(x Ref) (uint64, bool) { return g.Nodes[x].Imm, g.Nodes[x].Op == ir.OpConst }

// Is reports whether x is the constant c.
func (g *Graph) Is(x Ref, c uint64) bool { return g.Nodes[x].Op == ir.OpConst && g.Nodes[x].Imm == c }

// Pending returns a constant whose value [Graph.Resolve] will give.
func (g *Graph) Pending(t ir.Type) Ref { return g.push(&Node{Op: OpPending, Type: t}) }

// Resolve gives a pending constant its value.
func (g *Graph) Resolve(pending Ref, x int) {
	n := &g.Nodes[pending]
	n.Op, n.Imm = ir.OpConst, uint64(x)&n.Type.Ones()
}

// Zeros is the table in which every lane has 0.
const Zeros TableID = 0

// NewTable returns the number of a table. Entries beyond the graph's lanes are ignored.
func (g *Graph) NewTable(t *ir.Table) TableID {
	var own ir.Table
	copy(own[:g.Lanes], t[:])
	id, ok := g.tableOf[own]
	if !ok {
		id = TableID(len(g.tables))
		g.tables = append(g.tables, new(own))
		g.tableOf[own] = id
	}
	return id
}

// TableFor is like [Graph.NewTable] for one of the IR's.
func (g *Graph) TableFor(h unique.Handle[ir.Table]) TableID {
	id, ok := g.handles[h]
	if !ok {
		id = g.NewTable(new(h.Value()))
		g.handles[h] = id
	}
	return id
}

// Tabulate returns the table that has f(lane) in each lane.
func (g *Graph) Tabulate(f func(lane int) uint32) TableID {
	var t ir.Table
	for lane := range g.Lanes {
		t[lane] = f(lane)
	}
	return g.NewTable(&t)
}

// Entries returns the contents of a table, which never change or move.
func (g *Graph) Entries(id TableID) *ir.Table { return g.tables[id] }

// Table returns a table as a value.
func (g *Graph) Table(id TableID) Ref {
	t := g.tables[id]
	for _, x := range t[1:g.Lanes] {
		if x != t[0] {
			return g.Intern(&Node{Op: ir.OpTable, Type: ir.B32, Varying: true, Imm: uint64(id)})
		}
	}
	return g.Dword(int(t[0]))
}

// TableOf returns the entries of x, or nil if it is no table.
func (g *Graph) TableOf(x Ref) *ir.Table {
	if n := &g.Nodes[x]; n.Op == ir.OpTable {
		return g.tables[n.Imm]
	}
	return nil
}

// Affine returns base + table[lane].
func (g *Graph) Affine(base Ref, table TableID) Ref {
	if table == Zeros {
		return base
	}
	t := g.TypeOf(base)
	return g.Intern(&Node{Op: OpAffine, Type: t, Operand: t, Varying: true, Args: [4]Ref{base}, Imm: uint64(table)})
}

// ByWave returns the constant f(wave) in each wave.
func (g *Graph) ByWave(t ir.Type, f func(wave int) uint64) Ref {
	var values PerWave
	alike := true
	for wave := range max(g.Waves, 1) {
		values[wave] = f(wave) & t.Ones()
		alike = alike && values[wave] == values[0]
	}
	if alike {
		return g.Const(t, values[0])
	}
	id, ok := g.waveOf[values]
	if !ok {
		id = uint64(len(g.perWave))
		g.perWave = append(g.perWave, values)
		g.waveOf[values] = id
	}
	return g.Scalar(OpPerWave, t, id)
}

// Static reports whether x is known for each wave. A missing argument is.
func (g *Graph) Static(x Ref) bool {
	op := g.OpOf(x)
	return x == 0 || op == ir.OpConst || op == OpPerWave
}

// InWave returns the value that a static x has in a wave.
func (g *Graph) InWave(x Ref, wave int) uint64 {
	n := &g.Nodes[x]
	if n.Op == OpPerWave {
		return g.perWave[n.Imm][wave]
	}
	return n.Imm
}

// NewData returns the address of some constant bytes.
func (g *Graph) NewData(bytes []byte) Ref {
	id, ok := g.dataOf[string(bytes)]
	if !ok {
		id = uint64(len(g.Data))
		g.Data = append(g.Data, string(bytes))
		g.dataOf[g.Data[id]] = id
	}
	return g.Scalar(OpData, ir.B64, id)
}
