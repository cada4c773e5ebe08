package codeobj

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
)

// source is stored bytes, of which only the parts asked for are read.
type source struct {
	r    io.ReaderAt
	size uint64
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

// readTable reads count little-endian structures.
func readTable[T any](s source, what string, offset, count uint64) ([]T, error) {
	const maxRows = 1 << 24
	if count > maxRows {
		return nil, fmt.Errorf("%s has %d entries, past the limit of %d", what, count, maxRows)
	}
	data, err := s.read(what, offset, count*sizeOf[T]())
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

func alignUp(n, unit uint64) uint64 { return (n + unit - 1) &^ (unit - 1) }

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
type stringTable string

func (f *elfFile) strings(section uint32) (stringTable, error) {
	if uint64(section) >= uint64(len(f.sections)) {
		return "", fmt.Errorf("its names are in section %d, which does not exist", section)
	}
	data, err := f.read("a string table", f.sections[section].Off, f.sections[section].Size)
	return stringTable(data), err
}

func (t stringTable) from(offset uint32) string {
	return string(t[min(uint64(offset), uint64(len(t))):])
}

func (t stringTable) is(offset uint32, name string) bool {
	return strings.HasPrefix(t.from(offset), name+"\x00")
}

func (t stringTable) at(offset uint32) (string, error) {
	rest := t.from(offset)
	name, _, ended := strings.Cut(rest[:min(len(rest), MaxNameLength+1)], "\x00")
	switch {
	case ended:
		return name, nil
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

// symbols reads the file's one table of a kind, if it has that.
func (f *elfFile) symbols(kind elf.SectionType) ([]elfSymbol, error) {
	tables := f.sectionsOf(kind)
	if len(tables) == 0 {
		return nil, nil
	}
	table := tables[0]
	names, err := f.strings(table.Link)
	if err != nil {
		return nil, err
	}
	rows, err := readTable[elf.Sym64](f.source, "a symbol table", table.Off, table.Size/elf.Sym64Size)
	if err != nil {
		return nil, err
	}
	symbols := make([]elfSymbol, len(rows))
	nameBytes := 0
	for i, row := range rows {
		symbols[i].Sym64 = row
		if symbols[i].name, err = names.at(row.Name); err != nil {
			return nil, err
		}
		// Names may share their bytes, so the table's size does not bound them.
		if nameBytes += len(symbols[i].name); nameBytes > MaxObjectSize {
			return nil, fmt.Errorf("its symbols' names are together past the limit of %d bytes", MaxObjectSize)
		}
	}
	return symbols, nil
}
