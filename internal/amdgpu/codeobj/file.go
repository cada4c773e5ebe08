package codeobj

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/host/hostmem"
)

// File is a file that may hold code objects: a host program, library or object,
// an offload bundle, or a code object itself. Any other file holds none.
type File struct {
	Entries []Entry // in the file's order

	file *os.File
}

// Entry is one code object in a [File].
type Entry struct {
	Target TargetID
	Size   uint64

	bundle *bundle
	offset uint64
}

const (
	// fatSection is where a host file keeps its bundles, one for each source
	// file, with zeros between them.
	fatSection = ".hip_fatbin"

	maxFileEntries = 1 << 20
	maxPadding     = 16 << 20
)

// Open lists a file's code objects. It reads headers only, so it is quick on
// the largest library.
func Open(path string) (*File, error) {
	file, s, err := openSource(path)
	if err != nil {
		return nil, err
	}
	entries, err := listEntries(s)
	if err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &File{Entries: entries, file: file}, nil
}

func openSource(path string) (*os.File, source, error) {
	// This comes first, since opening a pipe or a device may block or act on it.
	info, err := os.Stat(path)
	if err != nil {
		return nil, source{}, err
	}
	if !info.Mode().IsRegular() {
		return nil, source{}, &fs.PathError{Op: "open", Path: path, Err: errors.New("not a regular file")}
	}
	file, err := os.Open(path)
	return file, source{r: file, size: uint64(info.Size())}, err
}

// Close releases the file. Its entries can no longer be read.
func (f *File) Close() error { return f.file.Close() }

// Targets lists, sorted, the targets that the file holds code for.
func (f *File) Targets() []TargetID {
	var targets []TargetID
	for _, e := range f.Entries {
		targets = append(targets, e.Target)
	}
	slices.Sort(targets)
	return slices.Compact(targets)
}

// Check returns nil if the file, which has the given name, holds code for g, or for any emulated GPU if g is nil.
func (f *File) Check(name string, g *target.GPU) error { return checkTargets(name, f.Targets(), g) }

// Data reads the code object, for [Parse].
func (e Entry) Data() ([]byte, error) {
	if err := e.checkSize(); err != nil {
		return nil, err
	}
	return e.head(e.Size)
}

// checkSize comes before reading, since Go cannot recover from a failed allocation.
func (e Entry) checkSize() error {
	const small, copies = 16 << 20, 4 // as read, as it grows while it is decompressed, and as loaded
	if e.Size > MaxObjectSize {
		return fmt.Errorf("the code for %s has %d bytes, past the limit of %d", e.Target, e.Size, MaxObjectSize)
	} else if e.Size <= small {
		return nil
	}
	if atHand, known := hostmem.ForGo(); known && e.Size > atHand/copies {
		return fmt.Errorf("the code for %s has %d bytes, which is more than a quarter of the memory at hand",
			e.Target, e.Size)
	}
	return nil
}

// Parse reads and parses the code object.
func (e Entry) Parse() (*Object, error) {
	data, err := e.Data()
	if err != nil {
		return nil, err
	}
	return Parse(data)
}

// head reads the code object's first bytes.
func (e Entry) head(size uint64) ([]byte, error) {
	if b := e.bundle; b.compression == uncompressed {
		return b.file.read("a code object", b.offset+e.offset, min(size, e.Size))
	}
	stream, err := e.bundle.open(e.offset, size)
	if err != nil {
		return nil, err
	}
	defer stream.Close() //nolint:errcheck // it was only read
	// The buffer grows as bytes arrive, since a compressed bundle may lie about its size.
	var data bytes.Buffer
	if _, err := io.CopyN(&data, stream, int64(min(size, e.Size))); err != nil {
		return nil, damagedBundle(err)
	}
	return data.Bytes(), nil
}

func listEntries(s source) ([]Entry, error) {
	if isBundle(s, 0) {
		return listBundles(s)
	}
	if !s.startsWith(0, elf64Magic) {
		return nil, nil
	}
	f, err := openELF(s)
	if err != nil {
		return nil, err
	}
	if elf.Machine(f.header.Machine) == elf.EM_AMDGPU {
		whole := &bundle{file: s, stored: s.size, size: s.size}
		return []Entry{{Target: targetOf(f.header), Size: s.size, bundle: whole}}, nil
	}
	if err := f.readSections(); err != nil {
		return nil, err
	}
	section, found, err := f.section(fatSection)
	if err != nil || !found {
		return nil, err
	}
	return listBundles(s.part(section.Off, section.Size))
}

func listBundles(s source) ([]Entry, error) {
	var all []Entry
	bundles := bundleReader{source: s}
	for offset := uint64(0); ; {
		start, err := skipZeros(s, offset)
		if err != nil || start == s.size {
			return all, err
		}
		if !isBundle(s, start) {
			return nil, fmt.Errorf("byte %d of its GPU code is not the start of an offload bundle", start)
		}
		entries, end, err := bundles.read(start)
		if err != nil {
			return nil, err
		}
		all = append(all, entries...)
		if len(all) > maxFileEntries {
			return nil, fmt.Errorf("its code objects are past the limit of %d", maxFileEntries)
		}
		offset = end
	}
}

// skipZeros returns the offset of the next byte that is not zero, or of the end.
func skipZeros(s source, offset uint64) (uint64, error) {
	for start := offset; offset < s.size; {
		if offset-start > maxPadding {
			return 0, fmt.Errorf("the padding between its bundles is past the limit of %d MiB", maxPadding>>20)
		}
		page, err := s.read("padding", offset, min(PageSize, s.size-offset))
		if err != nil {
			return 0, err
		}
		rest := bytes.TrimLeft(page, "\x00")
		offset += uint64(len(page) - len(rest))
		if len(rest) > 0 {
			break
		}
	}
	return offset, nil
}
