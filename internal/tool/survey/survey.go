// Package survey finds the instructions in some GPU code that Wavetank would refuse or approximate, without running
// any. It asks package lift about each, and so judges as a run would.
package survey

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/disasm"
	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/lift"
)

// A Survey gathers what the code for one GPU uses, whether or not a run would reach it.
type Survey struct {
	Kernels, Instructions int

	mfma     lift.MFMA
	verdicts map[encoding]*Finding // nil for an instruction that is exact
	findings map[Concern]*Finding
}

// A Concern is a reason why some instructions would not run as on the hardware.
type Concern struct {
	Refused bool   // otherwise they run, approximately
	What    string // a mnemonic, and any operand or modifier at fault
	Why     string
}

// A Finding says where a concern arises.
type Finding struct {
	Concern
	Count int
	First string // the instruction, and its place
}

type encoding struct {
	bytes [isa.MaxSize]byte
	mode  ir.Mode
	lanes int
}

// New starts a survey for a rounding of matrix products.
func New(mfma lift.MFMA) *Survey {
	return &Survey{mfma: mfma, verdicts: map[encoding]*Finding{}, findings: map[Concern]*Finding{}}
}

// Add surveys a code object. It takes a kernel's MODE to stay as it starts, and a function's to be the usual one.
func (s *Survey) Add(c disasm.Code) {
	const maxVerdicts = 1 << 20
	s.Kernels += len(c.Kernels)
	for _, r := range c.Routines() {
		mode, lanes := lift.CompilersMode, c.GPUFor(c.GPU, r).Lanes
		if r.Kernel != nil {
			mode = ir.Mode(r.Kernel.Descriptor.Mode())
		}
		for l := range c.Lines(r) {
			key := encoding{mode: mode, lanes: lanes}
			copy(key.bytes[:], l.Bytes)
			finding, known := s.verdicts[key]
			if !known {
				if len(s.verdicts) == maxVerdicts {
					clear(s.verdicts)
				}
				finding = s.judge(c, r, l, mode)
				s.verdicts[key] = finding
			}
			s.Instructions++
			if finding != nil {
				finding.Count++
			}
		}
	}
}

func (s *Survey) judge(c disasm.Code, r codeobj.Routine, l *disasm.Line, mode ir.Mode) *Finding {
	concern := Concern{true, "no instruction", "Unless it is data, the code is damaged, or for rays or another GPU"}
	text := fmt.Sprint(l.Err)
	if l.Err == nil {
		meaning, err := lift.NewSource(c.GPUFor(c.GPU, r), l.Offset, l.Bytes).WithMFMA(s.mfma).Fetch(l.Offset, mode)
		switch e, refused := errors.AsType[*lift.UnsupportedError](err); {
		case refused && e.Mnemonic == "s_code_end": // padding, which assembly often counts in its kernel's size
			return nil
		case refused:
			concern = Concern{true, e.Subject(), e.Reason()}
		case meaning.Label.Approximation != "":
			concern = Concern{false, meaning.Label.Name, meaning.Label.Approximation}
		default:
			return nil
		}
		text = l.Inst.String()
	}
	if s.findings[concern] == nil {
		first := fmt.Sprintf("%s, at %s+%#x", text, disasm.SourceName(r), l.Offset-r.Offset)
		s.findings[concern] = &Finding{Concern: concern, First: first}
	}
	return s.findings[concern]
}

// Findings returns what would be refused, and what would be approximated, each in alphabetical order.
func (s *Survey) Findings() (refused, approximate []*Finding) {
	for _, f := range slices.SortedFunc(maps.Values(s.findings), func(a, b *Finding) int {
		return cmp.Or(cmp.Compare(a.What, b.What), cmp.Compare(a.Why, b.Why))
	}) {
		if f.Refused {
			refused = append(refused, f)
		} else {
			approximate = append(approximate, f)
		}
	}
	return refused, approximate
}
