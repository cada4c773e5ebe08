package codeobj

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

// source is stored bytes, of which only the parts asked for are read.
type source struct {
	r    io.ReaderAt
	size uint64
	data []byte // all of them, if they are in memory; reading then copies nothing
}

func inMemory(data []byte) source { return source{bytes.NewReader(data), uint64(len(data)), data} }

// part returns a range of s, which must hold it.
func (s source) part(offset, size uint64) source {
	return source{r: s.reader(offset, size), size: size}
}

// holds returns an error, naming what was sought, unless s has all of a range.
func (s source) holds(what string, offset, size uint64) error {
	if !fits(offset, size, s.size) {
		return fmt.Errorf("it is truncated: %s needs %d bytes at offset %d, of %d in all", what, size, offset, s.size)
	}
	return nil
}

func (s source) read(what string, offset, size uint64) ([]byte, error) {
	if err := s.holds(what, offset, size); err != nil {
		return nil, err
	}
	if size > MaxObjectSize {
		return nil, fmt.Errorf("%s has %d bytes, past the limit of %d", what, size, MaxObjectSize)
	}
	if s.data != nil {
		return s.data[offset:][:size:size], nil
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(s.reader(offset, size), data); err != nil {
		return nil, fmt.Errorf("reading %s: %w", what, err)
	}
	return data, nil
}

func (s source) reader(offset, size uint64) *io.SectionReader {
	return io.NewSectionReader(s.r, int64(offset), int64(size))
}

// startsWith reports whether magic stands at an offset.
func (s source) startsWith(offset uint64, magic string) bool {
	data, err := s.read("magic", offset, uint64(len(magic)))
	return err == nil && string(data) == magic
}

// readRows reads the bytes of count structures.
func readRows[T any](s source, what string, offset, count uint64) ([]byte, error) {
	const maxRows = 1 << 24
	if count > maxRows {
		return nil, fmt.Errorf("%s has %d entries, past the limit of %d", what, count, maxRows)
	}
	return s.read(what, offset, count*sizeOf[T]())
}

// readTable reads count little-endian structures.
func readTable[T any](s source, what string, offset, count uint64) ([]T, error) {
	data, err := readRows[T](s, what, offset, count)
	if err != nil {
		return nil, err
	}
	rows := make([]T, count)
	_, err = binary.Decode(data, binary.LittleEndian, rows)
	return rows, err
}

func readOne[T any](s source, what string, offset uint64) (T, error) {
	rows, err := readTable[T](s, what, offset, 1)
	if err != nil {
		return *new(T), err
	}
	return rows[0], nil
}

func sizeOf[T any]() uint64 { return uint64(binary.Size(new(T))) }

func alignUp(n, align uint64) uint64 { return (n + align - 1) &^ (align - 1) }

// elfFile is a 64-bit little-endian ELF file. It is not an [elf.File], which
// is not meant for damaged input: that may panic, or use memory without bound.
type elfFile struct {
	source
	header   elf.Header64
	sections []elf.Section64
}

// elf64Magic opens every file that an [elfFile] can read.
const elf64Magic = elf.ELFMAG + string(rune(elf.ELFCLASS64)) + string(rune(elf.ELFDATA2LSB))

// openELF reads a file's header. Its sections wait for [elfFile.readSections].
func openELF(s source) (*elfFile, error) {
	header, err := readOne[elf.Header64](s, "the ELF header", 0)
	return &elfFile{source: s, header: header}, err
}

func (f *elfFile) readSections() (err error) {
	const what = "the section table"
	h := f.header
	if h.Shoff == 0 {
		return nil
	}
	if uint64(h.Shentsize) != sizeOf[elf.Section64]() {
		return fmt.Errorf("%s has entries of %d bytes", what, h.Shentsize)
	}
	count := uint64(h.Shnum)
	if count == 0 { // too many for the header, so the first entry counts them
		first, err := readOne[elf.Section64](f.source, what, h.Shoff)
		if err != nil {
			return err
		}
		count = first.Size
	}
	f.sections, err = readTable[elf.Section64](f.source, what, h.Shoff, count)
	return err
}

func (f *elfFile) sectionsOf(kind elf.SectionType) []elf.Section64 {
	var found []elf.Section64
	for _, s := range f.sections {
		if elf.SectionType(s.Type) == kind {
			found = append(found, s)
		}
	}
	return found
}

// section finds the section that has a name and contents in the file.
func (f *elfFile) section(name string) (s elf.Section64, found bool, err error) {
	if len(f.sections) == 0 {
		return s, false, nil
	}
	index := uint32(f.header.Shstrndx)
	if elf.SectionIndex(index) == elf.SHN_XINDEX {
		index = f.sections[0].Link
	}
	names, err := f.strings(index)
	if err != nil {
		return s, false, err
	}
	for _, s := range f.sectionsOf(elf.SHT_PROGBITS) {
		if names.is(s.Name, name) {
			return s, true, f.holds("section "+name, s.Off, s.Size)
		}
	}
	return s, false, nil
}

// stringTable is a run of names, each ended by a NUL.
type stringTable []byte

func (f *elfFile) strings(section uint32) (stringTable, error) {
	if uint64(section) >= uint64(len(f.sections)) {
		return nil, fmt.Errorf("its names are in section %d, which does not exist", section)
	}
	data, err := f.read("a string table", f.sections[section].Off, f.sections[section].Size)
	return data, err
}

func (t stringTable) from(offset uint32) []byte { return t[min(uint64(offset), uint64(len(t))):] }

func (t stringTable) is(offset uint32, name string) bool {
	return bytes.HasPrefix(t.from(offset), []byte(name+"\x00"))
}

func (t stringTable) at(offset uint32) (string, error) {
	rest := t.from(offset)
	name, _, ended := bytes.Cut(rest[:min(len(rest), MaxNameLength+1)], []byte{0})
	switch {
	case ended:
		return string(name), nil
	case len(rest) > MaxNameLength:
		return "", fmt.Errorf("a symbol's name is past the limit of %d bytes", MaxNameLength)
	default:
		return "", errors.New("a symbol's name lies outside its string table")
	}
}

// elfSymbol is an entry of a symbol table, with its name looked up.
type elfSymbol struct {
	elf.Sym64
	name string
}

func (s elfSymbol) undefined() bool { return elf.SectionIndex(s.Shndx) == elf.SHN_UNDEF }
func (s elfSymbol) absolute() bool  { return elf.SectionIndex(s.Shndx) == elf.SHN_ABS }

// symbols reads the file's one table of a kind, if it has that. Assembly leaves a hundred labels for each
// kernel, so the caller can pass over some before their names are read.
func (f *elfFile) symbols(kind elf.SectionType, wanted func(elf.Sym64) bool) ([]elfSymbol, error) {
	tables := f.sectionsOf(kind)
	if len(tables) == 0 {
		return nil, nil
	}
	table := tables[0]
	names, err := f.strings(table.Link)
	if err != nil {
		return nil, err
	}
	rows, err := readRows[elf.Sym64](f.source, "a symbol table", table.Off, table.Size/elf.Sym64Size)
	if err != nil {
		return nil, err
	}
	var symbols []elfSymbol
	nameBytes := 0
	for row := range slices.Chunk(rows, elf.Sym64Size) {
		s := elfSymbol{Sym64: decodeSymbol(row)}
		if !wanted(s.Sym64) {
			continue
		}
		s.name, err = names.at(s.Name)
		if err != nil {
			return nil, err
		}
		// Names may share their bytes, so the table's size does not bound them.
		nameBytes += len(s.name)
		if nameBytes > MaxObjectSize {
			return nil, fmt.Errorf("its symbols' names are together past the limit of %d bytes", MaxObjectSize)
		}
		symbols = append(symbols, s)
	}
	return symbols, nil
}

// decodeSymbol is many times faster than [binary.Decode].
func decodeSymbol(row []byte) elf.Sym64 {
	order := binary.LittleEndian
	return elf.Sym64{
		Name: order.Uint32(row), Info: row[4], Other: row[5], Shndx: order.Uint16(row[6:]),
		Value: order.Uint64(row[8:]), Size: order.Uint64(row[16:]),
	}
}
