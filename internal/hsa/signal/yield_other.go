//go:build !linux

package signal

import "runtime"

func yieldCPU() { runtime.Gosched() }
