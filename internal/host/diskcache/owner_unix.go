//go:build unix

package diskcache

import (
	"io/fs"
	"os"
	"syscall"
)

// isOwn reports whether a file belongs to the user, and no one else can write to it.
// An access control list that lets others write shows in the group's bits.
func isOwn(info fs.FileInfo) bool {
	status, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(status.Uid) == os.Geteuid() && info.Mode().Perm()&0o022 == 0
}
