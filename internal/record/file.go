package record

import (
	"bytes"
	"debug/elf"
	"errors"
	"os"

	"github.com/wavetank/wavetank/internal/atomicfile"
)

func checkOutput(path string) error {
	if err := atomicfile.Check(path); err != nil {
		return errors.Unwrap(err)
	} else if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && isProgram(path) {
		return errors.New("it is a program, and would be lost: --stats takes the name of a file to write")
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
