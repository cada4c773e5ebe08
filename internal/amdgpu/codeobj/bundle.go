package codeobj

import (
	"bufio"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// An offload bundle is a directory of code objects, one for each target. A
// compressed bundle is a header, and then a whole plain one, compressed. See
// "Clang Offload Bundler" in Clang's documentation.
const (
	plainMagic      = "__CLANG_OFFLOAD_BUNDLE__"
	compressedMagic = "CCOB"

	maxBundleEntries       = 1 << 10
	maxCompressedEntries   = 128      // each is decompressed from the bundle's start
	maxBundleSize          = 64 << 30 // once it is decompressed
	maxEntryID             = 1 << 10
	maxCompressedDirectory = 256 << 10 // more than that many entries take
	maxZstdWindow          = 1 << 30
	usualZstdWindow        = 8 << 20 // what a writer may ask for, however little it writes

	// The compressed bundles of a file may expand to this many bytes, and maxExpansion for each of the file's.
	// Code shrinks a few dozen times at best; only arrays of constants do better.
	freeExpansion = 64 << 20
	maxExpansion  = 1000
)

// compression is how a bundle is stored.
type compression uint8

const (
	uncompressed compression = iota
	zlibCompressed
	zstdCompressed
)

// bundle is a stream of a file, in which entries have their offsets.
type bundle struct {
	file           source
	offset, stored uint64 // where the stream is in the file
	size           uint64 // of the stream, decompressed
	compression    compression
}

func isBundle(s source, offset uint64) bool {
	return s.startsWith(offset, plainMagic) || s.startsWith(offset, compressedMagic)
}

// A bundleReader reads the bundles of one file.
type bundleReader struct {
	source
	expanded uint64 // the bytes that the compressed ones so far claim to hold
}

// read lists the bundle that starts at an offset, and tells where it ends.
func (r *bundleReader) read(offset uint64) (entries []Entry, end uint64, err error) {
	s := r.source
	b := &bundle{file: s, offset: offset, stored: s.size - offset, size: s.size - offset}
	if s.startsWith(offset, compressedMagic) {
		if err := b.readCompressedHeader(); err != nil {
			return nil, 0, err
		}
		r.expanded += b.size
		if r.expanded > freeExpansion+maxExpansion*s.size {
			return nil, 0, fmt.Errorf("its compressed bundles expand to more than %d times their size and %d MiB: "+
				"build it without --offload-compress", maxExpansion, freeExpansion>>20)
		}
	}
	stream, err := b.open(0, maxCompressedDirectory)
	if err != nil {
		return nil, 0, err
	}
	defer stream.Close() //nolint:errcheck // it was only read
	entries, used, err := b.readDirectory(bufio.NewReader(stream))
	if b.compression != uncompressed {
		used = b.stored
	}
	return entries, b.offset + used, err
}

// readCompressedHeader moves b from the header to the compressed stream.
func (b *bundle) readCompressedHeader() error {
	const what = "a compressed bundle"
	type header struct {
		Magic           [len(compressedMagic)]byte
		Version, Method uint16
	}
	h, err := readOne[header](b.file, what, b.offset)
	if err != nil {
		return err
	}
	methods := []compression{zlibCompressed, zstdCompressed}
	if int(h.Method) >= len(methods) {
		return fmt.Errorf("%s uses method %d, which is neither zlib nor zstd", what, h.Method)
	}
	b.compression = methods[h.Method]

	// Sizes follow, and then a hash that only the tools' caches use.
	const hashSize = 8
	var total, sizesSize uint64
	switch at := b.offset + sizeOf[header](); h.Version {
	case 1:
		var size uint32
		size, err = readOne[uint32](b.file, what, at)
		total, b.size = b.distanceToNext(2*uint64(size)+PageSize), uint64(size)
		sizesSize = 4
	case 2:
		var sizes [2]uint32
		sizes, err = readOne[[2]uint32](b.file, what, at)
		total, b.size = uint64(sizes[0]), uint64(sizes[1])
		sizesSize = 8
	case 3:
		var sizes [2]uint64
		sizes, err = readOne[[2]uint64](b.file, what, at)
		total, b.size = sizes[0], sizes[1]
		sizesSize = 16
	default:
		return fmt.Errorf("%s has version %d, and Wavetank reads 1 to 3", what, h.Version)
	}
	headerSize := sizeOf[header]() + sizesSize + hashSize
	switch {
	case err != nil:
		return err
	case total < headerSize:
		return fmt.Errorf("%s is shorter than its own header", what)
	case b.size > maxBundleSize:
		return fmt.Errorf("%s expands to %d bytes, past the limit of %d GiB", what, b.size, maxBundleSize>>30)
	}
	err = b.file.holds(what, b.offset, total)
	b.offset, b.stored = b.offset+headerSize, total-headerSize
	return err
}

// distanceToNext bounds a bundle that does not state its size. The compiler
// starts each bundle of a program on a page of its own.
func (b *bundle) distanceToNext(most uint64) uint64 {
	distance := uint64(PageSize)
	for distance < min(b.stored, most) && !isBundle(b.file, b.offset+distance) {
		distance += PageSize
	}
	return min(distance, b.stored)
}

// open returns the bundle's plain bytes, from an offset on.
// If it is compressed, the caller reads no more than size of them.
func (b *bundle) open(offset, size uint64) (io.ReadCloser, error) {
	if b.compression == uncompressed {
		return io.NopCloser(b.file.reader(b.offset+offset, b.stored-offset)), nil
	}
	stream, err := b.decompress(offset + size)
	if err != nil {
		return nil, damagedBundle(err)
	}
	if _, err := io.CopyN(io.Discard, stream, int64(offset)); err != nil {
		_ = stream.Close()
		return nil, damagedBundle(err)
	}
	return stream, nil
}

func (b *bundle) decompress(end uint64) (io.ReadCloser, error) {
	var stored io.Reader = b.file.reader(b.offset, b.stored)
	if b.compression == zlibCompressed {
		return zlib.NewReader(stored)
	}
	if end <= maxCompressedDirectory {
		stored = b.withSmallWindow()
	}
	window := min(max(2*b.size, usualZstdWindow), maxZstdWindow) // the decoder allocates what the stream asks for
	decoder, err := zstd.NewReader(stored,
		zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(window), zstd.WithDecoderMaxMemory(window))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

// withSmallWindow returns the zstd stream under a header that asks for a window of 512 KiB, which its first bytes
// cannot reach past. The decoder allocates the window at once, and a library has hundreds of bundles to list.
func (b *bundle) withSmallWindow() io.Reader {
	const (
		smallHeader = "\x28\xb5\x2f\xfd\x00\x48" // the magic number, no optional fields, and that window
		smallWindow = 512 << 10
	)
	var h zstd.Header
	start, _ := b.file.read("a frame's header", b.offset, min(b.stored, zstd.HeaderMaxSize))
	err := h.Decode(start)
	if b.size <= smallWindow || err != nil || h.Skippable { // the decoder explains what is wrong
		return b.file.reader(b.offset, b.stored)
	}
	headerSize := uint64(h.HeaderSize)
	blocks := b.file.reader(b.offset+headerSize, b.stored-headerSize)
	return io.MultiReader(strings.NewReader(smallHeader), blocks)
}

func damagedBundle(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("it is truncated: an offload bundle ends early")
	}
	return fmt.Errorf("an offload bundle is damaged: %w", err)
}

// entryID matches the id of a GPU's entry, such as
// "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-", and captures its target.
var entryID = regexp.MustCompile(`^\w+-\w+-amd-amdhsa-(?:-|unknown-)?([\w:+-]+)$`)

// readDirectory returns the GPU entries, and the bytes that the bundle spans.
func (b *bundle) readDirectory(stream io.Reader) (entries []Entry, used uint64, err error) {
	var header struct {
		Magic [len(plainMagic)]byte
		Count uint64
	}
	switch err := binary.Read(stream, binary.LittleEndian, &header); {
	case err != nil:
		return nil, 0, damagedBundle(err)
	case string(header.Magic[:]) != plainMagic:
		return nil, 0, errors.New("a compressed bundle holds something other than a bundle")
	case header.Count > maxBundleEntries:
		return nil, 0, fmt.Errorf("an offload bundle has %d entries, past the limit of %d", header.Count, maxBundleEntries)
	case header.Count > maxCompressedEntries && b.compression != uncompressed:
		return nil, 0, fmt.Errorf("a compressed bundle has %d entries, past the limit of %d",
			header.Count, maxCompressedEntries)
	}
	directorySize, held := uint64(binary.Size(header)), uint64(0)
	for range header.Count {
		var row struct{ Offset, Size, IDSize uint64 }
		if err := binary.Read(stream, binary.LittleEndian, &row); err != nil {
			return nil, 0, damagedBundle(err)
		}
		if row.IDSize > maxEntryID {
			return nil, 0, fmt.Errorf("an offload bundle has an id of %d bytes, past the limit of %d", row.IDSize, maxEntryID)
		}
		id := make([]byte, row.IDSize)
		if _, err := io.ReadFull(stream, id); err != nil {
			return nil, 0, damagedBundle(err)
		}
		if !fits(row.Offset, row.Size, b.size) {
			return nil, 0, fmt.Errorf("it is truncated: bundle entry %q needs %d bytes at offset %d, of %d in all",
				id, row.Size, row.Offset, b.size)
		}
		held += row.Size
		if held > b.size {
			return nil, 0, damagedBundle(errors.New("its entries overlap"))
		}
		directorySize += uint64(binary.Size(row)) + row.IDSize
		used = max(used, row.Offset+row.Size)
		if match := entryID.FindSubmatch(id); match != nil && row.Size > 0 {
			entries = append(entries, Entry{Target: TargetID(match[1]), Size: row.Size, bundle: b, offset: row.Offset})
		}
	}
	return entries, max(used, directorySize), nil
}
