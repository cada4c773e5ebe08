package build

import (
	"encoding/binary"
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

func (b *Builder) allWaves() waveSet { return waveSet(1<<b.Waves - 1) }

// launch adds the entry of a region, which gives a wave what [wave.Wave.Begin] does.
func (b *Builder) launch() {
	l := b.region.Launch
	b.NewBlock()
	b.transaction = transaction{block: &trace.Block{Key: launchKey}, facts: b.facts, shapes: b.shapes}
	b.waves = b.allWaves()
	for r := range ir.Reg(wave.NumScalars) {
		b.scalars[r] = b.initialScalar(r)
	}

	id := func(dimension int) ref { return b.Scalar(graph.OpGroupID, ir.B32, uint64(dimension)) }
	ids := [...]ref{id(0), id(1), id(2)}
	if l.IDShift != 0 {
		ids[2] = b.Or(b.Shl(ids[2], l.IDShift), ids[1])
	}
	for i, r := range l.IDRegs {
		b.scalars[r] = ids[i]
	}
	b.scalars[wave.ComputeUnit] = b.And(id(graph.GroupIndex), b.Dword(int(l.CUMask)))

	b.setItemIDs()
	b.splitByExec(func(full bool) { b.goTo(trace.Key{PC: l.PC, Mode: l.Mode, Full: full}) })
}

func (b *Builder) initialScalar(r ir.Reg) ref {
	if r >= wave.FirstScalarProbe {
		return b.Dword(0)
	}
	starts := b.region.Launch.Starts
	byWave := b.ByWave(ir.B32, func(w int) uint64 { return uint64(starts[w].Scalar(r)) })
	fixed := []ir.Reg{wave.Exec, wave.Exec + 1, wave.Mode, wave.Index, wave.Arrivals, wave.Signals}
	if b.OpOf(byWave) == graph.OpPerWave || slices.Contains(fixed, r) {
		return byWave
	}
	pair := b.Scalar(graph.OpLaunch, ir.B64, uint64(r&^1))
	if r%2 == 0 {
		return b.Low(pair)
	}
	return b.High(pair)
}

// setItemIDs makes v0 affine. If the waves cut the workgroup's rows in different ways, it loads v0 instead.
func (b *Builder) setItemIDs() {
	starts := b.region.Launch.Starts
	ids := b.tabulateByWave(ir.B32, func(wave, lane int) uint64 { return uint64(starts[wave].IDs[lane]) })
	if ids.base != 0 {
		b.vectors[0] = b.Affine(ids.base, ids.table)
		return
	}
	var data []byte
	for i := range starts {
		data, _ = binary.Append(data, binary.LittleEndian, starts[i].IDs[:b.Lanes]) // which cannot fail for dwords
	}
	own := b.Add(b.NewData(data), b.ByWave(ir.B64, func(wave int) uint64 { return uint64(4 * b.Lanes * wave) }))
	b.Accesses = append(b.Accesses, graph.Access{Memory: graph.Memory{Class: graph.Constant, Size: 4}})
	args := [4]ref{own, b.Table(b.laneSteps(4)), graph.True}
	load := b.Pin(graph.Node{Op: ir.OpAccess, Varying: true, Imm: uint64(len(b.Accesses) - 1), Args: args})
	b.storeVector(0, b.Pin(graph.Node{Op: ir.OpResult, Type: ir.B32, Varying: true, Args: [4]ref{load}}), graph.True)
}

// argument returns what a load reads as invariants, if it is from the kernel's arguments or the dispatch's packet.
func (b *Builder) argument(a *ir.Access) (dwords []ref) {
	if b.region == nil || a.Space != ir.Global || a.Kind != ir.Load || a.Synchronizes() {
		return nil
	}
	pointer, offset := b.values[a.Addr], uint64(0)
	if c, ok := b.Known(b.Arg(pointer, 1)); ok && b.OpOf(pointer) == ir.OpAdd {
		pointer, offset = b.Arg(pointer, 0), c
	}
	segment := b.region.segmentAt(&b.Nodes[pointer])
	if offset >= uint64(len(segment)) || offset+uint64(a.Size) > uint64(len(segment)) {
		return nil
	}
	// A load of no bytes says whether those before it exist.
	load := func(t ir.Type, offset, size int) ref {
		memory := graph.Memory{Offset: int32(offset), Class: graph.Constant, Size: uint8(size)}
		return b.Scalar(graph.OpArgument, t, memory.Imm(), pointer)
	}
	b.region.assume(load(ir.B1, int(offset)+a.Size, 0))
	for done := 0; done < a.Size; done = 4 * len(dwords) {
		if at := int(offset) + done; a.Size-done >= 8 && at%8 == 0 {
			pair := load(ir.B64, at, 8)
			dwords = append(dwords, b.Low(pair), b.High(pair))
		} else {
			dwords = append(dwords, load(ir.B32, at, min(a.Size, 4)))
		}
	}
	return dwords
}
