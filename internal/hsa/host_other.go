//go:build !linux

package hsa

// isReadOnly has no way to tell on this host.
func isReadOnly([]byte) bool { return false }
