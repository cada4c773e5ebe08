package process

import (
	"slices"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
)

// A gpuChoice is a GPU, with the libraries that were in view when it was chosen.
type gpuChoice struct {
	codeobj.Choice
	libraries []string
}

// hintAtLateLibraries saves a hint for each library that was opened after the GPU was chosen, and has no code for it.
// Of such a library, HIP says only that a kernel is invalid.
func (l *Library) hintAtLateLibraries() {
	c := l.choice.Load()
	if c == nil {
		return
	}
	_, all := codeobj.FilesOfSelf()
	late := slices.DeleteFunc(all, func(path string) bool { return slices.Contains(c.libraries, path) })
	again, _ := codeobj.ChooseGPU(c.GPU, "", late...) // a library that lacks code is no error
	if hints := slices.Concat(again.Warnings, again.Hints); len(hints) > 0 {
		l.recorder.saveHints(slices.Concat(c.Hints, hints))
	}
}
