// Package atomicfile reads and writes files whole: a reader sees all of one, or what was there before.
// A symbolic link survives, and a device or a pipe is written to and not replaced.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Write replaces a file.
func Write(path string, data []byte) error {
	if stream := standardStreams[path]; stream != nil {
		_, err := stream.Write(data)
		return failure(path, err)
	} else if IsStream(path) {
		return failure(path, appendTo(path, data))
	}
	target, draft := draftFor(path)
	mode := fs.FileMode(0o666)
	if old, err := os.Stat(target); err == nil {
		mode = old.Mode().Perm() // a private file stays private
	}
	return replace(path, target, draft, data, mode)
}

// WritePrivate replaces a file with one that only the user can read or write. It follows no link.
func WritePrivate(path string, data []byte) error {
	return replace(path, path, draftBeside(path), data, 0o600)
}

func replace(path, target, draft string, data []byte, mode fs.FileMode) error {
	err := os.WriteFile(draft, data, mode)
	if err == nil {
		err = os.Rename(draft, target)
	}
	if err != nil {
		_ = os.Remove(draft)
	}
	return failure(path, err)
}

// Check returns the error, if any, with which [Write] would fail to begin.
func Check(path string) error {
	if IsStream(path) {
		return nil
	} else if info, err := os.Stat(path); err == nil && info.IsDir() || strings.HasSuffix(path, "/") {
		return failure(path, errors.New("it is a folder"))
	}
	_, draft := draftFor(path)
	if err := os.WriteFile(draft, nil, 0o666); err != nil {
		return failure(path, err)
	}
	return os.Remove(draft)
}

// These cannot simply be opened again: a socket refuses that, and a file would get a second position.
var standardStreams = map[string]*os.File{"/dev/stdout": os.Stdout, "/dev/stderr": os.Stderr}

// IsStream reports whether a name stands for something open, or a device or pipe.
func IsStream(path string) bool {
	if standardStreams[path] != nil || strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/") {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

func appendTo(path string, data []byte) error {
	stream, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = stream.Write(data)
	return errors.Join(err, stream.Close())
}

// draftFor returns the file that a name leads to, and a new name beside that.
func draftFor(path string) (target, draft string) {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	return path, draftBeside(path)
}

func draftBeside(path string) string {
	return filepath.Join(filepath.Dir(path), ".wavetank-"+rand.Text())
}

// failure wraps only the cause, without a draft's name, which means nothing to the user.
func failure(path string, err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	} else if e, ok := errors.AsType[*os.LinkError](err); ok {
		err = e.Err
	} else if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
