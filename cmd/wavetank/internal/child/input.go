package child

import (
	"errors"
	"io"
	"os"
)

// Input is standard input as it stood at one time, for a program that is run more than once.
type Input struct {
	offset int64 // -1 unless it is a file
	pipe   pipeState
}

// pipeState is the zero value for all but a pipe.
type pipeState struct {
	unread int  // bytes
	open   bool // it has a writer
}

// MarkInput notes where standard input stands.
func MarkInput() Input {
	offset, err := os.Stdin.Seek(0, io.SeekCurrent)
	if err != nil {
		offset = -1
	}
	return Input{offset, stateOfPipe(os.Stdin)}
}

// Rewind lets another run read the same. It fails for a pipe that has been read from.
func (in Input) Rewind() error {
	if in.offset >= 0 {
		_, err := os.Stdin.Seek(in.offset, io.SeekStart)
		return err
	}
	now := stateOfPipe(os.Stdin)
	drained := in.pipe.open && now == pipeState{}
	if drained || now.unread < in.pipe.unread {
		return errors.New("the first run has used up the pipe on standard input: " +
			"redirect that from a file, which each run can read, or from /dev/null")
	}
	return nil
}
