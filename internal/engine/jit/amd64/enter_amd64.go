package amd64

import "unsafe"

// enter runs generated code until that returns. Its arguments escape, so that they never move.
func enter(code uintptr, frame, vectors, wave unsafe.Pointer, fuel int64) (exit uint32, left int64)
