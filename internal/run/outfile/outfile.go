// Package outfile looks after the files that a command writes. Before a long run it finds out whether they can be
// written without loss, and during the run it keeps them up to date.
package outfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/wavetank/wavetank/compile"
	"github.com/wavetank/wavetank/internal/format/filekind"
	"github.com/wavetank/wavetank/internal/format/npy"
	"github.com/wavetank/wavetank/internal/host/atomicfile"
	"github.com/wavetank/wavetank/internal/run/settings"
)

// A File is one that a command means to write.
type File struct {
	Flag string // that names it
	Path string // empty if it is not asked for
	Kind filekind.Kind
}

// Check fails if one of a command's outputs cannot be written, or would replace an input, another output, or a
// file of another kind. Pipes and devices replace nothing, so they may be named any number of times.
func Check(outputs []File, inputs ...string) error {
	var earlier []File
	for _, f := range outputs {
		if f.Path == "" || atomicfile.IsStream(f.Path) {
			continue
		}
		if err := atomicfile.Check(f.Path); err != nil {
			return err
		}
		if err := f.check(earlier, inputs); err != nil {
			return fmt.Errorf("cannot write %s, %w", f.Path, err)
		}
		earlier = append(earlier, f)
	}
	return nil
}

// CheckWithReports is [Check] for a command's own outputs together with the reports that the settings ask for.
func CheckWithReports(s settings.Settings, own []File, inputs ...string) error {
	reports := []File{
		{Flag: "--stats", Path: s.Stats, Kind: filekind.Statistics},
		{Flag: "--report", Path: s.Report, Kind: filekind.Findings},
	}
	return Check(slices.Concat(reports, own), slices.Concat(inputs, []string{s.Suppressions})...)
}

func (f File) check(others []File, inputs []string) error {
	advice := fmt.Sprintf("%s takes the name of a file to write", f.Flag)
	if compile.IsSource(f.Path) {
		return errors.New("which is the name of source: " + advice)
	}
	for _, other := range others {
		if isSame(f.Path, other.Path) {
			return fmt.Errorf("which both %s and %s name: give each a file of its own", other.Flag, f.Flag)
		}
	}
	existing, err := os.Stat(f.Path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if slices.ContainsFunc(inputs, func(input string) bool { return isSame(f.Path, input) }) {
		return fmt.Errorf("which is also an input: %s, so choose another", advice)
	}
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil && os.SameFile(existing, info) {
			return fmt.Errorf("to which %s goes too: choose another name, or give %s %[1]s", stream.Name(), f.Flag)
		}
	}
	found, err := kindOf(f.Path)
	if err != nil {
		return fmt.Errorf("which may be a file to keep: %w", err)
	}
	if !f.mayReplace(found) {
		return fmt.Errorf("since it is %s and not %s, and would be lost: %s; choose another, or remove the file",
			found, f.Kind, advice)
	}
	return nil
}

func (f File) mayReplace(found filekind.Kind) bool {
	// A kernel's bytes may happen to be text.
	isText := found == filekind.Text || found == filekind.Numbers
	isOwnText := isText && f.Kind == filekind.Raw && npy.HasRawName(f.Path)
	return found == f.Kind || found == filekind.Empty || isOwnText
}

func kindOf(path string) (filekind.Kind, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close() //nolint:errcheck // it is only read
	head, err := io.ReadAll(io.LimitReader(file, filekind.HeadSize))
	return filekind.Of(head), err
}

// isSame reports whether two names lead to one file, which need not exist yet.
func isSame(a, b string) bool {
	folderA, nameA := filepath.Split(a)
	folderB, nameB := filepath.Split(b)
	return existAsOne(a, b) || nameA == nameB && existAsOne(folderA+".", folderB+".")
}

func existAsOne(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
