package check

import (
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/tool/finding"
	"github.com/wavetank/wavetank/internal/tool/probe"
	"github.com/wavetank/wavetank/internal/vm"
)

// Few values were never written. So a block that reads none runs on the engine, and only its accesses
// are looked at. That is enough, since it ends before it uses what it loads. Any other is interpreted.

// An origin is the load that brought a mark into a register.
type origin struct {
	site    *site
	address uint64
	actor
}

// taint is the marks in a wave's own storage.
type taint struct {
	exposed   bool // any register has had one, which is rare
	tainted   probe.Registers
	registers [probe.NumRegisters]*shadow // valid for those
	scratch   *marks                      // lane after lane; nil until one is stored there
}

func (w *tracked) mustWatch(p *plan) bool {
	return p.intricate || w.exposed && (w.tainted.Meets(&p.reads) || p.indexes && w.tainted != probe.Registers{})
}

// overwrite clears the marks that a block has replaced.
func (w *tracked) overwrite(p *plan, exec uint64) {
	if !w.exposed || !w.tainted.Meets(&p.writes) {
		return
	}
	for r := range p.writes.All() {
		if p.underExec.Has(r) {
			w.setRegister(r, &clean, exec)
		} else {
			w.tainted.Remove(r)
		}
	}
}

// setRegister gives some lanes their marks.
func (w *tracked) setRegister(r probe.Register, from *shadow, lanes uint64) {
	if !w.tainted.Has(r) {
		if from.origin == nil {
			return
		} else if w.registers[r] == nil {
			w.registers[r] = new(shadow)
		}
		w.exposed, *w.registers[r] = true, shadow{}
	}
	to := w.registers[r]
	for lane := range probe.Bits(lanes) {
		if to.marks[lane] = from.marks[lane]; to.marks[lane].bits != 0 {
			to.origin = from.origin
		}
	}
	if w.tainted.Add(r); to.lanes() == 0 {
		w.tainted.Remove(r)
	}
}

// unmarked is memory that was found to have no marks in one dispatch, such as the kernel's arguments.
type unmarked struct {
	in           *follower
	start, bytes uint64
}

// marksAt returns those of the memory at an address, if it has any.
func (w *tracked) marksAt(s *site, address uint64, lane int) (m *marks, offset int) {
	switch s.Space {
	case ir.Local:
		return &w.group.marks, int(uint32(address))
	case ir.Private:
		each := w.ScratchBytes / w.Source().Lanes()
		if offset = int(uint32(address)); offset+s.Size > each {
			return nil, 0
		}
		return w.scratch, lane*each + offset
	}
	a := s.allocation
	if a == nil || a.gone || address-uint64(a.Addr) >= uint64(len(a.Bytes)) {
		if u := &s.unmarked; u.in == w.follower && address-u.start < u.bytes {
			return nil, 0
		}
		mapping := w.Root.Find(vm.Addr(address))
		if a = w.live[mapping]; a == nil {
			if mapping != nil {
				s.unmarked = unmarked{w.follower, uint64(mapping.Addr), uint64(len(mapping.Bytes))}
			}
			return nil, 0
		}
		s.allocation = a
	}
	return a.marks, int(address - uint64(a.Addr))
}

// markAccess follows an access of a block that has read no marks from registers.
func (w *tracked) markAccess(s *site) {
	plain, base := s.Space != ir.Private || w.scratch == nil, s.Base(w.Wave)
	for _, run := range w.runsToMark(s, base) {
		switch m, offset := w.marksAt(s, base+uint64(run.Offset), 0); {
		case m == nil || m.whole:
		case s.Kind == ir.Store:
			m.write(offset, int(run.Bytes))
		default:
			plain = plain && m.allWritten(offset, int(run.Bytes))
		}
	}
	if plain {
		return
	}
	loaded := w.transfer(s, nil)
	for _, l := range s.landings {
		from, lanes := loaded[l.dword], s.Lanes(w.Wave)
		for lane, m := range from.marks {
			if m.bits != 0 && !l.whole {
				from.marks[lane] = mark{ir.B32.Ones(), min(m.computed, 1) * ir.B32.Ones()}
			}
		}
		if s.Uniform {
			lanes = ^uint64(0)
		}
		w.setRegister(l.register, &from, lanes)
	}
}

// runsToMark leaves out an access that lies wholly in memory of which all is written.
func (w *tracked) runsToMark(s *site, base uint64) []probe.Run {
	if s.Space == ir.Private {
		return nil
	}
	shape := s.Shape(w.Wave)
	if shape.Stable() {
		if m, offset := w.marksAt(s, base+uint64(shape.Start), 0); m != nil && m.whole && shape.End-shape.Start <= int64(m.size-offset) {
			return nil
		}
	}
	return shape.Runs
}

