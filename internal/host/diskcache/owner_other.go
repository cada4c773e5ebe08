//go:build !unix

package diskcache

import "io/fs"

func isOwn(fs.FileInfo) bool { return false }
