package spec

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/host/textfile"
)

// Limits for a file with all that it includes.
const (
	maxBytes    = 2 << 20
	maxLines    = 200_000 // of each
	maxIncludes = 1000
)

var includeLine = regexp.MustCompile(`^include\s*:\s*["']?(.*?)["']?\s*(\s#.*)?$`)

// A source is a file with the text of its includes spliced in, so that anchors cross files.
type source struct {
	text     strings.Builder
	origins  []origin // of each line
	open     []os.FileInfo
	includes int
}

type origin struct {
	file string
	line int
}

// origin takes a line of the whole text, from 1.
func (s *source) origin(line int) origin { return s.origins[min(max(line, 1), len(s.origins))-1] }

func (s *source) where(line int) string {
	o := s.origin(line)
	return fmt.Sprintf("%s:%d", o.file, o.line)
}

func (s *source) read(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.IsDir() || len(s.open) > 0 && !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file", path)
	case slices.ContainsFunc(s.open, func(outer os.FileInfo) bool { return os.SameFile(outer, info) }):
		return fmt.Errorf("%s includes itself: remove one include of the cycle", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // it is only read
	s.open = append(s.open, info)
	defer func() { s.open = s.open[:len(s.open)-1] }()

	for line, err := range textfile.Lines(path, file, maxLines) {
		if err != nil {
			return err
		}
		if err := s.add(line); err != nil {
			return fmt.Errorf("%s: %w", line.Where(), err)
		}
	}
	return nil
}

func (s *source) add(line textfile.Line) error {
	match := includeLine.FindStringSubmatch(line.Text)
	if match == nil {
		s.text.WriteString(textfile.Plain(line.Text) + "\n")
		s.origins = append(s.origins, origin{line.File, line.Number})
		if s.text.Len() > maxBytes {
			return fmt.Errorf("the text is past the limit of %d MiB, with its includes", maxBytes>>20)
		}
		return nil
	}
	s.includes++
	if s.includes > maxIncludes {
		return fmt.Errorf("there are more than %d includes", maxIncludes)
	}
	switch path := match[1]; {
	case path == "":
		return errors.New("name one file after include:, on the same line")
	case filepath.IsAbs(path):
		return s.read(path)
	default:
		return s.read(filepath.Join(filepath.Dir(line.File), path))
	}
}