// transfer moves the marks of an access lane by lane. It returns those of each dword that is read.
func (w *tracked) transfer(s *site, data []*shadow) (loaded []shadow) {
	if s.Kind != ir.Store {
		loaded = make([]shadow, s.Dwords())
	}
	reported := false
	for lane := range probe.Bits(s.Lanes(w.Wave)) {
		address := s.Address(w.Wave, lane)
		stored, inPart, from := patchOf(data, lane, s.Size)
		if stored.unwritten != 0 && s.Space == ir.Private && w.scratch == nil {
			w.scratch = &marks{size: w.ScratchBytes}
			w.scratch.write(0, w.ScratchBytes)
		}
		m, offset := w.marksAt(s, address, lane)
		if m != nil && s.Kind != ir.Store {
			old := m.get(offset, s.Size)
			source := w.deliver(loaded, old, m, s, lane)
			// An atomic on a few bytes takes in their neighbours, so it counts only if none was written.
			if whole := span(0, s.Size); s.Kind != ir.Swap && s.Kind != ir.Load && old.unwritten == whole {
				stored, from = patch{whole, whole}, source
			}
		}
		if s.Kind != ir.Swap && s.Kind != ir.Store && s.Kind != ir.CompareSwap {
			stored.computed = stored.unwritten
		}
		if s.Space == ir.Global && (stored.computed != 0 || inPart) {
			if doubtful := stored.computed == 0; !reported {
				w.reportUse(s.Step, "goes into a result that is stored to global memory", actionOf(s.Access), lane, from, doubtful)
				reported = !doubtful || w.config.Strict
			}
			if stored.computed != 0 {
				stored = patch{}
			}
		}
		if m != nil && s.Kind != ir.Load {
			if m.set(offset, s.Size, stored); stored.unwritten != 0 {
				m.origin = from
			}
		}
	}
	if s.Uniform {
		broadcast(loaded)
	}
	return loaded
}

// broadcast gives every lane the marks of the first.
func broadcast(dwords []shadow) {
	for i := range dwords {
		for lane := range dwords[i].marks {
			dwords[i].marks[lane] = dwords[i].marks[0]
		}
	}
}

// patchOf returns the marks of what one lane stores. A byte that is a copy in part, as with a bit-field, has none.
func patchOf(data []*shadow, lane, size int) (p patch, inPart bool, from *origin) {
	for b := range min(size, 4*len(data)) {
		const whole = 0xff
		m := data[b/4].marks[lane].masked(whole << (b % 4 * 8))
		switch {
		case m.bits == 0:
			continue
		case m.computed != 0:
			p.unwritten, p.computed = p.unwritten|1<<b, p.computed|1<<b
		case m.bits == whole<<(b%4*8):
			p.unwritten |= 1 << b
		default:
			inPart = true
		}
		from = data[b/4].origin
	}
	return p, inPart, from
}

// deliver gives one lane's dwords the marks of a patch, and returns where those came from.
func (w *tracked) deliver(loaded []shadow, p patch, m *marks, s *site, lane int) (from *origin) {
	for b := range probe.Bits(p.unwritten) {
		dword := &loaded[b/4]
		if dword.origin == nil {
			if dword.origin = m.origin; s.Space != ir.Private && p.computed == 0 {
				dword.origin = &origin{s, s.Address(w.Wave, lane) + uint64(b), w.actor(lane)}
			}
		}
		dword.marks[lane] = dword.marks[lane].with(mark{0xff << (b % 4 * 8), p.computed >> b & 1 * 0xff << (b % 4 * 8)})
		from = dword.origin
	}
	return from
}

func (w *tracked) reportUse(st *probe.Step, use, action string, lane int, from *origin, doubtful bool) {
	w.report(occasion{kind: finding.Uninitialized, doubtful: doubtful, pc: st.PC, other: from.site.PC}, func(f *finding.Finding) {
		load := from.site
		if load.Uniform {
			from.lane = wave.NoLane
		}
		f.Message = "memory that was never written " + use + ": it lies at " + w.placeOf(f, load.Space, from.address)
		f.Sites = []finding.Site{w.siteOf(st.Code, st.PC, action, w.actor(lane))}
		if load.Step != st {
			f.Sites = append(f.Sites, w.siteOf(load.Code, load.PC, "earlier "+actionOf(load.Access), from.actor))
		}
	})
}
