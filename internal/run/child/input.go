package child

import (
	"errors"
	"io"
	"os"
)

// Input is standard input as it stood at one time, for a program that is run more than once.
type Input struct {
	offset  int64       // -1 unless it is a file
	wasRead func() bool // nil unless it is a pipe
}

// MarkInput notes where standard input stands.
func MarkInput() Input {
	if offset, err := os.Stdin.Seek(0, io.SeekCurrent); err == nil {
		return Input{offset: offset}
	}
	if info, err := os.Stdin.Stat(); err != nil || info.Mode()&os.ModeNamedPipe == 0 {
		return Input{offset: -1}
	}
	return Input{-1, watchInput()}
}

// Rewind lets another run read the same. It fails for a pipe that has been read from.
func (in Input) Rewind() error {
	if in.offset >= 0 {
		_, err := os.Stdin.Seek(in.offset, io.SeekStart)
		return err
	}
	if in.wasRead != nil && in.wasRead() {
		return errors.New("the first run has used up the pipe on standard input: " +
			"redirect that from a file, which each run can read, or from /dev/null")
	}
	return nil
}
