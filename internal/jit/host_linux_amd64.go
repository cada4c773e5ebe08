package jit

import (
	"unsafe"

	"github.com/wavetank/wavetank/internal/wave"
)

const canGenerate = true

// enter runs generated code until it reaches a link that it cannot follow.
//
//go:noescape
func enter(code uintptr, slots unsafe.Pointer, w *wave.Wave, vectors *wave.VectorFile) *link

// relay256 and relay512 start the waves of r in turn, until one does not end.
// They return the link at which the last left generated code.
//
//go:noescape
func relay256(r *relay, slots unsafe.Pointer, w *wave.Wave, vectors *wave.VectorFile) *link

//go:noescape
func relay512(r *relay, slots unsafe.Pointer, w *wave.Wave, vectors *wave.VectorFile) *link
