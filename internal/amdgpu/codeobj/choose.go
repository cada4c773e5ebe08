package codeobj

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/host/loaded"
)

// Choice is the GPU to emulate for a process.
type Choice struct {
	GPU *target.GPU
	// Warnings tell of code in the process that will not run on it.
	Warnings []error
	// Hints tell of libraries that would find no kernels to load for it. Many programs never have them try.
	Hints []error
}

// ChooseGPU picks the GPU for a program and its libraries. That is wish, unless
// it is nil. Otherwise it is the first emulated GPU that the program holds code
// for, that HIP knows, and that the most libraries hold code for.
//
// It fails, saying what to do, if the program holds code but none for that GPU,
// or if a HIP runtime among the libraries does not know it. Either would
// otherwise reach the user as "no device", or as an abort.
func ChooseGPU(wish *target.GPU, program string, libraries ...string) (Choice, error) {
	var p process
	p.inspect(program)
	gpus := candidates(wish)
	if len(p.holders) > 0 {
		own := p.holders[0]
		if err := checkTargets(own.path, own.targets, wish); err != nil {
			return Choice{}, target.UnsupportedError{Cause: err}
		}
		gpus = Suited(gpus, own.targets)
	}
	for _, path := range libraries {
		p.inspect(path)
		p.inspectKernelFolder(path)
	}
	known := slices.DeleteFunc(slices.Clone(gpus), func(g *target.GPU) bool { return !p.hip.knows(g) })
	if len(known) == 0 {
		return Choice{}, target.UnsupportedError{Cause: p.hip.unknown(gpus[0])}
	}
	best := slices.MaxFunc(known, func(a, b *target.GPU) int { return p.holdersFor(a) - p.holdersFor(b) })
	var hints []error
	for _, h := range p.holders {
		if err := checkTargets(h.path, h.targets, best); err != nil && h.isFolder {
			hints = append(hints, err)
		} else if err != nil {
			p.warnings = append(p.warnings, err)
		} else if h.version > oldestVersion && p.hip.predatesVersion5() {
			p.warnings = append(p.warnings, fmt.Errorf(
				"%s holds code objects of version %d, which %s cannot launch: "+
					"build it with -mcode-object-version=%d, or use a newer HIP",
				h.path, h.version, p.hip.path, oldestVersion))
		}
	}
	return Choice{GPU: best, Warnings: p.warnings, Hints: hints}, nil
}

// FilesOfSelf returns the calling process's program, and the libraries that it
// has loaded. Without /proc it knows of none.
func FilesOfSelf() (program string, libraries []string) {
	program, _ = os.Executable()
	return program, slices.DeleteFunc(loaded.Files(), func(path string) bool { return path == program })
}

// process is what a process's files say about the GPU that it needs.
type process struct {
	holders  []holder
	hip      hipRuntime
	warnings []error
}

// holder is a file with GPU code, or a folder of such files.
type holder struct {
	isFolder bool
	path     string
	targets  []TargetID
	version  int // of its first code object, or 0; one compiler made them all
}

func (p *process) inspect(path string) {
	if strings.HasPrefix(filepath.Base(path), hipLibrary) {
		p.hip = readHIPRuntime(path)
		return
	}
	f, err := Open(path)
	if err != nil {
		// A file that was deleted, or that may only be executed, is nobody's mistake.
		if _, inaccessible := errors.AsType[*fs.PathError](err); !inaccessible {
			p.warnings = append(p.warnings, err)
		}
		return
	}
	defer f.Close() //nolint:errcheck // it was only read
	if len(f.Entries) == 0 {
		return
	}
	h := holder{path: path, targets: f.Targets()}
	ident, _ := f.Entries[0].head(elf.EI_NIDENT)
	if len(ident) == elf.EI_NIDENT && bytes.HasPrefix(ident, []byte(elf64Magic)) {
		h.version = versionOf(elf.Header64{Ident: [elf.EI_NIDENT]byte(ident)})
	}
	p.holders = append(p.holders, h)
}

var processorInName = regexp.MustCompile(`gfx[0-9a-f]{3,4}`)

// inspectKernelFolder follows ROCm's custom, by which libNAME.so keeps kernels in the folder NAME/library beside
// it, in files or folders that are named for their GPUs.
func (p *process) inspectKernelFolder(library string) {
	name, _, _ := strings.Cut(strings.TrimPrefix(filepath.Base(library), "lib"), ".so")
	h := holder{isFolder: true, path: filepath.Join(filepath.Dir(library), name, "library")}
	files, _ := os.ReadDir(h.path) // most libraries have none
	for _, file := range files {
		if processor := processorInName.FindString(file.Name()); processor != "" {
			h.targets = append(h.targets, TargetID(processor))
		}
	}
	if len(h.targets) > 0 {
		h.targets = slices.Compact(slices.Sorted(slices.Values(h.targets)))
		p.holders = append(p.holders, h)
	}
}

func (p *process) holdersFor(g *target.GPU) (n int) {
	for _, h := range p.holders {
		n += len(Suited([]*target.GPU{g}, h.targets))
	}
	return n
}
