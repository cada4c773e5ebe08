package codeobj

import (
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	osABIHSA = 64 // ELFOSABI_AMDGPU_HSA

	// The ELF header's ABI version counts from code object version 2.
	firstVersion  = 2
	oldestVersion = 4
	newestVersion = 6

	maxSegments = 64
	maxSections = 1 << 12 // a linker merges them, so a dozen is usual
	maxAlign    = 1 << 30
)

// Parse reads all of a code object. The result refers to data, until it is [Object.Placed].
func Parse(data []byte) (*Object, error) {
	return parse(inMemory(data), slices.Concat(loadingSteps, []step{(*Object).readLabels, (*Object).decodeMetadata}))
}

// Skim reads what it takes to load a code object, whose kernels may number thousands and never run. The
// result has no labels. Its metadata is decoded when that is first asked for, and is empty if it is damaged.
func Skim(data []byte) (*Object, error) { return parse(inMemory(data), loadingSteps) }

// A step reads a part of a file, after those that come before it.
type step func(*Object, *elfFile) error

var (
	headerSteps  = []step{(*Object).identify, (*Object).checkSections, (*Object).readSegments}
	loadingSteps = slices.Concat(headerSteps, []step{(*Object).readSymbols, (*Object).readNotes, (*Object).readKernels})
)

func parse(s source, steps []step) (o *Object, err error) {
	defer func() {
		if err != nil && !errors.Is(err, ErrIncompatible) {
			err = fmt.Errorf("invalid code object: %w", err)
		}
	}()
	if s.size > MaxObjectSize {
		return nil, fmt.Errorf("it has %d bytes, past the limit of %d", s.size, MaxObjectSize)
	}
	if !s.startsWith(0, elf64Magic) {
		return nil, foreign(s)
	}
	f, err := openELF(s)
	if err != nil {
		return nil, err
	}
	o = &Object{Align: PageSize}
	for _, step := range steps {
		if err := step(o, f); err != nil {
			return nil, err
		}
	}
	return o, nil
}

// foreign says what s is, given that it is no 64-bit ELF file.
func foreign(s source) error {
	switch {
	case s.size == 0:
		return errors.New("it is empty")
	case s.size < uint64(len(elf64Magic)):
		return fmt.Errorf("it is truncated: it has only %d bytes", s.size)
	case s.startsWith(0, elf.ELFMAG):
		return errors.New("it is a 32-bit or big-endian ELF file, so not for an AMD GPU")
	case isBundle(s, 0):
		return errors.New("it is an offload bundle: " +
			"unpack it with clang-offload-bundler, or compile with --no-gpu-bundle-output")
	case s.startsWith(0, "BC\xc0\xde"):
		return errors.New("it is LLVM bitcode: compile and link it first")
	default:
		return errors.New("it is not an ELF file")
	}
}

func (o *Object) identify(f *elfFile) error {
	h := f.header
	o.Version, o.Target = versionOf(h), targetOf(h)
	switch machine, abi := elf.Machine(h.Machine), h.Ident[elf.EI_OSABI]; {
	case machine != elf.EM_AMDGPU:
		return fmt.Errorf("it is for %v, not for an AMD GPU", machine)
	case abi != osABIHSA:
		return fmt.Errorf("its OS ABI is %d, not HSA's: compile it for amdgcn-amd-amdhsa", abi)
	case o.Version < oldestVersion || o.Version > newestVersion:
		return fmt.Errorf("it has version %d, and Wavetank reads %d to %d: compile it with -mcode-object-version=%[2]d",
			o.Version, oldestVersion, newestVersion)
	case elf.Type(h.Type) != elf.ET_DYN:
		return fmt.Errorf("its type is %v, not a shared object: link it with ld.lld -shared", elf.Type(h.Type))
	}
	if err := checkTargets("it", []TargetID{o.Target}, nil); err != nil {
		return fmt.Errorf("%w: %w", ErrIncompatible, err)
	}
	return nil
}

