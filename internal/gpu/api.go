// Package gpu admits dispatches, sets up their waves, and schedules their
// workgroups on host threads.
package gpu

import (
	"context"

	"github.com/wavetank/wavetank/internal/codeobj"
	"github.com/wavetank/wavetank/internal/settings"
	"github.com/wavetank/wavetank/internal/target"
	"github.com/wavetank/wavetank/internal/vm"
	"github.com/wavetank/wavetank/internal/wave"
)

// Config describes a device. Only Observer may be left out.
type Config struct {
	GPU      *target.GPU
	CUs      int
	Threads  int
	Engine   settings.Engine
	Spaces   *vm.Registry
	Observer Observer
}

// Device is one emulated GPU. It is safe for concurrent use.
type Device struct{ config Config }

// New returns an idle device. It fails if the host cannot run the engine.
func New(config Config) (*Device, error) { return &Device{config}, nil }

// Engine returns the engine that runs kernels, never [settings.Auto].
func (d *Device) Engine() settings.Engine { return settings.Interp }

// Close stops every dispatch with [ErrClosed], waits for them, and unloads all code.
func (d *Device) Close() {}

// Run runs a dispatch to its end, or until ctx is done. Once it returns, no
// wave of the dispatch runs. Calls from several goroutines progress
// independently. The caller's goroutine runs waves too, so it must not be on
// a foreign thread, whose floating-point state is unknown.
func (d *Device) Run(ctx context.Context, dispatch *Dispatch) error { return ErrClosed }

// Code is a loaded code object.
type Code struct {
	Object  *codeobj.Object
	Base    vm.Addr     // add a symbol's offset to get its address
	Mapping *vm.Mapping // holds the image
}

// Load gives a code object its addresses in root. Its kernels can be
// dispatched after [Code.Link]. If the object is for another GPU, the error
// wraps [codeobj.ErrIncompatible].
func (d *Device) Load(root *vm.Root, object *codeobj.Object) (*Code, error) { return nil, ErrClosed }

// Link writes the image and relocates it, as [codeobj.Object.Place] does. It
// may be tried again after an error, and does nothing once it has succeeded.
func (c *Code) Link(external func(name string) (addr uint64, ok bool)) error { return ErrClosed }

// Unload frees the image and its translations. A wave that still runs the
// code faults. Unloading again does nothing.
func (c *Code) Unload() {}

// FaultError is a fault that stopped a dispatch. The first line of its
// message stands alone as a summary.
type FaultError struct {
	wave.Fault
	Kernel string // demangled
}

func (e *FaultError) Error() string { return e.Kernel }
