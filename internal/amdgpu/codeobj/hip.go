package codeobj

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// These start the names of files. A Python package that brings its own copy may put a hash after them.
const (
	hipLibrary    = "libamdhip64"
	openCLLibrary = "libamdocl64" // it shares HIP's table of targets
)

// OldRuntimeIsLoaded reports whether the calling process has a HIP or OpenCL runtime from before ROCm 6.4,
// which it tells by their knowing no generic target.
func OldRuntimeIsLoaded() bool {
	_, libraries := FilesOfSelf()
	return slices.ContainsFunc(libraries, func(path string) bool {
		name := filepath.Base(path)
		isRuntime := strings.HasPrefix(name, hipLibrary) || strings.HasPrefix(name, openCLLibrary)
		return isRuntime && !readHIPRuntime(path).names(target.GFX1100.Generic)
	})
}

// hipRuntime is a copy of that library. It has no call that lists the GPUs it
// supports, and distributions add to them, but it names each among its
// constants. The zero value is taken to support everything.
type hipRuntime struct {
	path      string
	constants []byte
}

func readHIPRuntime(path string) hipRuntime {
	file, s, err := openSource(path)
	if err != nil {
		return hipRuntime{}
	}
	defer file.Close() //nolint:errcheck // it was only read
	f, err := openELF(s)
	if err != nil {
		return hipRuntime{}
	}
	if err := f.readSections(); err != nil {
		return hipRuntime{}
	}
	section, _, _ := f.section(".rodata")
	constants, _ := f.read("constants", section.Off, section.Size)
	if !bytes.Contains(constants, []byte("gfx9")) {
		return hipRuntime{} // it keeps its names elsewhere
	}
	return hipRuntime{path, constants}
}

func (r hipRuntime) knows(g *target.GPU) bool { return r.names(g.Name) }

func (r hipRuntime) names(processor string) bool {
	return r.constants == nil || bytes.Contains(r.constants, []byte(processor+"\x00"))
}

func (r hipRuntime) unknown(g *target.GPU) error {
	remedy := "use a newer HIP (installing.md in the manual says how)"
	if i := slices.IndexFunc(target.All(), r.knows); i >= 0 {
		remedy += ", or build and run the program for " + target.All()[i].Name
	}
	return fmt.Errorf("this HIP runtime, %s, does not know %s: %s", r.path, g.Name, remedy)
}

// predatesVersion5 reports whether the runtime is HIP 5.2 or older, going by its file's name.
func (r hipRuntime) predatesVersion5() bool {
	var major, minor int
	_, err := fmt.Sscanf(filepath.Base(r.path), hipLibrary+".so.%d.%d", &major, &minor)
	return err == nil && (major < 5 || major == 5 && minor <= 2)
}
