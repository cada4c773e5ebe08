package hsa

import (
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/run/settings"
	"github.com/wavetank/wavetank/internal/tool/stats"
)

// maxFailures bounds the record of a program that goes on after its faults.
const maxFailures = 100

// journal tells the user what went wrong, and keeps the process's record.
type journal struct {
	stderr  io.Writer
	keeper  *record.Keeper
	work    stats.Collector
	telling atomic.Int32 // faults that the program is hearing of, and whose queues it may have destroyed by now
	used    atomic.Bool  // the process has made a queue, or allocated device memory

	mu       sync.Mutex
	record   record.Record
	failures []*record.Failure
	queries  queries
	device   *gpu.Device // the latest
	tools    *tools      // those of the first runtime

	updateFailed bool // and the user has been told
	finished     bool // the last record is saved
}

func newJournal(host Host) *journal {
	// A bad setting is reported by hsa_init.
	s, _ := settings.FromEnv(host.getenv)
	return &journal{stderr: host.Stderr, keeper: record.NewKeeper(host.getenv(record.DirVariable), s.Stats)}
}

func (j *journal) say(err error) { fmt.Fprintf(j.stderr, "wavetank: %v\n", err) }

func (j *journal) complain(err error) {
	if err != nil {
		j.say(err)
	}
}

// refuse explains a call's failure, of which a C program learns only the status.
func (j *journal) refuse(status abi.Status, reason error) error {
	j.say(reason)
	return refusal{reason, status}
}

type refusal struct {
	error
	status abi.Status
}

func (r refusal) Unwrap() []error { return []error{r.status, r.error} }

// toolsFor returns those of the process. The first call opens its record.
func (j *journal) toolsFor(s settings.Settings, host Host) (tools, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.tools != nil {
		return *j.tools, nil
	}
	t, err := newTools(s, host, j)
	if err != nil {
		return t, err
	}
	if err := j.keeper.Open(); err != nil {
		err = fmt.Errorf("cannot report to the wavetank command that started this process: %w; "+
			"if that has ended, have the script wait for the process, or give a longer --wait", err)
		if s.Check != 0 { // its findings would be lost
			return t, err
		}
		j.say(err)
		j.updateFailed = true
	}
	j.tools, j.record.Checks = &t, s.Check
	return t, nil
}

// keepFindings saves them at once, so that they count however the process ends.
func (j *journal) keepFindings() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.complain(j.saveLocked())
}

// findLeaks takes what is still allocated for lost.
func (j *journal) findLeaks() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.tools != nil && j.tools.checker != nil {
		j.tools.checker.FindLeaks()
	}
}

// tellFindings prints them, unless a command above the process will.
func (j *journal) tellFindings() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.tools == nil || j.keeper.Collected() {
		return
	}
	if report := j.tools.report(); len(report.Findings)+len(report.Suppressions) > 0 {
		report.Incomplete = j.record.Incomplete
		fmt.Fprintln(j.stderr, report)
	}
}

// started notes which device runs.
func (j *journal) started(s settings.Settings, device *gpu.Device) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.record.GPU, j.record.Engine, j.device = s.GPU.Name, s.Engine.String(), device
	j.record.Incomplete = true
	j.updateLocked()
}

func (j *journal) noteCutShort() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.record.CutShort = true
}

// keepHints saves what `run` is to say if the program fails, which it may do by aborting.
func (j *journal) keepHints(hints []error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.record.Hints = nil
	for _, hint := range hints {
		j.record.Hints = append(j.record.Hints, hint.Error())
	}
	if len(hints) > 0 {
		j.updateLocked()
	}
}

// fail explains a failure and saves it, so that it counts however the process ends.
func (j *journal) fail(kind record.FailureKind, err error) *record.Failure {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.say(err)
	failure := &record.Failure{Kind: kind, Message: err.Error()}
	if len(j.failures) < maxFailures {
		j.failures = append(j.failures, failure)
		j.complain(j.saveLocked())
	}
	return failure
}

// handled notes that the program has heard of a failure, and goes on.
func (j *journal) handled(failure *record.Failure) {
	j.mu.Lock()
	defer j.mu.Unlock()
	failure.Handled = true
	if len(j.failures) == maxFailures { // there must be room for one that it does not handle
		j.failures = slices.DeleteFunc(j.failures, func(f *record.Failure) bool { return f == failure })
	}
	j.complain(j.saveLocked())
}

// update saves the record of a process that goes on. It complains only once, since it is called often.
func (j *journal) update() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.updateLocked()
}

func (j *journal) updateLocked() {
	if j.finished {
		return
	}
	if err := j.keeper.Update(j.current()); err != nil && !j.updateFailed {
		j.updateFailed = true
		j.say(err)
	}
}

// save saves the complete record of a process that has finished with the GPU.
func (j *journal) save() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	defer j.keeper.Close()
	j.record.Incomplete = false
	err := j.saveLocked()
	j.finished = true
	return err
}

// abandon saves the record of a process that ends with work in its queues.
func (j *journal) abandon() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.keeper.AddKernels(1) // even if that work stands between two kernels
	return j.saveLocked()
}

func (j *journal) saveLocked() error { return j.keeper.Save(j.current()) }

// current brings the record up to date. The caller holds mu.
func (j *journal) current() record.Record {
	if j.device != nil {
		j.device.Tally()
	}
	j.record.Failures = nil
	for _, failure := range j.failures {
		j.record.Failures = append(j.record.Failures, *failure)
	}
	if j.queries.loss != nil && !j.used.Load() {
		loss := record.Failure{Kind: record.NoDevice, Message: j.queries.loss.Error()}
		j.record.Failures = append(j.record.Failures, loss)
	}
	j.record.Kernels, j.record.Instructions = j.work.Kernels(), j.work.Instructions()
	if j.tools != nil {
		j.tools.addResults(&j.record)
	}
	return j.record
}
