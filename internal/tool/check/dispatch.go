package check

import (
	"fmt"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/format/lines"
	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/tool/finding"
	"github.com/wavetank/wavetank/internal/vm"
)

// A dispatch is what all checks know of one, and how they report on it.
type dispatch struct {
	*Checker
	gpu.Launch
	kernel   string                          // demangled
	wanted   bool                            // the kernel matches Config.Kernels
	counted  bool                            // it has had a finding
	wild     int                             // accesses to nothing in the present time slice
	reported map[findingKey]*finding.Finding // spares describing one again; nil for one that is left out
}

// A findingKey tells the findings of a dispatch apart by their instructions, which is cheaper than by their lines.
type findingKey struct {
	kind      finding.Kind
	doubtful  bool
	pc, other uint64
}

// report counts a finding, and has it described if it is new. The caller holds mu.
func (d *dispatch) report(key findingKey, describe func(*finding.Finding)) {
	if !d.wanted || key.doubtful && !d.config.Strict {
		return
	}
	f, seen := d.reported[key]
	if !seen {
		f = &finding.Finding{Kind: key.kind, Doubtful: key.doubtful, Kernel: d.kernel}
		describe(f)
		if d.config.Kinds.Has(f.Kind) {
			f = d.addFinding(f)
		} else {
			f = nil
		}
		if d.reported == nil {
			d.reported = map[findingKey]*finding.Finding{}
		}
		d.reported[key] = f
	}
	if f != nil {
		f.Count++
		d.counted = true
	}
}

// End passes on the counts, but not after each of very many dispatches.
func (d *dispatch) End() {
	const eagerly = 256
	if d.counted {
		d.mu.Lock()
		defer d.unlockAndNotify()
		d.faulty++
		d.changed = d.changed || d.faulty < eagerly || d.faulty%eagerly == 0
	}
}

// A laneID names one lane of a dispatch, or a whole wave if the lane is wave.NoLane.
type laneID struct {
	group      uint64
	wave, lane int
}

// siteOf describes an instruction for a finding.
func (d *dispatch) siteOf(code *gpu.Code, pc uint64, action string, who laneID) finding.Site {
	offset := pc - uint64(code.Base)
	return finding.Site{
		Action:      action,
		Instruction: code.Disassemble(d.GPU, pc),
		Symbol:      code.Symbol(pc),
		Frames:      append([]lines.Frame{}, code.Lines.At(offset)...),
		Workgroup:   d.GroupID(who.group),
		Wave:        who.wave,
		Lane:        who.lane,
	}
}

func actionOf(a *ir.Access) string {
	verb := "atomic update"
	switch a.Kind {
	case ir.Load:
		verb = "read"
	case ir.Store:
		verb = "write"
	}
	return fmt.Sprintf("%d-byte %s", a.Size, verb)
}

// placeOf names an address, and gives a finding its allocation if it has one.
func (d *dispatch) placeOf(f *finding.Finding, space ir.Space, address uint64) string {
	switch space {
	case ir.Local:
		return fmt.Sprintf("offset %d of the workgroup's %d bytes of LDS", int32(address), d.LDSBytes)
	case ir.Private:
		return fmt.Sprintf("offset %d of the lane's scratch", int32(address))
	}
	near := d.Root.Nearest(vm.Addr(address))
	f.Allocation = d.describe(near)
	return fmt.Sprintf("%v, which is %v", near.Addr, near)
}
