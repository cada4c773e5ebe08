//go:build !linux

package child

import "syscall"

// HIP exists only on Linux, so elsewhere the plain behaviour will do.

func diesWithParent() *syscall.SysProcAttr     { return nil }
func dieOf(syscall.Signal)                     {}
func repeatsKeyboard(syscall.Signal, int) bool { return false }
func watchInput() (wasRead func() bool)        { return nil }
func adoptOrphans()                            {}
func descendants(int, []Process) []Process     { return nil }

// HasLoaded cannot tell without Linux's /proc.
func (Process) HasLoaded(string) bool { return false }
