// Package lines finds the source of an address in an ELF file, for the GPU or for the host.
//
// Files are not trusted: missing or damaged debug information gives no frames, and no error. A file is
// read only when an address in it is asked for.
package lines

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"sort"
	"sync"
)

// A Frame is a place in a function. Whatever is not known is empty.
type Frame struct {
	Function string `json:"function,omitempty"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	BuildDir string `json:"-"` // in which the compiler ran
}

func (f Frame) String() string {
	switch {
	case f.File == "":
		return f.Function
	case f.Line == 0:
		return fmt.Sprintf("%s at %s", f.Function, f.File)
	}
	return fmt.Sprintf("%s at %s:%d", f.Function, f.File, f.Line)
}

// A Stack gives the frames of a call by the host. It also tells whether the
// program itself asked for the call, as opposed to a runtime for its own needs.
type Stack func() (frames []Frame, asked bool)

var systemHeader = regexp.MustCompile(`^/usr/(include|lib)|^/opt/rocm|/include/(hip|c\+\+)/|/lib/clang/`)

// Own returns the innermost frame that has a line outside the system's headers, or else the innermost.
func Own(frames []Frame) Frame {
	isOwn := func(f Frame) bool { return f.Line > 0 && !systemHeader.MatchString(f.File) }
	if i := slices.IndexFunc(frames, isOwn); i >= 0 {
		return frames[i]
	} else if len(frames) > 0 {
		return frames[0]
	}
	return Frame{}
}

// A Table reads a file's DWARF as it is needed. It is safe for concurrent use, and may be nil.
type Table struct {
	data func() *dwarf.Data

	mu    sync.Mutex
	units []*unit
}

// New returns the table of a file, which it opens on first use.
func New(open func() (*elf.File, error)) *Table {
	return &Table{data: sync.OnceValue(func() *dwarf.Data {
		f, err := open()
		if err != nil {
			return nil
		}
		defer f.Close()      //nolint:errcheck // it is only read
		data, _ := f.DWARF() // nil if it has none
		return data
	})}
}

// A unit is one of DWARF's compilation units: what one source file became.
type unit struct {
	dir, source string // where the compiler ran, and the file as it was given
	scope
	rows []row // by address
}

// path returns where a file of the unit's line table is.
func (u *unit) path(f *dwarf.LineFile) string {
	switch {
	case f == nil:
		return ""
	case filepath.IsAbs(u.source) && f.Name == filepath.Join(u.dir, u.source):
		return filepath.Clean(u.source) // Go's reader of DWARF 5 puts the folder even before an absolute name
	case filepath.IsAbs(f.Name):
		return filepath.Clean(f.Name)
	}
	return filepath.Join(u.dir, f.Name)
}

type row struct {
	address uint64
	file    string
	line    int
}

// A scope is a function, or an inlined call of one.
type scope struct {
	ranges [][2]uint64
	entry  dwarf.Offset
	caller Frame // without its function
	inner  []*scope
}

func (s *scope) holds(address uint64) bool {
	return slices.ContainsFunc(s.ranges, func(r [2]uint64) bool { return r[0] <= address && address < r[1] })
}

// At returns the frames of an address, from the innermost inlined call out.
// There are none without sound debug information.
func (t *Table) At(address uint64) (frames []Frame) {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	defer func() {
		if recover() != nil { // Go's readers are not hardened against damage
			frames = nil
		}
	}()
	u := t.unitOf(address)
	if u == nil {
		return nil
	}
	for s := &u.scope; ; {
		i := slices.IndexFunc(s.inner, func(s *scope) bool { return s.holds(address) })
		if i < 0 {
			break
		}
		s = s.inner[i]
		if frames != nil {
			frames[0].File, frames[0].Line = s.caller.File, s.caller.Line
		}
		frames = slices.Insert(frames, 0, Frame{Function: t.nameOf(s.entry)})
	}
	if i := sort.Search(len(u.rows), func(i int) bool { return u.rows[i].address > address }); i > 0 {
		if frames == nil {
			frames = []Frame{{}}
		}
		frames[0].File, frames[0].Line = u.rows[i-1].file, u.rows[i-1].line
	}
	for i := range frames {
		frames[i].BuildDir = u.dir
	}
	return frames
}

func (t *Table) unitOf(address uint64) *unit {
	if i := slices.IndexFunc(t.units, func(u *unit) bool { return u.holds(address) }); i >= 0 {
		return t.units[i]
	}
	data := t.data()
	if data == nil {
		return nil
	}
	entries := data.Reader()
	entry, err := entries.SeekPC(address)
	if err != nil {
		return nil
	}
	table, err := data.LineReader(entry)
	if err != nil || table == nil {
		return nil
	}
	u := &unit{dir: attribute[string](entry, dwarf.AttrCompDir), source: attribute[string](entry, dwarf.AttrName)}
	// Line 0 marks code that the compiler made from several lines. The one before is the best guess.
	for e := new(dwarf.LineEntry); table.Next(e) == nil; {
		if e.Line != 0 && !e.EndSequence {
			u.rows = append(u.rows, row{e.Address, u.path(e.File), e.Line})
		}
	}
	slices.SortStableFunc(u.rows, func(a, b row) int { return cmp.Compare(a.address, b.address) })
	u.ranges, _ = data.Ranges(entry) // SeekPC has just read them
	files := table.Files()
	for open := []*scope{&u.scope}; entry.Children && len(open) > 0; {
		e, err := entries.Next()
		if err != nil || e == nil {
			break
		}
		within := open[len(open)-1]
		if e.Tag == dwarf.TagSubprogram || e.Tag == dwarf.TagInlinedSubroutine {
			s := &scope{entry: e.Offset, caller: Frame{Line: int(attribute[int64](e, dwarf.AttrCallLine))}}
			if i := attribute[int64](e, dwarf.AttrCallFile); i >= 0 && i < int64(len(files)) {
				s.caller.File = u.path(files[i])
			}
			s.ranges, _ = data.Ranges(e)
			if e.Tag == dwarf.TagSubprogram {
				within = &u.scope // a lambda's entry lies in another function's, and its code does not
			}
			if s.ranges != nil {
				within.inner = append(within.inner, s)
			}
			within = s
		}
		if e.Tag == 0 {
			open = open[:len(open)-1]
		} else if e.Children {
			open = append(open, within)
		}
	}
	t.units = append(t.units, u)
	return u
}

func attribute[T any](e *dwarf.Entry, name dwarf.Attr) T {
	value, _ := e.Val(name).(T)
	return value
}

// nameOf follows a copy to its function, and that to its declaration.
func (t *Table) nameOf(at dwarf.Offset) string {
	entries := t.data().Reader()
	for range 3 {
		entries.Seek(at)
		e, err := entries.Next()
		if err != nil || e == nil {
			break
		} else if name := attribute[string](e, dwarf.AttrName); name != "" {
			return name
		}
		function := attribute[dwarf.Offset](e, dwarf.AttrAbstractOrigin)
		declaration := attribute[dwarf.Offset](e, dwarf.AttrSpecification)
		at = cmp.Or(function, declaration, at)
	}
	return ""
}
