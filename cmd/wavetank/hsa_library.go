package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// The HSA library is a front, which programs link to, and a core that the front loads from beside itself.
// The alias is the front under the name that some programs give dlopen.
const (
	libraryAlias  = "libhsa-runtime64.so"
	libraryFront  = libraryAlias + ".1"
	libraryCore   = "libwavetank-core.so"
	libraryDriver = "libwavetank-driver.so" // shows the kernel driver's files
)

// errNotBuilt means that the command came without a library, and has yet to build one.
var errNotBuilt = errors.New("the first run builds it")

// findLibrary returns the path of the front, which is in ../lib/wavetank from the command, or else in the cache.
func findLibrary() (string, error) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		return "", errors.New("HIP programs run on x86-64 Linux only; on this host, 'wavetank launch' runs their kernels")
	}
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return "", fmt.Errorf("cannot tell where this command is installed: %w", err)
	}
	dir := filepath.Join(filepath.Dir(self), "..", "lib", "wavetank")
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) && canFindSource() {
		return cachedLibrary()
	}
	if name := missingFrom(dir); name != "" {
		return "", fmt.Errorf("%s is not in %s: install Wavetank again, and keep its bin and lib folders side by side", name, dir)
	}
	return filepath.Join(dir, libraryFront), nil
}

// missingFrom names a file of the library that a folder lacks, or returns "".
func missingFrom(dir string) string {
	for _, name := range []string{libraryFront, libraryCore, libraryAlias, libraryDriver} {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			return name
		}
	}
	return ""
}

// obtainLibrary is [findLibrary] for a command that is about to need it.
func obtainLibrary() (string, error) {
	if path, err := findLibrary(); !errors.Is(err, errNotBuilt) {
		return path, err
	}
	if err := interruptibly(buildLibrary); err != nil {
		return "", err
	}
	return findLibrary()
}

// LD_PRELOAD has no quoting. The loader splits it at separators, and expands what follows a dollar.
const (
	preloadSeparators = " :"
	preloadSpecials   = preloadSeparators + "$"
)

// preloadName returns a name for the library that LD_PRELOAD can carry: its
// own, or else one through a link, which lasts until release is called.
//
// Preloading is what wins on every HIP. 6.3 has an RPATH that leads to AMD's
// library ahead of LD_LIBRARY_PATH.
func preloadName(library string) (name string, release func(), err error) {
	if !strings.ContainsAny(library, preloadSpecials) {
		return library, func() {}, nil
	}
	parent := os.TempDir()
	if !filepath.IsAbs(parent) || strings.ContainsAny(parent, preloadSpecials) {
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, "wavetank-")
	if err == nil {
		link := filepath.Join(dir, "lib")
		release = func() { _ = os.RemoveAll(dir) }
		if err = os.Symlink(filepath.Dir(library), link); err == nil {
			return filepath.Join(link, libraryFront), release, nil
		}
		release()
	}
	return "", nil, fmt.Errorf("cannot preload %s, whose path has a space, colon or dollar, nor link to it: %w", library, err)
}

// preloading adds the library to a value of LD_PRELOAD, in place of any other
// HSA runtime. It goes last, since sanitizers insist on being first.
func preloading(current, library string) string {
	names := strings.FieldsFunc(current, func(r rune) bool { return strings.ContainsRune(preloadSeparators, r) })
	names = slices.DeleteFunc(names, func(name string) bool {
		return strings.HasPrefix(filepath.Base(name), libraryAlias) || filepath.Base(name) == libraryDriver
	})
	dir := filepath.Dir(library)
	return strings.Join(append(names, library, filepath.Join(dir, libraryAlias), filepath.Join(dir, libraryDriver)), ":")
}
