package main

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"os"
)

// checkWhole refuses a program that ends before its segments do, which would
// crash while it is loaded. Whatever else is wrong is left for exec to find.
func checkWhole(program string) error {
	file, err := os.Open(program)
	if err != nil {
		return nil // it may be executable but not readable
	}
	defer file.Close() //nolint:errcheck // it was only read
	info, err := file.Stat()
	if need := loadedSize(file); err == nil && need > uint64(info.Size()) {
		return fmt.Errorf("%s is truncated: it needs at least %d bytes, and has %d; build or copy it again", program, need, info.Size())
	}
	return nil
}

// loadedSize returns how much of a 64-bit ELF file the loader uses, and 0 for
// any other file. Package elf cannot tell, since it opens no truncated file.
func loadedSize(file io.ReaderAt) uint64 {
	read := func(offset uint64, into any) bool {
		return binary.Read(io.NewSectionReader(file, int64(offset), int64(binary.Size(into))), binary.LittleEndian, into) == nil
	}
	const elf64 = elf.ELFMAG + string(rune(elf.ELFCLASS64)) + string(rune(elf.ELFDATA2LSB))
	var header elf.Header64
	if !read(0, &header) || string(header.Ident[:len(elf64)]) != elf64 {
		return 0
	}
	segments := make([]elf.Prog64, header.Phnum)
	size := header.Phoff + uint64(binary.Size(segments))
	if read(header.Phoff, segments) {
		for _, s := range segments {
			if elf.ProgType(s.Type) == elf.PT_LOAD && s.Filesz > 0 {
				size = max(size, s.Off+s.Filesz)
			}
		}
	}
	return size
}
