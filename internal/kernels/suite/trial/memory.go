package trial

import (
	"errors"
	"fmt"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/internal/host/hostmem"
)

// MemoryError means that a trial does not fit.
type MemoryError struct{ cause error }

// Error starts with the words that hipBLASLt's CI scripts look for.
func (e *MemoryError) Error() string { return "Not enough memory: " + e.cause.Error() }

func asMemoryError(err error) error {
	if _, short := errors.AsType[*hostmem.ShortageError](err); short || errors.Is(err, wavetank.ErrOutOfMemory) {
		return &MemoryError{err}
	}
	return err
}

// A request is for one buffer from the pool.
type request struct {
	into *[]byte
	size int
}

func (t *Trial) requests() (requests []request) {
	for _, a := range append(present(t.a.array, t.b.array, t.c, t.d, t.e, t.bias), t.scales()...) {
		requests = append(requests, request{&a.host, a.hostSize()})
	}
	if t.args.Checks.needReference() {
		for _, a := range t.outputs() {
			requests = append(requests, request{&a.expected, a.hostSize()})
		}
	}
	return append(requests, request{&t.a.staging, t.a.stagingSize()}, request{&t.b.staging, t.b.stagingSize()})
}

// Need estimates the bytes that the trial takes. The device's come out of the host's memory too.
func (t *Trial) Need() (host, device uint64) {
	for _, r := range t.requests() {
		host += uint64(hostmem.Capacity(r.size))
	}
	host += uint64(t.referenceBytes() + t.fastBytes())
	for _, a := range append(t.inputs(), t.outputs()...) {
		device += uint64(2 * t.args.Pad * a.format.Size)
		if !a.Swizzled {
			device += uint64(a.hostSize())
		}
	}
	return host, device + uint64(t.a.stagingSize()+t.b.stagingSize()+t.workspace)
}

// Fits reports whether the host and the device both hold a trial of complete arguments that lack nothing.
func (r Rig) Fits(args Arguments) bool {
	t := r.describe(args)
	if t.preflight() != nil {
		return false
	}
	_, device := t.Need()
	buffer, err := wavetank.Alloc[byte](r.Device, int(device))
	if err != nil {
		return false
	}
	buffer.Free()
	return true
}

func (t *Trial) preflight() error {
	host, device := t.Need()
	pool := t.rig.Pool
	if pool.Budget.Allows(host + device) {
		return nil
	}
	pool.Empty()
	if atHand, known := pool.Budget(); known && host+device > atHand {
		return &MemoryError{fmt.Errorf("the case needs %s, %s of that for the device, and %s is at hand",
			hostmem.GiB(host+device), hostmem.GiB(device), hostmem.GiB(atHand))}
	}
	return nil
}

// allocate gets all memory before any is touched.
func (t *Trial) allocate() (err error) {
	for _, r := range t.requests() {
		*r.into, err = t.rig.Pool.Take(r.size)
		if err != nil {
			return err
		}
	}
	t.rig.Pool.Settle()
	for _, a := range append(t.inputs(), t.outputs()...) {
		if err := a.allocate(t.rig.Device, t.args.Pad); err != nil {
			return err
		}
	}
	return nil
}

// Close gives back all that the trial holds.
func (t *Trial) Close() {
	for _, r := range t.requests() {
		t.rig.Pool.Return(*r.into)
		*r.into = nil
	}
	for _, a := range append(t.inputs(), t.outputs()...) {
		if a.whole != nil {
			a.whole.Free()
		}
	}
}
