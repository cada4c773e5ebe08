package record

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"

	"github.com/wavetank/wavetank/internal/atomicfile"
)

// CheckOutput tells whether a report is likely to be written, so that a mistyped name costs no long run. It changes no file.
func CheckOutput(path string) error {
	if err := atomicfile.Check(path); err != nil {
		return err
	} else if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && isProgram(path) {
		return fmt.Errorf("cannot write %s: it is a program, and would be lost: the flag takes the name of a file to write", path)
	}
	return nil
}

// isProgram catches the slip in `wavetank run --stats ./app ./input`.
func isProgram(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close() //nolint:errcheck // it was only read
	head := make([]byte, len(elf.ELFMAG))
	_, _ = file.Read(head) // what is not read stays zero
	return string(head) == elf.ELFMAG || bytes.HasPrefix(head, []byte("#!"))
}
