package hsalib

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// LD_PRELOAD has no quoting. The loader splits it at separators, and expands what follows a dollar.
const (
	preloadSeparators = " :"
	preloadSpecials   = preloadSeparators + "$"
)

// PreloadName returns a name for the library that LD_PRELOAD can carry: its
// own, or else one through a link, which lasts until release is called.
//
// Preloading is what wins on every HIP. 6.3 has an RPATH that leads to AMD's
// library ahead of LD_LIBRARY_PATH.
func PreloadName(library string) (name string, release func(), err error) {
	if !strings.ContainsAny(library, preloadSpecials) {
		return library, func() {}, nil
	}
	parent := os.TempDir()
	if !filepath.IsAbs(parent) || strings.ContainsAny(parent, preloadSpecials) {
		parent = "/tmp"
	}
	link, release, err := linkTo(filepath.Dir(library), parent)
	if err != nil {
		return "", nil, fmt.Errorf("cannot preload %s, whose path has a space, colon or dollar, nor link to it: %w",
			library, err)
	}
	return filepath.Join(link, Front), release, nil
}

// linkTo makes a link to a target, in a new folder below parent.
func linkTo(target, parent string) (link string, remove func(), err error) {
	dir, err := os.MkdirTemp(parent, "wavetank-")
	if err != nil {
		return "", nil, err
	}
	link = filepath.Join(dir, "lib")
	remove = func() { _ = os.RemoveAll(dir) }
	if err := os.Symlink(target, link); err != nil {
		remove()
		return "", nil, err
	}
	return link, remove, nil
}

// Preloading adds the library to a value of LD_PRELOAD, in place of any other
// HSA runtime. It goes last, since sanitizers insist on being first.
func Preloading(current, library string) string {
	names := strings.FieldsFunc(current, func(r rune) bool { return strings.ContainsRune(preloadSeparators, r) })
	names = slices.DeleteFunc(names, func(name string) bool {
		return strings.HasPrefix(filepath.Base(name), Alias) || filepath.Base(name) == Driver
	})
	dir := filepath.Dir(library)
	return strings.Join(append(names, library, filepath.Join(dir, Alias), filepath.Join(dir, Driver)), ":")
}