func versionOf(h elf.Header64) int { return firstVersion + int(h.Ident[elf.EI_ABIVERSION]) }

// checkSections reads the section table, and makes sure that reading every
// section would cost no more than reading the file.
func (*Object) checkSections(f *elfFile) error {
	if err := f.readSections(); err != nil {
		return err
	}
	if n := len(f.sections); n > maxSections {
		return fmt.Errorf("it has %d sections, past the limit of %d", n, maxSections)
	}
	var total uint64
	for i, s := range f.sections {
		if kind := elf.SectionType(s.Type); kind == elf.SHT_NULL || kind == elf.SHT_NOBITS {
			continue
		}
		if err := f.holds(fmt.Sprintf("section %d", i), s.Off, s.Size); err != nil {
			return err
		}
		total += s.Size
		if total > f.size {
			return errors.New("its sections overlap")
		}
	}
	if len(f.sectionsOf(elf.SHT_DYNSYM)) == 0 {
		return errors.New("it has no section of dynamic symbols")
	}
	return nil
}

func (o *Object) readSegments(f *elfFile) error {
	h := f.header
	if uint64(h.Phentsize) != sizeOf[elf.Prog64]() || h.Phnum > maxSegments {
		return fmt.Errorf("it has %d program headers of %d bytes; the limit is %d, of %d bytes",
			h.Phnum, h.Phentsize, maxSegments, sizeOf[elf.Prog64]())
	}
	headers, err := readTable[elf.Prog64](f.source, "the program header table", h.Phoff, uint64(h.Phnum))
	if err != nil {
		return err
	}
	var end, stored uint64
	for i, p := range headers {
		if elf.ProgType(p.Type) != elf.PT_LOAD || p.Memsz == 0 {
			continue
		}
		switch {
		case !fits(p.Vaddr, p.Memsz, MaxImageSize):
			return fmt.Errorf("segment %d ends past the limit of %d GiB", i, MaxImageSize>>30)
		case p.Filesz > p.Memsz:
			return fmt.Errorf("segment %d is larger in the file than in memory", i)
		case p.Vaddr < end:
			return fmt.Errorf("segment %d starts before the previous one ends", i)
		case p.Align > maxAlign || p.Align&(p.Align-1) != 0:
			return fmt.Errorf("segment %d has an alignment of %d, which is no power of two up to %d", i, p.Align, maxAlign)
		}
		if err := f.holds(fmt.Sprintf("segment %d", i), p.Off, p.Filesz); err != nil {
			return err
		}
		var data []byte // a file's headers can be checked without reading the rest
		if f.data != nil {
			data = f.data[p.Off:][:p.Filesz:p.Filesz]
		}
		stored += p.Filesz
		if stored > 2*f.size { // neighbours may share a page
			return errors.New("its segments overlap in the file")
		}
		flags := elf.ProgFlag(p.Flags)
		o.Segments = append(o.Segments, Segment{
			Offset: p.Vaddr, Size: p.Memsz, FileOffset: p.Off, Data: data,
			Writable: flags&elf.PF_W != 0, Executable: flags&elf.PF_X != 0,
		})
		end = p.Vaddr + p.Memsz
		o.Align = max(o.Align, p.Align)
	}
	if end == 0 {
		return errors.New("it has nothing to load")
	}
	o.Size = alignUp(end, PageSize)
	return nil
}

// readSymbols reads the dynamic symbols, the relocations that refer to them, and the other functions.
func (o *Object) readSymbols(f *elfFile) error {
	dynamic, err := f.symbols(elf.SHT_DYNSYM, func(elf.Sym64) bool { return true })
	if err != nil {
		return err
	}
	o.byName = make(map[string]int, len(dynamic))
	for _, s := range dynamic {
		if s.undefined() || s.absolute() {
			continue
		}
		symbol, loaded := o.symbol(s)
		if !loaded {
			return fmt.Errorf("symbol %q lies outside its segments", s.name)
		}
		o.byName[s.name] = len(o.Symbols)
		o.Symbols = append(o.Symbols, symbol)
	}
	if err := o.readFunctions(f); err != nil {
		return err
	}
	return o.readRelocations(f, dynamic)
}

