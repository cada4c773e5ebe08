package compile

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/wavetank/wavetank/internal/host/atomicfile"
)

// Language is the language of a [Source].
type Language int

// The languages, with the extensions that stand for them.
const (
	HIP      Language = iota + 1 // .hip and .cu
	OpenCL                       // .cl
	LLVMIR                       // .ll for text, .bc for bitcode
	Assembly                     // .s, which is not preprocessed
)

var extensions = map[string]Language{
	".hip": HIP, ".cu": HIP, ".cl": OpenCL, ".ll": LLVMIR, ".bc": LLVMIR, ".s": Assembly,
}

func (l Language) String() string {
	switch l {
	case HIP:
		return "HIP"
	case OpenCL:
		return "OpenCL C"
	case LLVMIR:
		return "LLVM IR"
	case Assembly:
		return "assembly"
	default:
		return fmt.Sprintf("Language(%d)", int(l))
	}
}

func (l Language) preprocessed() bool { return l == HIP || l == OpenCL }

const maxSourceSize = 256 << 20

// Source is one module of GPU code.
type Source struct {
	// Name is the path that diagnostics show. No such file need exist, but
	// #include "..." looks in its folder.
	Name     string
	Text     []byte
	Language Language // if zero, the extension of Name tells
	// VGPRForm asks that matrix instructions use no accumulation registers, in
	// the whole build. In LLVM IR, a kernel's attributes can ask instead.
	VGPRForm bool
}

// IsSource reports whether a path has the extension of a [Language].
func IsSource(path string) bool { return extensions[filepath.Ext(path)] != 0 }

// ReadSource reads a file of up to 256 MiB, whose extension tells its language.
func ReadSource(path string) (Source, error) {
	s, err := Source{Name: path}.resolved()
	if err == nil {
		s.Text, err = atomicfile.Read(path, maxSourceSize)
	}
	if err != nil {
		return Source{}, err
	}
	return s, nil
}

// resolved checks s, and fills in what it leaves out.
func (s Source) resolved() (Source, error) {
	if s.Language == 0 {
		s.Language = extensions[filepath.Ext(s.Name)]
	}
	switch {
	case s.Language < HIP || s.Language > Assembly:
		return s, fmt.Errorf("cannot tell the language of %q: end its name in .hip, .cl, .ll, .bc or .s", s.Name)
	case strings.ContainsAny(s.Name, "\x00\r\n"):
		return s, fmt.Errorf("the name %q holds a NUL or a line break: rename the source", s.Name)
	case len(s.Text) > maxSourceSize:
		return s, fmt.Errorf("%s is larger than the limit of %d MiB", s.Name, maxSourceSize>>20)
	case s.Name == "":
		s.Name = "source"
	}
	return s, nil
}
