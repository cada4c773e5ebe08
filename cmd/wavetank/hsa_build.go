package main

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
)

// 'go install' gives only the command. That builds its library from the module's source, once, into the user's cache.

const (
	buildScript = "cmd/libhsa/build.sh"
	// libraryLife is how long the library of another build is kept without being used.
	libraryLife = 30 * 24 * time.Hour
)

// originalSource returns the folder in which the command was built, or "" if that is gone or was not recorded.
func originalSource() string {
	_, file, _, _ := runtime.Caller(0)
	dir := filepath.Join(file, "..", "..", "..")
	if _, err := os.Stat(filepath.Join(dir, buildScript)); err != nil || !filepath.IsAbs(dir) {
		return ""
	}
	return dir
}

func canFindSource() bool { return release().Sum != "" || originalSource() != "" }

// libraryCache returns the folder for the library of this very command.
func libraryCache() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", noCache(err)
	}
	identity := version() + release().Sum
	if self, err := os.Stat("/proc/self/exe"); err == nil && release().Sum == "" { // a checkout can change without a new version
		identity += fmt.Sprint(self.Size(), self.ModTime().UnixNano())
	}
	return filepath.Join(cache, "wavetank", "library", fmt.Sprintf("%.12x", sha256.Sum256([]byte(identity)))), nil
}

func noCache(err error) error {
	return fmt.Errorf("cannot keep the HSA library in the cache: %w; set XDG_CACHE_HOME to a writable folder", err)
}

func cachedLibrary() (string, error) {
	dir, err := libraryCache()
	if err != nil {
		return "", err
	} else if missingFrom(dir) != "" {
		return "", errNotBuilt
	}
	_ = os.Chtimes(dir, time.Time{}, time.Now()) // for pruneLibraries
	return filepath.Join(dir, libraryFront), nil
}

// buildLibrary fills the cache. Of several commands that start at once, one builds and the others wait.
func buildLibrary(ctx context.Context) error {
	dir, err := libraryCache()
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
	note(fmt.Sprintf("building the HSA library from %s, which is needed only once", source))
	pruneLibraries(parent)
	draft, err := os.MkdirTemp(parent, draftPrefix)
	if err != nil {
		return noCache(err)
	}
	defer os.RemoveAll(draft) //nolint:errcheck // the next build prunes it
	if said, err := buildTool(ctx, "sh", filepath.Join(source, buildScript), draft).CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build the HSA library (%w), which takes Go, a C compiler and the C library's headers (on Debian, gcc and libc6-dev):\n%s",
			err, bytes.TrimSpace(said))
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
	for ctx.Err() == nil && errors.Is(syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		time.Sleep(100 * time.Millisecond)
	}
	return func() { _ = folder.Close() }, nil
}

// pruneLibraries removes those that are no longer used, and what killed builds have left.
func pruneLibraries(parent string) {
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
	for _, tool := range []struct{ name, remedy string }{{"go", "put Go on PATH"}, {cc, "install a C compiler (on Debian, gcc and libc6-dev)"}} {
		if _, err := exec.LookPath(tool.name); err != nil {
			return fmt.Errorf("the HSA library has to be built once, and %s is missing: %s, or use Wavetank's tarball or .deb", tool.name, tool.remedy)
		}
	}
	return nil
}

// findSource returns the module's folder. A release that has left Go's cache is downloaded again.
func findSource(ctx context.Context) (string, error) {
	if dir := originalSource(); dir != "" {
		return dir, nil
	}
	name := release().Path + "@" + release().Version
	out, err := buildTool(ctx, "go", "mod", "download", "-json", name).Output()
	var module struct{ Dir, Sum, Error string }
	if _ = json.Unmarshal(out, &module); module.Dir == "" {
		return "", fmt.Errorf("cannot get %s to build the HSA library from: %s", name, cmp.Or(module.Error, fmt.Sprint(err)))
	} else if module.Sum != release().Sum {
		return "", fmt.Errorf("%s is not the source that this command was built from: install the command again", module.Dir)
	}
	return module.Dir, nil
}

// buildTool prepares a command that is unaffected by the user's own Go project, target and flags.
func buildTool(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.WaitDelay = "/", time.Second
	cmd.Env = append(os.Environ(), "GO=go", "GOWORK=off", "GOFLAGS=-buildvcs=false", "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH,
		"CFLAGS=", "CGO_CFLAGS=-O2", "CGO_CPPFLAGS=", "CGO_LDFLAGS=")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	return cmd
}
