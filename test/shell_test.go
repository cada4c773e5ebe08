package test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

// A user has a home with a copy of the examples. Its name has a space, as users' do.
type user struct {
	t    *testing.T
	home string
	bin  string // comes first on PATH
}

func newUser(t *testing.T) user {
	t.Helper()
	u := user{t, filepath.Join(t.TempDir(), "my home"), filepath.Dir(wavetank(t))}
	testenv.Check(t, os.CopyFS(filepath.Join(u.home, "examples"), os.DirFS(inModule("examples"))))
	testenv.Check(t, os.Mkdir(filepath.Join(u.home, "tmp"), 0o777))
	return u
}

// types runs a shell command at home. $1 and so on are the further arguments.
func (u user) types(script string, args ...string) outcome {
	u.t.Helper()
	env := []string{
		"-C", u.home,
		"-u", "XDG_CACHE_HOME",
		"HOME=" + u.home,
		"TMPDIR=" + filepath.Join(u.home, "tmp"),
		"PATH=" + u.bin + ":" + os.Getenv("PATH"),
	}
	return execute(u.t, nil, "env", append(append(env, "sh", "-c", script, "sh"), args...)...)
}

// sees requires a status of 0, and an output that holds some text.
func (u user) sees(want, script string, args ...string) {
	u.t.Helper()
	if o := u.types(script, args...); !o.state.Success() || !strings.Contains(o.stdout, want) {
		u.t.Errorf("want %q: %v", want, o)
	}
}

// isTold requires that Wavetank gives up, with a message that holds some text.
func (u user) isTold(want, script string, args ...string) {
	u.t.Helper()
	if o := u.types(script, args...); o.state.ExitCode() != 125 || !strings.Contains(o.stderr, want) {
		u.t.Errorf("want status 125 and %q: %v", want, o)
	}
}

// example returns the path of one of the examples, built for HIP 5.2.
func example(t *testing.T, name string) string {
	t.Helper()
	testenv.Tool(t, "hipcc")
	return gfx90a.compile(t, "../examples/"+name+".hip", "-O3")
}

const saxpyIsRight = "1000 of 1000 are right"
