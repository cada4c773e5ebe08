package program

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/wavetank/wavetank/internal/run/exit"
	"github.com/wavetank/wavetank/internal/run/record"
)

// checkWhole refuses a program that ends before its segments do, which would
// crash while it is loaded. Whatever else is wrong is left for exec to find.
func checkWhole(program string) error {
	file, err := os.Open(program)
	if err != nil {
		return nil // it may be executable but not readable
	}
	defer file.Close() //nolint:errcheck // it was only read
	info, err := file.Stat()
	if need := loadedSize(file); err == nil && need > uint64(info.Size()) {
		return fmt.Errorf("%s is truncated: it needs at least %d bytes, and has %d; build or copy it again",
			program, need, info.Size())
	}
	return nil
}

// loadedSize returns how much of a 64-bit ELF file the loader uses, and 0 for
// any other file. Package elf cannot tell, since it opens no truncated file.
func loadedSize(file io.ReaderAt) uint64 {
	read := func(offset uint64, into any) error {
		section := io.NewSectionReader(file, int64(offset), int64(binary.Size(into)))
		return binary.Read(section, binary.LittleEndian, into)
	}
	const elf64 = elf.ELFMAG + string(rune(elf.ELFCLASS64)) + string(rune(elf.ELFDATA2LSB))
	var header elf.Header64
	if err := read(0, &header); err != nil || string(header.Ident[:len(elf64)]) != elf64 {
		return 0
	}
	segments := make([]elf.Prog64, header.Phnum)
	size := header.Phoff + uint64(binary.Size(segments))
	if err := read(header.Phoff, segments); err == nil {
		for _, s := range segments {
			if elf.ProgType(s.Type) == elf.PT_LOAD && s.Filesz > 0 {
				size = max(size, s.Off+s.Filesz)
			}
		}
	}
	return size
}

// find looks a program up as a shell does.
func find(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err == nil || errors.Is(err, exec.ErrDot) { // a relative folder on PATH is the user's own choice
		return path, nil
	}
	status, reason := record.StatusCannotRun, errors.Unwrap(err).Error()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		status, reason = record.StatusNotFound, "no such program on PATH"
		if _, err := exec.LookPath("./" + name); err == nil {
			reason += "; for the one in this folder, write ./" + name
		}
	case errors.Is(err, fs.ErrNotExist):
		status, reason = record.StatusNotFound, "no such file"
	case errors.Is(err, fs.ErrPermission):
		reason = "no permission to execute it"
		if filepath.Ext(name) != "" {
			reason += "; if it is HIP source, end its name in .hip"
		}
	}
	return "", cannotRun(name, status, reason)
}

// cannotStart explains why a program that exists did not start.
func cannotStart(program string, err error) error {
	reason := err.Error()
	switch {
	case errors.Is(err, syscall.ENOEXEC):
		reason = "it is neither a program for this machine nor a script that starts with #!"
	case errors.Is(err, fs.ErrNotExist):
		reason = "its interpreter, or dynamic loader, does not exist"
	}
	return cannotRun(program, record.StatusCannotRun, reason)
}

func cannotRun(program string, status int, reason string) error {
	return exit.With(status, fmt.Errorf("cannot run %q: %s", program, reason))
}

// isProgram reports whether a file starts as a program or a script does.
func isProgram(path string) (bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close() //nolint:errcheck // it was only read
	head := make([]byte, len(elf.ELFMAG))
	_, _ = file.Read(head) // what is not read stays zero
	return string(head) == elf.ELFMAG || bytes.HasPrefix(head, []byte("#!")), nil
}
