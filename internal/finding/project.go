package finding

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/wavetank/wavetank/internal/lines"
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
// If those are in no repository, it cuts all above the file's own.
func (p project) sourceOf(frame lines.Frame) source {
	top := ""
	for _, dir := range p {
		for len(dir) > len(top) && dir != "/" && !strings.HasPrefix(frame.File, dir+"/") {
			dir = filepath.Dir(dir)
		}
		if len(dir) > len(top) && dir != "/" {
			top = dir
		}
	}
	if repositoryOf(top) == "" {
		top = cmp.Or(repositoryOf(frame.File), top)
	}
	return source{frame.File, strings.TrimPrefix(frame.File, top+"/"), frame.Line}
}