func (o *Object) readFunctions(f *elfFile) error {
	known := map[uint64]bool{}
	add := func(s Symbol) {
		if s.Kind == Function && !known[s.Offset] {
			known[s.Offset] = true
			o.functions = append(o.functions, s)
		}
	}
	for _, s := range o.Symbols {
		add(s)
	}
	local, err := f.symbols(elf.SHT_SYMTAB, func(s elf.Sym64) bool {
		return elf.ST_TYPE(s.Info) == elf.STT_FUNC && !known[s.Value]
	})
	for _, s := range local {
		if symbol, loaded := o.symbol(s); loaded && !s.undefined() {
			add(symbol)
		}
	}
	slices.SortFunc(o.functions, func(a, b Symbol) int { return cmp.Compare(a.Offset, b.Offset) })
	return err
}

// readLabels reads what only a listing needs.
func (o *Object) readLabels(f *elfFile) error {
	o.texts = o.findTexts(f)
	o.labels = map[uint64]string{}
	for _, table := range []elf.SectionType{elf.SHT_DYNSYM, elf.SHT_SYMTAB} {
		untyped, err := f.symbols(table, func(s elf.Sym64) bool { return elf.ST_TYPE(s.Info) == elf.STT_NOTYPE })
		if err != nil {
			return err
		}
		for _, s := range untyped {
			if o.segmentOf(s.Value, s.Size) == nil || s.name == "" || s.undefined() || s.absolute() {
				continue
			}
			if other, ok := o.labels[s.Value]; !ok || s.name < other { // LLVM's choice among several
				o.labels[s.Value] = s.name
			}
		}
	}
	return nil
}

func (o *Object) symbol(s elfSymbol) (symbol Symbol, loaded bool) {
	segment := o.segmentOf(s.Value, s.Size)
	if segment == nil {
		return Symbol{}, false
	}
	symbol = Symbol{Name: s.name, Offset: s.Value, Size: s.Size, ReadOnly: !segment.Writable}
	if elf.ST_TYPE(s.Info) == elf.STT_FUNC {
		symbol.Kind = Function
	} else if strings.HasSuffix(s.name, descriptorSuffix) {
		symbol.Kind = KernelDescriptor
	}
	return symbol, true
}

func (o *Object) readKernels(*elfFile) (err error) {
	for _, s := range o.Symbols {
		if s.Kind != KernelDescriptor {
			continue
		}
		k := Kernel{Name: strings.TrimSuffix(s.Name, descriptorSuffix), Offset: s.Offset, metadata: o.metadata}
		k.Descriptor, err = o.descriptorAt(s.Offset)
		if err != nil {
			return fmt.Errorf("kernel %q: %w", k.Name, err)
		}
		o.Kernels = append(o.Kernels, k)
	}
	slices.SortStableFunc(o.Kernels, func(a, b Kernel) int { return cmp.Compare(a.Offset, b.Offset) })
	return nil
}

func (o *Object) descriptorAt(offset uint64) (Descriptor, error) {
	const instructionSize = 4 // the least, and its alignment
	s := o.segmentOf(offset, DescriptorSize)
	if s == nil || !fits(offset-s.Offset, DescriptorSize, uint64(len(s.Data))) {
		return Descriptor{}, errors.New("its descriptor is not all in the file")
	}
	d := Descriptor(s.Data[offset-s.Offset:])
	entry := d.Entry(offset)
	if code := o.segmentOf(entry, instructionSize); code == nil || !code.Executable || entry%instructionSize != 0 {
		return Descriptor{}, fmt.Errorf("its entry, at %#x, is not the start of an instruction", entry)
	}
	return d, nil
}
