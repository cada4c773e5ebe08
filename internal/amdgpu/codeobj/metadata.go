package codeobj

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// KernelMetadata is a kernel's entry in amdhsa.kernels.
type KernelMetadata struct {
	Name         string   `msgpack:".name"`
	Symbol       string   `msgpack:".symbol"`
	KernargSize  uint32   `msgpack:".kernarg_segment_size"`
	KernargAlign uint32   `msgpack:".kernarg_segment_align"`
	GroupSize    uint32   `msgpack:".group_segment_fixed_size"`
	PrivateSize  uint32   `msgpack:".private_segment_fixed_size"`
	DynamicStack bool     `msgpack:".uses_dynamic_stack"`
	MaxWorkgroup uint32   `msgpack:".max_flat_workgroup_size"`
	Workgroup    []uint32 `msgpack:".reqd_workgroup_size"` // if only one size will do
	Lanes        uint32   `msgpack:".wavefront_size"`
	SGPRs        uint32   `msgpack:".sgpr_count"`
	VGPRs        uint32   `msgpack:".vgpr_count"`
	AGPRs        uint32   `msgpack:".agpr_count"`
	Args         []Arg    `msgpack:".args"`
}

// Arg is a kernel argument, explicit or hidden.
type Arg struct {
	Name         string `msgpack:".name"` // often empty
	Offset       uint32 `msgpack:".offset"`
	Size         uint32 `msgpack:".size"`
	Kind         string `msgpack:".value_kind"`    // such as by_value or hidden_block_count_x
	Type         string `msgpack:".type_name"`     // only OpenCL gives it
	PointeeAlign uint32 `msgpack:".pointee_align"` // of a dynamic_shared_pointer
}

// document is the MessagePack in an NT_AMDGPU_METADATA note.
type document struct {
	Kernels []KernelMetadata `msgpack:"amdhsa.kernels"`
	Printf  []string         `msgpack:"amdhsa.printf"`
}

// metadata joins all of a file's documents. The linker leaves one for each object that it was given.
type metadata struct {
	kernels map[string]KernelMetadata // by [Kernel.Name]
	printf  []string
}

// lazyMetadata decodes at its first call.
type lazyMetadata func() (metadata, error)

const (
	metadataOwner    = "AMDGPU\x00"
	metadataNoteType = 32

	maxMetadataDepth  = 16
	maxMetadataValues = 1 << 24
)

// readNotes keeps the metadata compressed. It can be a quarter of the file, repeats itself, and is seldom needed.
func (o *Object) readNotes(f *elfFile) error {
	var documents [][]byte
	for _, section := range f.sectionsOf(elf.SHT_NOTE) {
		notes, err := f.read("a note section", section.Off, section.Size)
		if err != nil {
			return err
		}
		for len(notes) > 0 {
			var n note
			n, notes, err = cutNote(notes)
			if err != nil {
				return err
			}
			if n.owner == metadataOwner && n.kind == metadataNoteType {
				documents = append(documents, bytes.Clone(s2.Encode(nil, n.content)))
			}
		}
	}
	o.metadata = sync.OnceValues(func() (metadata, error) { return decodeDocuments(documents) })
	return nil
}

func (o *Object) decodeMetadata(*elfFile) error {
	_, err := o.metadata()
	return err
}

func decodeDocuments(documents [][]byte) (metadata, error) {
	all := metadata{kernels: map[string]KernelMetadata{}}
	shape := shapeCheck{values: maxMetadataValues}
	for _, compressed := range documents {
		var d document
		encoded, _ := s2.Decode(nil, compressed) // we compressed it
		err := shape.check(encoded)
		if err == nil {
			err = msgpack.Unmarshal(encoded, &d)
		}
		if err != nil {
			return metadata{}, fmt.Errorf("its kernel metadata is damaged: %w", err)
		}
		for _, k := range d.Kernels {
			all.kernels[strings.TrimSuffix(k.Symbol, descriptorSuffix)] = k
		}
		all.printf = append(all.printf, d.Printf...)
	}
	return all, nil
}

type note struct {
	owner   string
	kind    uint32
	content []byte
}

// cutNote splits the first ELF note from those after it.
func cutNote(notes []byte) (n note, rest []byte, err error) {
	var header struct{ OwnerSize, ContentSize, Kind uint32 }
	headerSize, err := binary.Decode(notes, binary.LittleEndian, &header)
	ownerEnd := uint64(headerSize) + uint64(header.OwnerSize)
	contentAt := alignUp(ownerEnd, 4)
	end := contentAt + uint64(header.ContentSize)
	if err != nil || end > uint64(len(notes)) {
		return note{}, nil, errors.New("a note runs past the end of its section")
	}
	n = note{owner: string(notes[headerSize:ownerEnd]), kind: header.Kind, content: notes[contentAt:end]}
	return n, notes[min(alignUp(end, 4), uint64(len(notes))):], nil
}

// shapeCheck vets MessagePack before it is decoded, since the decoder
// allocates whatever a length claims and recurses without bound.
type shapeCheck struct {
	values  int // that may still be met
	input   *bytes.Reader
	decoder *msgpack.Decoder
}

func (c *shapeCheck) check(document []byte) error {
	c.input = bytes.NewReader(document)
	c.decoder = msgpack.NewDecoder(c.input)
	return c.value(1)
}

func (c *shapeCheck) value(depth int) error {
	c.values--
	if c.values < 0 {
		return fmt.Errorf("it has more than %d values", maxMetadataValues)
	}
	if depth > maxMetadataDepth {
		return fmt.Errorf("it is nested more than %d deep", maxMetadataDepth)
	}
	children, err := c.open()
	for ; err == nil && children > 0; children-- {
		err = c.value(depth + 1)
	}
	return err
}

// open passes a scalar, or the header of a container, whose values it counts.
func (c *shapeCheck) open() (children int, err error) {
	code, err := c.decoder.PeekCode()
	switch {
	case err != nil:
		return 0, io.ErrUnexpectedEOF
	case msgpcode.IsFixedArray(code) || code == msgpcode.Array16 || code == msgpcode.Array32:
		return c.decoder.DecodeArrayLen()
	case msgpcode.IsFixedMap(code) || code == msgpcode.Map16 || code == msgpcode.Map32:
		pairs, err := c.decoder.DecodeMapLen()
		return 2 * pairs, err
	case msgpcode.IsString(code) || msgpcode.IsBin(code):
		size, err := c.decoder.DecodeBytesLen()
		if err != nil || size > c.input.Len() {
			return 0, io.ErrUnexpectedEOF
		}
		_, err = c.input.Seek(int64(size), io.SeekCurrent)
		return 0, err
	case msgpcode.IsExt(code):
		return 0, errors.New("it has an extension value")
	default:
		return 0, c.decoder.Skip()
	}
}
