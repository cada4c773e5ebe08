package record

import (
	"bytes"
	"debug/elf"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/wavetank/wavetank/internal/atomicfile"
)

// isStream reports whether a name stands for something open, or a device or
// pipe. Renaming a file onto that would destroy it.
func isStream(path string) bool {
	if standardStream(path) != nil || strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/") {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// standardStream serves the names that cannot simply be opened again: a socket
// refuses that, and a file would get a second position.
func standardStream(path string) *os.File {
	return map[string]*os.File{"/dev/stdout": os.Stdout, "/dev/stderr": os.Stderr}[path]
}

// followLinks returns the file that a name leads to, so that a link survives.
func followLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func writeOutput(path string, data []byte) error {
	if !isStream(path) {
		return atomicfile.Write(followLinks(path), data)
	}
	if stream := standardStream(path); stream != nil {
		_, err := stream.Write(data)
		return err
	}
	stream, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = stream.Write(data)
	return errors.Join(err, stream.Close())
}

func checkOutput(path string) error {
	if isStream(path) {
		return nil
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() || strings.HasSuffix(path, "/") {
		return errors.New("it is a folder")
	}
	if isProgram(path) {
		return errors.New("it is a program, and would be lost: --stats takes the name of a file to write")
	}
	return atomicfile.Check(followLinks(path))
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

// withoutPath drops a draft's name, which means nothing to the user, from an error.
func withoutPath(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	if e, ok := errors.AsType[*os.LinkError](err); ok {
		return e.Err
	}
	return err
}
