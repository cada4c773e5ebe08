package profile

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/tool/probe"
)

const (
	lineBytes    = 64
	scalarPrefix = "s_"
)

// A site counts one access.
type site struct {
	*probe.Site
	total Tally

	// last is what it counted the last time, which holds again if its lanes lie alike within lines and banks.
	last  Tally
	shape *probe.Shape
	phase uint64
}

func (s *site) count(gpu *target.GPU, w *wave.Wave) {
	lanes := s.Lanes(w)
	bytes := uint64(bits.OnesCount64(lanes) * s.Size)
	switch {
	case lanes == 0:
		return
	case s.Space == ir.Private:
		s.total[ScratchBytes] += bytes
		return
	case strings.HasPrefix(s.Label.Name, scalarPrefix):
		s.total[ScalarBytes] += bytes
		return
	}
	if shape, phase := s.Shape(w), s.Base(w)%lineBytes; shape != s.shape || phase != s.phase {
		s.shape = nil
		if shape.Stable() {
			s.shape = shape
		}
		s.phase = phase
		if s.Space == ir.Local {
			s.last = Tally{LDSBytes: bytes, BankConflicts: s.bankConflicts(gpu, w)}
		} else {
			s.last = s.traffic(shape.Runs, bytes)
		}
	}
	s.total.Add(&s.last)
}

// traffic compares the lines that a global access touches with the fewest that would hold its bytes.
func (s *site) traffic(runs []probe.Run, bytes uint64) (t Tally) {
	touched := map[int64]uint64{} // a bit for each byte of a line
	for _, run := range runs {
		start := int64(s.phase) + run.Offset
		end := start + int64(run.Bytes)
		for at := start; at < end; at = at | (lineBytes - 1) + 1 {
			touched[at&^(lineBytes-1)] |= (1<<min(end-at, lineBytes) - 1) << (at & (lineBytes - 1))
		}
	}
	distinct := 0
	for _, mask := range touched {
		distinct += bits.OnesCount64(mask)
	}
	fewest := (distinct + lineBytes - 1) / lineBytes
	t[Lines] = uint64(len(touched))
	t[ExcessLines] = uint64(len(touched) - fewest)
	if s.Kind != ir.Store {
		t[BytesRead] = bytes
	}
	if s.Kind != ir.Load {
		t[BytesWritten] = bytes
	}
	return t
}

// bankConflicts counts the cycles beyond one for each group of lanes that the banks could serve at once.
// A bank serves one dword in a cycle, to any number of lanes unless they update it.
func (s *site) bankConflicts(gpu *target.GPU, w *wave.Wave) (cycles uint64) {
	together := gpu.LDSBanks >> bits.Len(uint(s.Dwords()-1))
	var dwords []uint64
	for first := 0; first < gpu.Lanes; first += together {
		dwords = dwords[:0]
		for lane := range probe.Bits(s.Lanes(w) & ((1<<together - 1) << first)) {
			address := s.Address(w, lane)
			for dword := address / 4; 4*dword < address+uint64(s.Size); dword++ {
				dwords = append(dwords, dword)
			}
		}
		slices.Sort(dwords)
		if !s.Kind.Atomic() {
			dwords = slices.Compact(dwords)
		}
		var load [ir.MaxLanes]uint64
		for _, dword := range dwords {
			load[dword%uint64(gpu.LDSBanks)]++
		}
		cycles += max(slices.Max(load[:]), 1) - 1
	}
	return cycles
}
