// Package inspect describes the emulated GPU and the GPU code in a file, without running anything. It has what
// 'wavetank info', 'wavetank disasm' and 'wavetank isa' print, each in the file of that name.
package inspect

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// openCode opens a file that must hold code for a GPU, or for any emulated one if that is nil.
func openCode(path string, gpu *target.GPU) (*codeobj.File, error) {
	f, err := codeobj.Open(path)
	if err != nil {
		return nil, err
	}
	if err := checkCode(f, path, gpu); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func checkCode(f *codeobj.File, path string, gpu *target.GPU) error {
	if len(f.Entries) == 0 {
		return fmt.Errorf("%s holds no GPU code: give a HIP program or library, an offload bundle or a code object",
			path)
	}
	return f.Check(path, gpu)
}

// buffered gives write a buffer in front of w.
func buffered(w io.Writer, write func(io.Writer) error) error {
	out := bufio.NewWriter(w)
	err := write(out)
	return errors.Join(err, out.Flush())
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
