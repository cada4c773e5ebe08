package hsa

import (
	"sync"

	"github.com/wavetank/wavetank/internal/hsa/abi"
)

// hostcallDoorbell is the signal that [Runtime.CreateSignalForHIP5] last made.
type hostcallDoorbell struct {
	mu       sync.Mutex
	signal   abi.Handle
	variable *abi.Handle // where HIP keeps it; nil once it is destroyed
}

// CreateSignalForHIP5 stores a signal in a variable of HIP 5's. If that still
// holds the live signal of the previous call, it keeps that one.
//
// A kernel's printf, assert or malloc rings a doorbell, and waits for HIP's
// listener. For each queue that needs the doorbell, HIP 5.2 creates it anew in
// the same variable. The listener moves on to the new one, and the kernels of
// older queues ring theirs for ever. Later releases create it once, and this
// has the same effect. HIP overwrites no other live signal.
func (r *Runtime) CreateSignalForHIP5(value int64, variable *abi.Handle) error {
	d := &r.hostcall
	d.mu.Lock()
	defer d.mu.Unlock()
	if variable == d.variable && *variable == d.signal {
		return nil
	}
	h, err := r.CreateSignal(value, nil, 0)
	if err == nil {
		*variable = h
		d.signal, d.variable = h, variable
	}
	return err
}

// forget hears that a signal is being destroyed.
func (d *hostcallDoorbell) forget(h abi.Handle) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if h == d.signal {
		d.variable = nil
	}
}
