package process

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/run/settings"
)

// maxFailures bounds the record of a program that goes on after its faults.
const maxFailures = 100

// A recorder tells the user what went wrong, and keeps the process's record.
// It is the [hsa.Reporter] of each runtime that the process starts.
type recorder struct {
	host       Host
	keeper     *record.Keeper
	exitDelays atomic.Int32 // calls of DelayExit that have not been released
	gpuUsed    atomic.Bool

	mu       sync.Mutex
	record   record.Record
	failures []*record.Failure
	queries  queries
	device   *gpu.Device // the latest
	tools    *tools      // made for the first runtime

	updateFailed bool // and the user has been told
	finished     bool // the last record is saved
}

func newRecorder(host Host) *recorder {
	s, _ := settings.FromEnv(host.getenv) // a bad setting is reported when a runtime starts
	return &recorder{host: host, keeper: record.NewKeeper(host.getenv(record.DirVariable), s.Stats)}
}

// open returns the tools of the process. The first call makes them, and opens the record.
func (r *recorder) open(s settings.Settings) (*tools, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tools != nil {
		return r.tools, nil
	}
	t, err := newTools(s, r)
	if err != nil {
		return nil, err
	}
	if err := r.keeper.Open(); err != nil {
		err = fmt.Errorf("cannot report to the wavetank command that started this process: %w; "+
			"if that has ended, have the script wait for the process, or give a longer --wait", err)
		if s.Check != 0 { // its findings would be lost
			return nil, err
		}
		r.Explain(err)
		r.updateFailed = true
	}
	r.tools = t
	r.record.Checks = s.Check
	return t, nil
}

// started records which device runs.
func (r *recorder) started(g *target.GPU, device *gpu.Device) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.device = device
	r.record.GPU = g.Name
	r.record.Engine = device.Engine().String()
	r.record.Incomplete = true
	r.updateLocked()
}

// Explain is part of [hsa.Reporter].
func (r *recorder) Explain(message error) { fmt.Fprintf(r.host.Stderr, "wavetank: %v\n", message) }

func (r *recorder) explainIfFailed(err error) {
	if err != nil {
		r.Explain(err)
	}
}

// Fault is part of [hsa.Reporter].
func (r *recorder) Fault(err error) (markHandled func()) {
	failure := r.fail(record.Fault, err)
	return func() { r.markHandled(failure) }
}

// Timeout is part of [hsa.Reporter].
func (r *recorder) Timeout(err error) {
	r.fail(record.Timeout, err)
	r.host.Exit(record.StatusTimeout)
}

// DelayExit is part of [hsa.Reporter].
func (r *recorder) DelayExit() (release func()) {
	r.exitDelays.Add(1)
	return func() { r.exitDelays.Add(-1) }
}

// fail explains a failure and saves it, so that it counts however the process ends.
func (r *recorder) fail(kind record.FailureKind, err error) *record.Failure {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Explain(err)
	failure := &record.Failure{Kind: kind, Message: err.Error()}
	if len(r.failures) < maxFailures {
		r.failures = append(r.failures, failure)
		r.explainIfFailed(r.saveLocked())
	}
	return failure
}

// markHandled records that the program has heard of a failure, and goes on.
func (r *recorder) markHandled(failure *record.Failure) {
	r.mu.Lock()
	defer r.mu.Unlock()
	failure.Handled = true
	if len(r.failures) == maxFailures { // there must be room for one that it does not handle
		r.failures = slices.DeleteFunc(r.failures, func(f *record.Failure) bool { return f == failure })
	}
	r.explainIfFailed(r.saveLocked())
}

func (r *recorder) markCutShort() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.record.CutShort = true
}

// saveHints saves what the wavetank command is to say if the program fails, which it may do by aborting.
func (r *recorder) saveHints(hints []error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.record.Hints = nil
	for _, hint := range hints {
		r.record.Hints = append(r.record.Hints, hint.Error())
	}
	if len(hints) > 0 {
		r.updateLocked()
	}
}

// saveFindings saves them at once, so that they count however the process ends.
func (r *recorder) saveFindings() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.explainIfFailed(r.saveLocked())
}

// findLeaks takes what is still allocated for lost.
func (r *recorder) findLeaks() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tools != nil && r.tools.checker != nil {
		r.tools.checker.FindLeaks()
	}
}

// printFindings prints them, unless a command above the process will.
func (r *recorder) printFindings() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tools == nil || r.keeper.Collected() {
		return
	}
	if report := r.tools.report(); len(report.Findings)+len(report.Suppressions) > 0 {
		report.Incomplete = r.record.Incomplete
		fmt.Fprintln(r.host.Stderr, report)
	}
}

// update saves the record of a process that goes on. It explains only its first failure, since it is called often.
func (r *recorder) update() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.updateLocked()
}

func (r *recorder) updateLocked() {
	if r.finished {
		return
	}
	if err := r.keeper.Update(r.current()); err != nil && !r.updateFailed {
		r.updateFailed = true
		r.Explain(err)
	}
}

// finish saves the complete record of a process that has finished with the GPU.
func (r *recorder) finish() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.keeper.Close()
	r.record.Incomplete = false
	err := r.saveLocked()
	r.finished = true
	return err
}

// abandon saves the record of a process that ends with work in its queues.
func (r *recorder) abandon() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.keeper.AddKernels(1) // even if that work stands between two kernels
	return r.saveLocked()
}

func (r *recorder) saveLocked() error { return r.keeper.Save(r.current()) }

// current brings the record up to date. The caller holds mu.
func (r *recorder) current() record.Record {
	if r.device != nil {
		r.device.Tally()
	}
	r.record.Failures = nil
	for _, failure := range r.failures {
		r.record.Failures = append(r.record.Failures, *failure)
	}
	if r.queries.ifUnused != nil && !r.gpuUsed.Load() {
		unused := record.Failure{Kind: record.NoDevice, Message: r.queries.ifUnused.Error()}
		r.record.Failures = append(r.record.Failures, unused)
	}
	if r.tools != nil {
		r.tools.addResults(&r.record)
	}
	return r.record
}
