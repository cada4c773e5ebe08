package hsa

import (
	"debug/elf"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Needs are what the GPUs claim only to the programs that cannot do without it.
type Needs struct {
	// Images makes HIP 5 and 6 compile their image kernels too, so that they start more slowly.
	Images bool
	// LargeBAR says that the host can reach device memory. OpenCL otherwise maps fresh pages over a coarse-grained
	// SVM buffer, whose address is that of its contents here. HIP would write there, unseen by the checks.
	LargeBAR bool
}

// NeedsOf returns those of a process with these files.
func NeedsOf(files []string) Needs {
	return Needs{Images: needsImages(files), LargeBAR: hasLibrary(files, "libamdocl")}
}

func hasLibrary(files []string, name string) bool {
	return slices.ContainsFunc(files, func(path string) bool { return strings.HasPrefix(filepath.Base(path), name) })
}

// imageCalls has the calls that need images, for each release of HIP that asks the GPU whether it has them.
// HIP 5 refuses pitched memory without them too.
var imageCalls = map[string]*regexp.Regexp{
	"libamdhip64.so.5": regexp.MustCompile(arraysAndTextures + `|^hip(MallocPitch|MemAllocPitch|Malloc3D)$`),
	"libamdhip64.so.6": regexp.MustCompile(arraysAndTextures),
}

const arraysAndTextures = `^hip(Malloc\w*Array|\w*Array\w*Create|` +
	`CreateTextureObject|TexObjectCreate|BindTexture|TexRefSet)`

func needsImages(files []string) bool {
	for hip, pattern := range imageCalls {
		if !hasLibrary(files, hip) {
			continue
		}
		var calls []elf.ImportedSymbol
		for _, path := range files {
			calls = append(calls, importsOfClient(path, hip)...)
		}
		// With no client in sight, HIP is used through dlsym, and any call may come.
		return len(calls) == 0 ||
			slices.ContainsFunc(calls, func(s elf.ImportedSymbol) bool { return pattern.MatchString(s.Name) })
	}
	return true
}

// importsOfClient returns all that a file imports, if it can be read and is linked to library.
func importsOfClient(path, library string) []elf.ImportedSymbol {
	file, err := elf.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close() //nolint:errcheck // it was only read
	if needed, _ := file.ImportedLibraries(); !slices.Contains(needed, library) {
		return nil
	}
	symbols, _ := file.ImportedSymbols()
	return symbols
}
