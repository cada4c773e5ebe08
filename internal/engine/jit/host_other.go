//go:build !(linux && amd64)

package jit

import (
	"errors"
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/wave"
)

const canGenerate = false

func enter(uintptr, unsafe.Pointer, *wave.Wave) *link { panic(noCode) }
func runLoop(*WaveLoop, unsafe.Pointer, int64) *link  { panic(noCode) }

const noCode = "jit: this host has no generated code to enter"

type arena struct{}

func (*arena) install([]byte) ([]byte, error) { return nil, errors.ErrUnsupported }
func (*arena) close()                         {}
