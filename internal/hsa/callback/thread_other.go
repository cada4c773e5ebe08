//go:build !linux

package callback

// threadID takes every caller for the callback, so none waits. No C program has the library here.
func threadID() int64 { return 1 }
