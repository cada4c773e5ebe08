package hsa

import (
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/wavetank/wavetank/internal/finding"
	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/record"
	"github.com/wavetank/wavetank/internal/settings"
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

// toolsFor returns those of the process.
func (j *journal) toolsFor(s settings.Settings, host Host) (tools, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.tools == nil {
		// A finding is saved at once, so that it counts however the process ends.
		t, err := newTools(s, host, func() { j.complain(j.save()) })
		if err != nil {
			return t, err
		}
		j.tools = &t
	}
	return *j.tools, nil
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
	if j.record.Findings != nil && !j.keeper.Collected() {
		fmt.Fprintln(j.stderr, finding.Text(j.record.Findings))
	}
}

// started notes which device runs.
func (j *journal) started(s settings.Settings, device *gpu.Device) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.record.GPU, j.record.Engine, j.device = s.GPU.Name, s.Engine.String(), device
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
		j.complain(j.saveLocked())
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

func (j *journal) save() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.saveLocked()
}

func (j *journal) saveLocked() error {
	if j.device != nil {
		j.device.Tally()
	}
	j.record.Failures = nil
	for _, failure := range j.failures {
		j.record.Failures = append(j.record.Failures, *failure)
	}
	if j.queries.loss != nil && !j.used.Load() {
		j.record.Failures = append(j.record.Failures, record.Failure{Kind: record.NoDevice, Message: j.queries.loss.Error()})
	}
	j.record.Kernels, j.record.Instructions = j.work.Kernels(), j.work.Instructions()
	if t := j.tools; t != nil && t.checker != nil {
		j.record.Findings, j.record.Checked = t.checker.Findings(), t.checker.Checked()
	} else if t != nil && t.profiler != nil {
		j.record.Profile = t.profiler.Profile()
	}
	return j.keeper.Save(j.record)
}
