package jit

import (
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/wave"
)

const canGenerate = true

// enter runs generated code until it reaches a link that it cannot follow.
//
//go:noescape
func enter(code uintptr, slots unsafe.Pointer, w *wave.Wave) *link

// runLoop runs rounds while reserve fuel is left. It returns the link at which the last wave left generated code.
//
//go:noescape
func runLoop(loop *WaveLoop, slots unsafe.Pointer, reserve int64) *link
