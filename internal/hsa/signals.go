package hsa

import (
	"slices"
	"time"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/hsa/signal"
)

// CreateSignal returns a new signal. Any agent may wait for it, whichever the consumers are.
func (r *Runtime) CreateSignal(value int64, consumers []abi.Handle, flags abi.SignalAttributes) (abi.Handle, error) {
	if len(slices.Compact(slices.Sorted(slices.Values(consumers)))) < len(consumers) {
		return 0, abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	if flags&abi.AMD_SIGNAL_IPC != 0 {
		return r.createIPCSignal(value)
	}
	s, err := r.signals.New(value)
	if err != nil {
		return 0, r.refuse(abi.STATUS_ERROR_OUT_OF_RESOURCES, err)
	}
	return s.Handle(), nil
}

// Signal finds a signal.
func (r *Runtime) Signal(h abi.Handle) (*signal.Signal, error) { return r.signals.Lookup(h) }

// liveSignal is like [Runtime.Signal], but fails for one that has been destroyed.
func (r *Runtime) liveSignal(h abi.Handle) (*signal.Signal, error) {
	if h == 0 {
		return nil, abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	s, err := r.Signal(h)
	if err == nil && !s.Live() {
		return nil, abi.STATUS_ERROR_INVALID_SIGNAL
	}
	return s, err
}

// DestroySignal destroys a signal.
func (r *Runtime) DestroySignal(h abi.Handle) error {
	s, err := r.liveSignal(h)
	if err != nil {
		return err
	}
	r.hostcall.forget(h)
	memory, _ := r.sharedSignals.remove(h)
	memory.close()
	return s.Destroy()
}

// Condition checks the parts of a condition, and puts them together.
func (r *Runtime) Condition(h abi.Handle, compare abi.Comparison, value int64) (signal.Condition, error) {
	s, err := r.Signal(h)
	if err == nil && compare > abi.SIGNAL_CONDITION_GTE {
		err = abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	return signal.Condition{Signal: s, Compare: compare, Value: value}, err
}

// WaitAny waits until the condition on one of the signals holds, and returns
// its index and value. After a timeout the index is -1.
func (r *Runtime) WaitAny(
	signals []abi.Handle, compares []abi.Comparison, values []int64, timeout time.Duration,
) (index int, value int64, err error) {
	if len(signals) == 0 || len(compares) != len(signals) || len(values) != len(signals) {
		return -1, 0, abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	conditions := make([]signal.Condition, len(signals))
	for i, h := range signals {
		conditions[i], err = r.Condition(h, compares[i], values[i])
		if err != nil {
			return -1, 0, err
		}
	}
	index, value = r.signals.WaitAny(nil, timeout, conditions...)
	return index, value, nil
}

// WaitAll waits until the condition on each of the signals has held, and returns the values for which
// they did. After a timeout it returns nil. As in ROCr, what is no signal counts as satisfied, by 0.
func (r *Runtime) WaitAll(
	signals []abi.Handle, compares []abi.Comparison, values []int64, timeout time.Duration,
) ([]int64, error) {
	if len(compares) != len(signals) || len(values) != len(signals) {
		return nil, abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	var pending []signal.Condition
	var places []int
	for i, h := range signals {
		c, err := r.Condition(h, compares[i], values[i])
		if err == nil {
			pending, places = append(pending, c), append(places, i)
		} else if c.Signal != nil {
			return nil, err
		}
	}
	satisfying := make([]int64, len(signals))
	for start := time.Now(); len(pending) > 0; {
		i, value := r.signals.WaitAny(nil, max(timeout-time.Since(start), 0), pending...)
		if i < 0 {
			return nil, nil
		}
		satisfying[places[i]] = value
		pending, places = slices.Delete(pending, i, i+1), slices.Delete(places, i, i+1)
	}
	return satisfying, nil
}

// Go has f called on the thread that runs signal handlers.
func (r *Runtime) Go(f func()) { r.signals.Go(f) }

// CreateGroup names a list of signals.
func (r *Runtime) CreateGroup(signals, consumers []abi.Handle) (abi.Handle, error) {
	if len(signals) == 0 || len(consumers) == 0 {
		return 0, abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	for _, h := range signals {
		if _, err := r.Signal(h); err != nil {
			return 0, err
		}
	}
	return r.groups.add(slices.Clone(signals)), nil
}

// Group returns the signals of a group.
func (r *Runtime) Group(h abi.Handle) ([]abi.Handle, error) { return r.groups.get(h) }

// DestroyGroup retires a group's handle.
func (r *Runtime) DestroyGroup(h abi.Handle) error {
	_, err := r.groups.remove(h)
	return err
}

// DispatchTime returns when the packet that last completed a signal ran.
func (r *Runtime) DispatchTime(agent, completion abi.Handle) (abi.Interval, error) {
	if _, err := r.gpuOf(agent); err != nil {
		return abi.Interval{}, err
	}
	return r.CopyTime(completion)
}

// CopyTime returns when the copy that last completed a signal ran.
func (r *Runtime) CopyTime(completion abi.Handle) (abi.Interval, error) {
	s, err := r.Signal(completion)
	if err != nil {
		return abi.Interval{}, err
	}
	return s.Interval(), nil
}

// untilZero returns the conditions under which dependencies are met. Null handles stand for none.
func (r *Runtime) untilZero(dependencies []abi.Handle) ([]signal.Condition, error) {
	var conditions []signal.Condition
	for _, h := range dependencies {
		if h == 0 {
			continue
		}
		c, err := r.Condition(h, abi.SIGNAL_CONDITION_EQ, 0)
		if err != nil {
			return nil, err
		}
		conditions = append(conditions, c)
	}
	return conditions, nil
}
