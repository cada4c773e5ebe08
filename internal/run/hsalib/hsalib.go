// Package hsalib finds the HSA library that cmd/libhsa builds, and has programs load it in place of AMD's.
//
// A tarball, a .deb and make install put the library in ../lib/wavetank from the command. 'go install' gives only the
// command, which then builds the library from the module's source, once, into the user's cache.
package hsalib

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/wavetank/wavetank/internal/run/interrupt"
)

// The HSA library is a front, which programs link to, and a core that the front loads from beside itself.
// The alias is the front under the name that some programs give dlopen.
const (
	Alias  = "libhsa-runtime64.so"
	Front  = Alias + ".1"
	Core   = "libwavetank-core.so"
	Driver = "libwavetank-driver.so" // shows the kernel driver's files
)

var errOtherHost = errors.New("HIP programs run on x86-64 Linux only; " +
	"on this host, 'wavetank launch' runs their kernels")

// errNotBuilt means that the command came without a library, and has yet to build one.
var errNotBuilt = errors.New("the first run builds it")

// Find returns the path of the front, which is in ../lib/wavetank from the command, or else in the cache.
func Find() (string, error) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		return "", errOtherHost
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
		return findInCache()
	}
	if name := missingFrom(dir); name != "" {
		const remedy = "install Wavetank again, and keep its bin and lib folders side by side"
		return "", fmt.Errorf("%s is not in %s: %s", name, dir, remedy)
	}
	return filepath.Join(dir, Front), nil
}

// missingFrom names a file of the library that a folder lacks, or returns "".
func missingFrom(dir string) string {
	for _, name := range []string{Front, Core, Alias, Driver} {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			return name
		}
	}
	return ""
}

// Obtain is [Find] for a command that is about to need the library, and so builds it if it has to.
func Obtain() (string, error) {
	if path, err := Find(); !errors.Is(err, errNotBuilt) {
		return path, err
	}
	if err := interrupt.Run(build); err != nil {
		return "", err
	}
	return Find()
}
