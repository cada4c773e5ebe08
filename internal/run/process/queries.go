package process

import (
	"errors"
	"fmt"

	"github.com/wavetank/wavetank/internal/hsa"
	"github.com/wavetank/wavetank/internal/hsa/abi"
)

// A new release of ROCm may ask for something that Wavetank lacks, and then drop the GPU without saying why.
// This file remembers what was asked, so that such a process fails with a reason.

// maxRefusals bounds the messages of a program that tries every attribute.
const maxRefusals = 20

const reportIt = "This ROCm may be newer than Wavetank: update Wavetank, or report this message"

// A Query asks for one attribute.
type Query struct {
	Call      string // the C function
	Attribute uint32
}

func (q Query) String() string { return fmt.Sprintf("%s for attribute %#x", q.Call, q.Attribute) }

// queries is what the recorder keeps of a process's questions.
type queries struct {
	last     Query           // before the GPU was first used
	examined bool            // a GPU's instruction set was among them
	refused  map[string]bool // those that the user has been told of
	refusal  string          // the latest
	ifUnused error           // the failure of the process, if it ends without using the GPU
}

// GPUUsed is part of [hsa.Reporter]. It takes the failure for an unused GPU off the record.
func (r *recorder) GPUUsed() {
	usedBefore := r.gpuUsed.Swap(true)
	if usedBefore {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.queries.ifUnused != nil {
		r.explainIfFailed(r.saveLocked())
	}
}

// Asked hears of each query, and of the error with which it was answered.
func (l *Library) Asked(q Query, err error) {
	r := l.recorder
	unknown := errors.Is(err, hsa.ErrUnknownAttribute)
	if r.gpuUsed.Load() && !unknown {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.queries.last = q
	if !unknown {
		return
	}
	r.explainRefusal(q.String(), fmt.Errorf("%v is refused, since Wavetank does not know that attribute", q))
	if r.queries.ifUnused == nil && !r.gpuUsed.Load() {
		r.queries.ifUnused = fmt.Errorf("the GPU was never used after %v was refused. %s", q, reportIt)
		r.explainIfFailed(r.saveLocked()) // so that it counts however the process ends
	}
}

// Unsupported refuses a call that Wavetank lacks.
func (l *Library) Unsupported(call string) error {
	l.recorder.mu.Lock()
	defer l.recorder.mu.Unlock()
	l.recorder.explainRefusal(call, fmt.Errorf("%s is not supported", call))
	return abi.STATUS_ERROR
}

// explainRefusal tells the user once. The caller holds mu.
func (r *recorder) explainRefusal(what string, message error) {
	q := &r.queries
	q.refusal = what
	if q.refused[what] || len(q.refused) == maxRefusals {
		return
	}
	if q.refused == nil {
		q.refused = map[string]bool{}
	}
	q.refused[what] = true
	r.Explain(message)
}

// GPUExamined is part of [hsa.Reporter]. HIP does not examine a GPU that HIP_VISIBLE_DEVICES hides.
func (r *recorder) GPUExamined() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.queries.examined = true
}

// GPUIsUnused reports whether the process has considered a GPU, and has not gone on to use it.
func (l *Library) GPUIsUnused() bool {
	l.recorder.mu.Lock()
	defer l.recorder.mu.Unlock()
	return l.recorder.queries.examined && !l.recorder.gpuUsed.Load()
}

// HIPHasNoDevice makes a failure of an unused GPU, since HIP has rejected it.
func (l *Library) HIPHasNoDevice() {
	r := l.recorder
	r.mu.Lock()
	defer r.mu.Unlock()
	cause := "its last query, which was " + r.queries.last.String()
	if r.queries.refusal != "" {
		cause = r.queries.refusal + " was refused"
	}
	r.queries.ifUnused = fmt.Errorf("HIP rejected the GPU, %s, after %s. %s", r.record.GPU, cause, reportIt)
	if !r.keeper.Collected() {
		r.Explain(r.queries.ifUnused)
	}
	r.explainIfFailed(r.saveLocked())
}
