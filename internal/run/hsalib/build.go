package hsalib

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/wavetank/wavetank/internal/host/buildinfo"
	"github.com/wavetank/wavetank/internal/run/message"
)

const (
	buildScript = "cmd/libhsa/build.sh"
	// libraryLife is how long the library of another build is kept without being used.
	libraryLife = 30 * 24 * time.Hour
)

// originalSource returns the folder in which the command was built, or "" if that is gone or was not recorded.
func originalSource() string {
	_, file, _, _ := runtime.Caller(0)
	dir := filepath.Join(file, "..", "..", "..", "..")
	if _, err := os.Stat(filepath.Join(dir, buildScript)); err != nil || !filepath.IsAbs(dir) {
		return ""
	}
	return dir
}

func canFindSource() bool { return buildinfo.Module().Sum != "" || originalSource() != "" }

// cacheFolder returns the folder for the library of this very command.
func cacheFolder() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", noCache(err)
	}
	identity := buildinfo.Version() + buildinfo.Module().Sum
	// A checkout can change without a new version.
	if self, err := os.Stat("/proc/self/exe"); err == nil && buildinfo.Module().Sum == "" {
		identity += fmt.Sprint(self.Size(), self.ModTime().UnixNano())
	}
	return filepath.Join(cache, "wavetank", "library", fmt.Sprintf("%.12x", sha256.Sum256([]byte(identity)))), nil
}

func noCache(err error) error {
	return fmt.Errorf("cannot keep the HSA library in the cache: %w; set XDG_CACHE_HOME to a writable folder", err)
}

func findInCache() (string, error) {
	dir, err := cacheFolder()
	if err != nil {
		return "", err
	} else if missingFrom(dir) != "" {
		return "", errNotBuilt
	}
	_ = os.Chtimes(dir, time.Time{}, time.Now()) // for prune
	return filepath.Join(dir, Front), nil
}

// build fills the cache. Of several commands that start at once, one builds and the others wait.
func build(ctx context.Context) error {
	dir, err := cacheFolder()
	if err != nil {
		return err
	}
	parent := filepath.Dir(dir)
	unlock, err := lockFolder(ctx, parent)
	if err != nil {
		return noCache(err)
	}
	defer unlock()
	if missingFrom(dir) == "" {
		return nil
	}
	if err := checkBuildTools(); err != nil {
		return err
	}
	source, err := findSource(ctx)
	if err != nil {
		return err
	}
	message.Note(fmt.Sprintf("building the HSA library from %s, which is needed only once", source))
	prune(parent)
	draft, err := os.MkdirTemp(parent, draftPrefix)
	if err != nil {
		return noCache(err)
	}
	defer os.RemoveAll(draft) //nolint:errcheck // the next build prunes it
	said, err := buildTool(ctx, "sh", filepath.Join(source, buildScript), draft).CombinedOutput()
	if err != nil {
		return fmt.Errorf("cannot build the HSA library (%w), which takes Go, a C compiler "+
			"and the C library's headers (on Debian, gcc and libc6-dev):\n%s", err, bytes.TrimSpace(said))
	}
	if err := cmp.Or(os.RemoveAll(dir), os.Rename(draft, dir)); err != nil {
		return noCache(err)
	}
	return nil
}

const draftPrefix = "draft-"

// lockFolder makes a folder, and waits until no other command holds it.
func lockFolder(ctx context.Context, dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	// Where a file system has no locks, each command builds, and the last one's stays.
	for ctx.Err() == nil {
		err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	return func() { _ = folder.Close() }, nil
}

// prune removes the libraries that are no longer used, and what killed builds have left.
func prune(parent string) {
	listing, _ := os.ReadDir(parent)
	for _, entry := range listing {
		life := libraryLife
		if strings.HasPrefix(entry.Name(), draftPrefix) {
			life = time.Hour
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > life {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name()))
		}
	}
}

func checkBuildTools() error {
	cc, _, _ := strings.Cut(cmp.Or(strings.TrimSpace(os.Getenv("CC")), "cc"), " ")
	tools := []struct{ name, remedy string }{
		{"go", "put Go on PATH"},
		{cc, "install a C compiler (on Debian, gcc and libc6-dev)"},
	}
	for _, tool := range tools {
		if _, err := exec.LookPath(tool.name); err != nil {
			return fmt.Errorf("the HSA library has to be built once, and %s is missing: "+
				"%s, or use Wavetank's tarball or .deb", tool.name, tool.remedy)
		}
	}
	return nil
}

// findSource returns the module's folder. A release that has left Go's cache is downloaded again.
func findSource(ctx context.Context) (string, error) {
	if dir := originalSource(); dir != "" {
		return dir, nil
	}
	name := buildinfo.Module().Path + "@" + buildinfo.Module().Version
	out, err := buildTool(ctx, "go", "mod", "download", "-json", name).Output()
	var module struct{ Dir, Sum, Error string }
	_ = json.Unmarshal(out, &module) // any failure leaves Dir empty
	if module.Dir == "" {
		reason := cmp.Or(module.Error, fmt.Sprint(err))
		return "", fmt.Errorf("cannot get %s to build the HSA library from: %s", name, reason)
	}
	if module.Sum != buildinfo.Module().Sum {
		return "", fmt.Errorf("%s is not the source that this command was built from: install the command again",
			module.Dir)
	}
	return module.Dir, nil
}

// buildTool prepares a command that is unaffected by the user's own Go project, target and flags.
func buildTool(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = "/"
	cmd.WaitDelay = time.Second
	cmd.Env = append(os.Environ(),
		"GO=go", "GOWORK=off", "GOFLAGS=-buildvcs=false", "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH,
		"CFLAGS=", "CGO_CFLAGS=-O2", "CGO_CPPFLAGS=", "CGO_LDFLAGS=")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	return cmd
}
