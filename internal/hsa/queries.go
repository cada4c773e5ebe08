package hsa

import (
	"errors"
	"fmt"

	"github.com/wavetank/wavetank/internal/hsa/abi"
)

// A release of ROCm that asks for something new tends to drop the GPU without a word. This file supplies the word.

var errUnknownAttribute = fmt.Errorf("unknown attribute: %w", abi.STATUS_ERROR_INVALID_ARGUMENT)

// maxRefusals bounds the messages of a program that tries every attribute.
const maxRefusals = 20

const reportIt = "This ROCm may be newer than Wavetank: update Wavetank, or report this message"

// A Query asks for one attribute.
type Query struct {
	Call      string // the C function
	Attribute uint32
}

func (q Query) String() string { return fmt.Sprintf("%s for attribute %#x", q.Call, q.Attribute) }

// queries is what the journal keeps of a process's questions.
type queries struct {
	last     Query           // before the GPU was first used
	examined bool            // a GPU's instruction set was among them
	refused  map[string]bool // those that the user has been told of
	refusal  string          // the latest
	loss     error           // the failure of the process, if it ends without using the GPU
}

// noteUse shows that the process has its GPU.
func (j *journal) noteUse() {
	if j.used.Swap(true) {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.queries.loss != nil {
		j.complain(j.saveLocked())
	}
}

// Asked hears of each query, and of the error with which it was answered.
func (l *Library) Asked(q Query, err error) {
	j, unknown := l.journal, errors.Is(err, errUnknownAttribute)
	if j.used.Load() && !unknown {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.queries.last = q
	if !unknown {
		return
	}
	j.sayRefused(q.String(), fmt.Errorf("%v is refused, since Wavetank does not know that attribute", q))
	if j.queries.loss == nil && !j.used.Load() {
		j.queries.loss = fmt.Errorf("the GPU was never used after %v was refused. %s", q, reportIt)
		j.complain(j.saveLocked()) // so that it counts however the process ends
	}
}

// Unsupported refuses a call that Wavetank lacks.
func (l *Library) Unsupported(call string) error {
	l.journal.mu.Lock()
	defer l.journal.mu.Unlock()
	l.journal.sayRefused(call, fmt.Errorf("%s is not supported", call))
	return abi.STATUS_ERROR
}

// sayRefused tells the user once. The caller holds mu.
func (j *journal) sayRefused(what string, message error) {
	q := &j.queries
	q.refusal = what
	if q.refused[what] || len(q.refused) == maxRefusals {
		return
	}
	if q.refused == nil {
		q.refused = map[string]bool{}
	}
	q.refused[what] = true
	j.say(message)
}

// noteExamination shows that the process has considered a GPU. HIP does not, for one that HIP_VISIBLE_DEVICES hides.
func (j *journal) noteExamination() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.queries.examined = true
}

// GPUIsUnused reports whether the process has considered a GPU, and has not gone on to use it.
func (l *Library) GPUIsUnused() bool {
	l.journal.mu.Lock()
	defer l.journal.mu.Unlock()
	return l.journal.queries.examined && !l.journal.used.Load()
}

// HIPHasNoDevice makes a failure of an unused GPU, since HIP has rejected it.
func (l *Library) HIPHasNoDevice() {
	j := l.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	cause := "its last query, which was " + j.queries.last.String()
	if j.queries.refusal != "" {
		cause = j.queries.refusal + " was refused"
	}
	j.queries.loss = fmt.Errorf("HIP rejected the GPU, %s, after %s. %s", j.record.GPU, cause, reportIt)
	if !j.keeper.Collected() {
		j.say(j.queries.loss)
	}
	j.complain(j.saveLocked())
}
