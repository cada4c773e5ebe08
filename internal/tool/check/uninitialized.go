package check

import (
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/tool/finding"
	"github.com/wavetank/wavetank/internal/tool/probe"
	"github.com/wavetank/wavetank/internal/vm"
)

// Few values are poisoned. So a block that reads no poisoned register runs on the engine, and only its accesses
// are looked at, in this file. That is enough, since it ends before it uses what it loads. Any other block
// is interpreted, in propagate.go.

// An origin is the load that brought poison into a register.
type origin struct {
	site    *site
	address uint64
	laneID
}

// A waveShadow is the poison in a wave's own storage.
type waveShadow struct {
	everPoisoned bool // any register has been, which is rare
	poisoned     probe.Registers
	registers    [probe.NumRegisters]*shadow // valid for the poisoned ones
	scratch      *memoryShadow               // lane after lane; nil until poison is stored there
}

func (s *waveShadow) unpoisonAll() {
	s.everPoisoned = false
	s.poisoned = probe.Registers{}
	s.scratch = nil
}

// mustInterpret reports whether a block may move poison in ways that its accesses do not show.
func (w *waveState) mustInterpret(a *analysis) bool {
	return a.needsValues ||
		w.everPoisoned && (w.poisoned.Intersects(&a.reads) || a.indexes && w.poisoned != probe.Registers{})
}

// unpoisonWrites clears the registers that a block has overwritten on the engine.
func (w *waveState) unpoisonWrites(a *analysis, exec uint64) {
	if !w.everPoisoned || !w.poisoned.Intersects(&a.writes) {
		return
	}
	for r := range a.writes.All() {
		if a.underExec.Has(r) {
			w.setRegister(r, &clean, exec)
		} else {
			w.poisoned.Remove(r)
		}
	}
}

// setRegister copies the poison of some lanes to a register's shadow.
func (w *waveState) setRegister(r probe.Register, from *shadow, lanes uint64) {
	if !w.poisoned.Has(r) {
		if from.origin == nil {
			return
		}
		if w.registers[r] == nil {
			w.registers[r] = new(shadow)
		}
		*w.registers[r] = shadow{}
		w.everPoisoned = true
	}
	to := w.registers[r]
	for lane := range probe.Bits(lanes) {
		to.poison[lane] = from.poison[lane]
		if to.poison[lane].bits != 0 {
			to.origin = from.origin
		}
	}
	if to.lanes() == 0 {
		w.poisoned.Remove(r)
	} else {
		w.poisoned.Add(r)
	}
}

// A cleanRange is memory that was found to have no shadow in one dispatch, such as the kernel's arguments.
type cleanRange struct {
	in           *probeWatch
	start, bytes uint64
}

// shadowAt returns that of the memory at an address, if it has one.
func (w *waveState) shadowAt(s *site, address uint64, lane int) (m *memoryShadow, offset int) {
	switch s.Space {
	case ir.Local:
		return &w.group.shadow, int(uint32(address))
	case ir.Private:
		each := w.ScratchBytes / w.Source().Lanes()
		offset = int(uint32(address))
		if offset+s.Size > each {
			return nil, 0
		}
		return w.scratch, lane*each + offset
	}
	a := s.allocation
	if a == nil || a.gone || address-uint64(a.Addr) >= uint64(len(a.Bytes)) {
		if c := &s.clean; c.in == w.probeWatch && address-c.start < c.bytes {
			return nil, 0
		}
		mapping := w.Root.Find(vm.Addr(address))
		a = w.live[mapping]
		if a == nil {
			if mapping != nil {
				s.clean = cleanRange{w.probeWatch, uint64(mapping.Addr), uint64(len(mapping.Bytes))}
			}
			return nil, 0
		}
		s.allocation = a
	}
	return a.shadow, int(address - uint64(a.Addr))
}

// shadowAccess does to the shadows what an access has done to the data, in a block that has read no poisoned register.
func (w *waveState) shadowAccess(s *site) {
	loadsClean := s.Space != ir.Private || w.scratch == nil
	base := s.Base(w.Wave)
	for _, run := range w.runsToShadow(s, base) {
		switch m, offset := w.shadowAt(s, base+uint64(run.Offset), 0); {
		case m == nil || m.clean:
		case s.Kind == ir.Store:
			m.write(offset, int(run.Bytes))
		default:
			loadsClean = loadsClean && m.allWritten(offset, int(run.Bytes))
		}
	}
	if loadsClean {
		return
	}
	loaded := w.transfer(s, nil)
	for _, d := range s.destinations {
		from := loaded[d.dword]
		for lane, p := range from.poison {
			if p.bits != 0 && s.blended {
				from.poison[lane] = computed(ir.B32.Ones())
			} else if p.bits != 0 && !d.whole {
				from.poison[lane] = poison{ir.B32.Ones(), min(p.computed, 1) * ir.B32.Ones()}
			}
		}
		lanes := s.Lanes(w.Wave)
		if s.Uniform {
			lanes = ^uint64(0)
		}
		w.setRegister(d.register, &from, lanes)
	}
}

