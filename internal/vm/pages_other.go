//go:build !linux

package vm

import "errors"

// dropPages frees the memory behind b, which then reads as zeros.
func dropPages(b []byte) error { return mapZeros(b, readWrite) }

// dropSharedPages only saves memory, which Linux alone can do here.
func dropSharedPages([]byte) {}

// keepPagesSmall has nothing to do: only Linux makes pages huge unasked.
func keepPagesSmall([]byte) {}

// preferHugePages has nothing to do: only Linux takes the advice.
func preferHugePages([]byte) {}

func mapAgain(_, _ []byte) error { return errors.ErrUnsupported }
