package codeobj

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// relocationType is an R_AMDGPU_* number.
type relocationType uint32

// The types that the linker leaves for the loader.
const (
	relocNone       relocationType = 0
	relocAbs64      relocationType = 3
	relocRelative64 relocationType = 13

	addressSize = 8
)

// relocation asks for an address to be written into the image.
type relocation struct {
	kind           relocationType
	offset, addend uint64
	symbol         elfSymbol
}

func (o *Object) readRelocations(f *elfFile, symbols []elfSymbol) error {
	for _, section := range f.sectionsOf(elf.SHT_REL) {
		if elf.SectionFlag(section.Flags)&elf.SHF_ALLOC != 0 {
			return errors.New("its dynamic relocations lack addends: link it without -z rel")
		}
	}
	for _, section := range f.sectionsOf(elf.SHT_RELA) { //nolint:misspell // ELF's name
		if elf.SectionFlag(section.Flags)&elf.SHF_ALLOC == 0 {
			continue // the linker has applied these, and kept them for other tools
		}
		rows, err := readTable[elf.Rela64](f.source, "a relocation table", section.Off, section.Size/sizeOf[elf.Rela64]())
		if err != nil {
			return err
		}
		for _, row := range rows {
			kind, index := relocationType(elf.R_TYPE64(row.Info)), elf.R_SYM64(row.Info)
			switch {
			case kind == relocNone:
				continue
			case kind != relocAbs64 && kind != relocRelative64:
				return fmt.Errorf("the relocation at %#x has type %d, which is not one for a loader", row.Off, kind)
			case o.segmentOf(row.Off, addressSize) == nil:
				return fmt.Errorf("the relocation at %#x lies outside its segments", row.Off)
			case uint64(index) >= uint64(len(symbols)):
				return fmt.Errorf("the relocation at %#x names symbol %d, which does not exist", row.Off, index)
			}
			o.relocations = append(o.relocations, relocation{kind, row.Off, uint64(row.Addend), symbols[index]})
		}
	}
	return nil
}

// Placed writes the object into image, which is [Object.Size] zero bytes. It returns an object that no
// longer refers to the bytes that were parsed, and that therefore has no routines.
func (o *Object) Placed(image []byte) *Object {
	placed := *o
	placed.labels = nil
	placed.Segments = slices.Clone(o.Segments)
	for i, s := range o.Segments {
		copy(image[s.Offset:], s.Data)
		placed.Segments[i].Data = nil
	}
	return &placed
}

// Relocate completes the image from [Object.Placed], which the GPU sees at base. external gives the
// addresses of symbols that the object uses without defining them, and may be nil. Relocating again, say
// once more symbols are defined, is harmless.
//
// Of several undefined symbols, the error names the first. All else is relocated even so.
func (o *Object) Relocate(image []byte, base uint64, external func(name string) (addr uint64, ok bool)) error {
	var err error
	for _, r := range o.relocations {
		if addr, defined := r.resolve(base, external); defined {
			binary.LittleEndian.PutUint64(image[r.offset:], addr+r.addend)
		} else if err == nil {
			err = fmt.Errorf("%w %s", ErrUndefined, Demangle(r.symbol.name))
		}
	}
	return err
}

// resolve returns the address to which the addend is added.
func (r relocation) resolve(base uint64, external func(string) (uint64, bool)) (addr uint64, defined bool) {
	switch s := r.symbol; {
	case r.kind == relocRelative64:
		return base, true
	case s.absolute():
		return s.Value, true
	case !s.undefined():
		return base + s.Value, true
	}
	if external != nil {
		if addr, ok := external(r.symbol.name); ok {
			return addr, true
		}
	}
	return 0, r.symbol.name == "" || elf.ST_BIND(r.symbol.Info) == elf.STB_WEAK
}
