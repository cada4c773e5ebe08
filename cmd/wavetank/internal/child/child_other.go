//go:build !linux

package child

import "syscall"

// HIP exists only on Linux, so elsewhere the plain behaviour will do.

func diesWithParent() *syscall.SysProcAttr     { return nil }
func dieOf(syscall.Signal)                     {}
func repeatsKeyboard(syscall.Signal, int) bool { return false }