// runsToShadow leaves out an access that lies wholly in memory of which all is written.
func (w *waveState) runsToShadow(s *site, base uint64) []probe.Run {
	if s.Space == ir.Private {
		return nil
	}
	shape := s.Shape(w.Wave)
	if shape.Stable() {
		m, offset := w.shadowAt(s, base+uint64(shape.Start), 0)
		if m != nil && m.clean && shape.End-shape.Start <= int64(m.size-offset) {
			return nil
		}
	}
	return shape.Runs
}

// transfer moves the poison of an access lane by lane. It returns the shadow of each dword that is read.
func (w *waveState) transfer(s *site, data []*shadow) (loaded []shadow) {
	if s.Kind != ir.Store {
		loaded = make([]shadow, s.Dwords())
	}
	reported := false
	for lane := range probe.Bits(s.Lanes(w.Wave)) {
		address := s.Address(w.Wave, lane)
		stored, inPart, from := byteShadowOf(data, lane, s.Size)
		if stored.unwritten != 0 && s.Space == ir.Private && w.scratch == nil {
			w.scratch = &memoryShadow{size: w.ScratchBytes}
			w.scratch.write(0, w.ScratchBytes)
		}
		m, offset := w.shadowAt(s, address, lane)
		if m != nil && s.Kind != ir.Store {
			old := m.get(offset, s.Size)
			source := w.loadPoison(loaded, old, m, s, lane)
			// An atomic on a few bytes takes in their neighbours, so it counts only if none was written.
			if whole := byteMask(0, s.Size); s.Kind != ir.Swap && s.Kind != ir.Load && old.unwritten == whole {
				stored, from = byteShadow{whole, whole}, source
			}
		}
		if s.Kind != ir.Swap && s.Kind != ir.Store && s.Kind != ir.CompareSwap {
			stored.computed = stored.unwritten
		}
		if s.Space == ir.Global && (stored.computed != 0 || inPart) {
			if doubtful := stored.computed == 0; !reported {
				const use = "goes into a result that is stored to global memory"
				w.reportUse(s.Step, use, actionOf(s.Access), lane, from, doubtful)
				reported = !doubtful || w.config.Strict
			}
			if stored.computed != 0 {
				stored = byteShadow{}
			}
		}
		if m != nil && s.Kind != ir.Load {
			m.store(offset, s.Size, stored, from)
		}
	}
	if s.Uniform {
		broadcast(loaded)
	}
	return loaded
}

// broadcast gives every lane the poison of the first.
func broadcast(dwords []shadow) {
	for i := range dwords {
		for lane := range dwords[i].poison {
			dwords[i].poison[lane] = dwords[i].poison[0]
		}
	}
}

// byteShadowOf returns the poison of what one lane stores. A byte that is a copy in part, as with a bit-field,
// has none.
func byteShadowOf(data []*shadow, lane, size int) (bytes byteShadow, inPart bool, from *origin) {
	for b := range min(size, 4*len(data)) {
		whole := uint64(0xff) << (b % 4 * 8)
		p := data[b/4].poison[lane].masked(whole)
		switch {
		case p.bits == 0:
			continue
		case p.computed != 0:
			bytes.unwritten |= 1 << b
			bytes.computed |= 1 << b
		case p.bits == whole:
			bytes.unwritten |= 1 << b
		default:
			inPart = true
		}
		from = data[b/4].origin
	}
	return bytes, inPart, from
}

// loadPoison gives one lane's dwords the poison of the bytes that it has read, and returns where that came from.
func (w *waveState) loadPoison(loaded []shadow, bytes byteShadow, m *memoryShadow, s *site, lane int) (from *origin) {
	for b := range probe.Bits(bytes.unwritten) {
		dword := &loaded[b/4]
		if dword.origin == nil {
			dword.origin = m.origin
			if s.Space != ir.Private && bytes.computed == 0 {
				dword.origin = &origin{s, s.Address(w.Wave, lane) + uint64(b), w.id(lane)}
			}
		}
		whole := uint64(0xff) << (b % 4 * 8)
		isComputed := bytes.computed >> b & 1
		dword.poison[lane] = dword.poison[lane].with(poison{whole, isComputed * whole})
		from = dword.origin
	}
	return from
}

func (w *waveState) reportUse(st *probe.Step, use, action string, lane int, from *origin, doubtful bool) {
	key := findingKey{kind: finding.Uninitialized, doubtful: doubtful, pc: st.PC, other: from.site.PC}
	w.report(key, func(f *finding.Finding) {
		load := from.site
		if load.Uniform {
			from.lane = wave.NoLane
		}
		f.Message = "memory that was never written " + use + ": it lies at " + w.placeOf(f, load.Space, from.address)
		f.Sites = []finding.Site{w.siteOf(st.Code, st.PC, action, w.id(lane))}
		if load.Step != st {
			f.Sites = append(f.Sites, w.siteOf(load.Code, load.PC, "earlier "+actionOf(load.Access), from.laneID))
		}
	})
}
