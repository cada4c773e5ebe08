//go:build !linux

package hostcpu

import "runtime"

func yield() { runtime.Gosched() }

// A Crew leaves its threads where this host puts them.
type Crew struct{}

// Stay does nothing.
func (*Crew) Stay() {}

// Join does nothing.
func (*Crew) Join() {}
