package gpu

import (
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/engine"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/host/buildinfo"
	"github.com/wavetank/wavetank/internal/host/diskcache"
)

// A kernel's translations are kept on disk. A library's code is too large to hash whole, so an entry's key has only
// the first page of the kernel. The entry lists every page that translating has looked at, and is used only if
// they are all as they were. Its body is the number of those, the distance and digest of each, and the engine's data.

// translationsIn returns the part of Wavetank's cache that holds them.
func translationsIn(dir string) diskcache.Cache {
	if dir == "" {
		return diskcache.Cache{}
	}
	return diskcache.Cache{
		Dir: filepath.Join(dir, "translations"), Magic: "wavetank translations 1\n",
		MaxBytes: 2 << 30, MaxEntries: 16384, Private: true,
	}
}

// A page is some code, by its distance from the kernel's entry.
type page struct {
	Number int64
	Digest diskcache.Key
}

const pageShift = 12

// storedProgram is the source of a program that is kept on disk. It notes the pages that are fetched from.
type storedProgram struct {
	ir.Source
	programKey
	cache diskcache.Cache
	key   diskcache.Key

	last  atomic.Int64 // the number of a page that has been noted
	mu    sync.Mutex
	pages []page
}

// storedFormOf returns that of a program, or nil if it is not to be kept.
func (d *Device) storedFormOf(p *program) *storedProgram {
	config := &d.config
	// A tool's instructions depend on more than the code, and whoever dumps translations wants to see them made.
	plain := p.source == p.code.plain[lanesIndex(p.gpu)] && config.Dump == nil
	if d.cache.Dir == "" || !plain || p.entry == 0 || d.Engine() == engine.Interp || buildinfo.ID() == "" {
		return nil
	}
	s := &storedProgram{Source: p.source, programKey: p.programKey, cache: d.cache}
	first := s.pageAt(0)
	function, _ := p.code.Object.FunctionAt(p.entry - uint64(p.code.Base))
	settings := fmt.Sprintln(d.Engine(), p.gpu.Name, p.gpu.Lanes, p.gpu.Features, config.MFMA, config.Observer != nil)
	s.key, s.pages = diskcache.KeyOf(buildinfo.ID(), settings, function.Name, string(first.Digest[:])), []page{first}
	return s
}

// pageAt reads a page, with the rest of any instruction that starts in it. The digest also says where the code ends.
func (s *storedProgram) pageAt(number int64) page {
	text := s.code.text
	start := int64(s.entry-uint64(s.code.textAddr)) + number<<pageShift
	inText := func(offset int64) int64 { return min(max(offset, 0), int64(len(text))) }
	from, to := inText(start), inText(start+1<<pageShift+isa.MaxSize)
	if from == to {
		return page{Number: number}
	}
	return page{number, diskcache.KeyOf(binary.AppendVarint(nil, from-start), text[from:to])}
}

func (s *storedProgram) Fetch(pc uint64, mode ir.Mode) (*ir.Instruction, error) {
	if number := int64(pc-s.entry) >> pageShift; number != s.last.Load() {
		s.note(number)
	}
	return s.Source.Fetch(pc, mode)
}

func (s *storedProgram) note(number int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.ContainsFunc(s.pages, func(p page) bool { return p.Number == number }) {
		s.pages = append(s.pages, s.pageAt(number))
	}
	s.last.Store(number)
}

// restore gives a new program the translations that are on disk, if there are any for this code.
func (s *storedProgram) restore(to engine.Program) {
	body, _ := s.cache.Get(s.key)
	count, n := binary.Uvarint(body)
	if n <= 0 || count > uint64(len(body)) {
		return
	}
	pages := make([]page, count)
	size, err := binary.Decode(body[n:], binary.LittleEndian, pages)
	if err != nil || slices.ContainsFunc(pages, func(p page) bool { return p != s.pageAt(p.Number) }) {
		return
	}
	err = to.Restore(body[n+size:])
	if err == nil {
		s.pages = pages
	}
}

// save writes a program's translations if it has new ones, and returns how many bytes those are.
func (s *storedProgram) save(from engine.Program) int {
	data, err := from.Save()
	if data == nil || err != nil {
		return 0
	}
	s.mu.Lock()
	list, _ := binary.Append(nil, binary.LittleEndian, s.pages) // which cannot fail for pages
	count := binary.AppendUvarint(nil, uint64(len(s.pages)))
	s.mu.Unlock()
	s.cache.Put(s.key, slices.Concat(count, list, data))
	return len(data)
}

// trimEvery is how many bytes may be written between two looks at the size of the cache.
const trimEvery = 64 << 20

// save writes the translations of some programs, on as many threads as the device has.
func (d *Device) save(programs []*program) {
	if len(programs) == 0 {
		return
	}
	var savers sync.WaitGroup
	var next atomic.Int64
	for range min(d.config.Threads, len(programs)) {
		savers.Go(func() {
			for i := next.Add(1) - 1; int(i) < len(programs); i = next.Add(1) - 1 {
				if p := programs[i]; p.stored != nil {
					d.untrimmed.Add(int64(p.stored.save(p.Program)))
				}
			}
		})
	}
	savers.Wait()
	if d.untrimmed.Load() >= trimEvery {
		d.trim()
	}
}

func (d *Device) trim() {
	written := d.untrimmed.Swap(0)
	if written > 0 {
		d.cache.Trim()
	}
}

// SaveTranslations writes all that are new to the disk. [Device.Close] does that too.
func (d *Device) SaveTranslations() {
	d.programs.mu.Lock()
	var loaded []*program
	for _, p := range d.programs.all {
		if p.Program != nil {
			loaded = append(loaded, p)
		}
	}
	d.programs.mu.Unlock()
	d.save(loaded)
	d.trim()
}
