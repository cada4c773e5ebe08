package lines

import (
	"debug/elf"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/ianlancetaylor/demangle"
	"github.com/wavetank/wavetank/internal/host/loaded"
)

// A Process finds the source of addresses in the calling one. The zero value is ready, and safe for concurrent use.
// It asks nothing of the dynamic loader, whose lock a thread that waits for us may hold.
type Process struct {
	mu      sync.Mutex
	code    []loaded.Segment
	modules map[string]*module
}

type module struct {
	*Table
	segments []elf.ProgHeader
	symbols  []elf.Symbol
}

// Caller returns the frames of the call that returns to an address, and the name of the file that holds it.
func (p *Process) Caller(address uint64) (frames []Frame, file string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	address--
	holds := func(s loaded.Segment) bool { return s.Start <= address && address < s.End }
	if !slices.ContainsFunc(p.code, holds) {
		p.code = loaded.Segments()
	}
	i := slices.IndexFunc(p.code, holds)
	if i < 0 {
		return []Frame{{Function: fmt.Sprintf("%#x", address)}}, ""
	}
	segment := p.code[i]
	m := p.moduleAt(segment.Path)
	file = filepath.Base(segment.Path)
	offset := address - segment.Start + segment.Offset
	if i := slices.IndexFunc(m.segments, func(s elf.ProgHeader) bool { return offset-s.Off < s.Filesz }); i >= 0 {
		offset += m.segments[i].Vaddr - m.segments[i].Off
	}
	frames = m.At(offset)
	if frames != nil {
		return frames, file
	}
	name := fmt.Sprintf("%s+%#x", file, offset)
	if i := slices.IndexFunc(m.symbols, func(s elf.Symbol) bool { return offset-s.Value < s.Size }); i >= 0 {
		name = demangle.Filter(m.symbols[i].Name, demangle.NoParams)
	}
	return []Frame{{Function: name}}, file
}

func (p *Process) moduleAt(path string) *module {
	if m := p.modules[path]; m != nil {
		return m
	} else if p.modules == nil {
		p.modules = map[string]*module{}
	}
	m := &module{Table: New(func() (*elf.File, error) { return elf.Open(path) })}
	if f, err := elf.Open(path); err == nil {
		defer f.Close() //nolint:errcheck // it is only read
		for _, segment := range f.Progs {
			if segment.Type == elf.PT_LOAD {
				m.segments = append(m.segments, segment.ProgHeader)
			}
		}
		all, _ := f.Symbols() // a file may lack either kind
		exported, _ := f.DynamicSymbols()
		isNoFunction := func(s elf.Symbol) bool { return elf.ST_TYPE(s.Info) != elf.STT_FUNC }
		m.symbols = slices.DeleteFunc(append(all, exported...), isNoFunction)
	}
	p.modules[path] = m
	return m
}
