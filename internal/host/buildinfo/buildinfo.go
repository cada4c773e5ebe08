// Package buildinfo tells which release or commit the running program was built from.
package buildinfo

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
)

// Version returns the release or commit that Go stamped into the build, and the toolchain.
func Version() string {
	release := cmp.Or(Module().Version, "(devel)")
	return fmt.Sprintf("%s %s %s/%s", release, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// Module returns the module as the go command downloaded it. Its sum is empty if it was built in a checkout.
func Module() debug.Module {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main
	}
	return debug.Module{}
}

// Date returns the day of the commit, as in 2026-01-31, or "" if it is not known.
func Date() (date string) {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			if s.Key == "vcs.time" {
				date, _, _ = strings.Cut(s.Value, "T")
			}
		}
	}
	return date
}
