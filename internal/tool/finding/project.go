package finding

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/format/lines"
)

// A source is a line of a file, as patterns see it.
type source struct {
	path      string
	inProject string // the path without the folders above the project
	line      int
}

func (s source) name() string { return filepath.Base(s.path) }

// A project is the folders that may be the top of the user's work. The folders above them
// differ from one checkout to the next, so they must not decide what is suppressed.
type project []string

// projectOf takes the folder of a file of suppressions and the present one, or the repositories that hold them.
func projectOf(suppressions string) project {
	var p project
	for _, dir := range []string{filepath.Dir(suppressions), "."} {
		dir, _ = filepath.Abs(dir)
		resolved, _ := filepath.EvalSymlinks(dir) // a compiler may have noted either name
		p = append(p, cmp.Or(repositoryOf(dir), dir), cmp.Or(repositoryOf(resolved), resolved))
	}
	return p
}

// repositoryOf returns the top of the Git checkout that holds a path, or "".
func repositoryOf(path string) string {
	for ; filepath.IsAbs(path) && path != "/"; path = filepath.Dir(path) {
		if _, err := os.Stat(filepath.Join(path, ".git")); err == nil {
			return path
		}
	}
	return ""
}

// sourceOf cuts from a frame's file the most folders that it shares with one of the project's.
// If those are in no repository, it cuts all above the file's own, or else goes by where the file was compiled.
func (p project) sourceOf(frame lines.Frame) source {
	top := p.sharedWith(frame.File)
	if repositoryOf(top) == "" {
		if !slices.Contains(p, top) { // the program may have been moved
			top = project{top, frame.BuildDir}.sharedWith(frame.File)
		}
		top = cmp.Or(repositoryOf(frame.File), top)
	}
	return source{frame.File, strings.TrimPrefix(frame.File, top+"/"), frame.Line}
}

// sharedWith returns the deepest folder that holds both a file and one of the project's, or "".
func (p project) sharedWith(file string) (top string) {
	for _, dir := range p {
		for filepath.IsAbs(dir) && dir != "/" && !strings.HasPrefix(file, dir+"/") {
			dir = filepath.Dir(dir)
		}
		if len(dir) > len(top) && dir != "/" {
			top = dir
		}
	}
	return top
}
