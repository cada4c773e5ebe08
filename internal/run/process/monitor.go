package process

import (
	"strings"
	"sync"
	"time"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/tool/check"
	"github.com/wavetank/wavetank/internal/tool/finding"
)

const (
	// The record is saved after each of the first few dispatches, so that a short program loses nothing to _exit.
	eagerSaves = 16

	// Later saves are made in the background. They are savePeriod apart, or
	// saveSpacing times as long as one takes, since a profile's record can be large.
	savePeriod  = 100 * time.Millisecond
	saveSpacing = 20

	// runtimePrefix is reserved for the kernels with which HIP fills and copies memory.
	runtimePrefix = "__amd_rocclr_"
)

// A monitor is a [gpu.Monitor] that keeps the record on disk up to date while kernels run, since a process that is
// killed cannot save it. An idle device has no timer pending.
type monitor struct {
	recorder     *recorder
	checker      *check.Checker // may be nil
	suppressions finding.Suppressions

	mu                sync.Mutex
	running, ended    int
	launched, checked uint64 // dispatches of the program's own kernels
	hidden            int    // findings, when the last dispatch ended
	scheduled         bool
	pause             time.Duration // before the next save, going by how long the last one took
}

func (m *monitor) Began(kernel *codeobj.Kernel) {
	m.recorder.keeper.AddKernels(1)
	first := m.countBeginning(kernel)
	if first {
		m.recorder.update()
	}
}

// countBeginning reports whether the dispatch is the program's first, or the first to be checked.
func (m *monitor) countBeginning(kernel *codeobj.Kernel) (first bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.running++
	m.schedule()
	if strings.HasPrefix(kernel.Name, runtimePrefix) {
		return false
	}
	m.launched++
	if m.checker != nil && m.checker.Selects(kernel) {
		m.checked++
		return m.checked == 1
	}
	return m.launched == 1
}

func (m *monitor) Ended(cutShort bool) {
	if cutShort {
		m.recorder.markCutShort()
	}
	urgent := m.countEnd()
	if urgent {
		m.recorder.update()
	}
	m.recorder.keeper.AddKernels(-1)
}

// countEnd reports whether the record must be saved before the program goes on.
func (m *monitor) countEnd() (urgent bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.running--
	m.ended++
	earlier := m.hidden
	m.hidden = m.suppressions.Hidden()
	return m.ended <= eagerSaves || m.hidden > earlier
}

// schedule makes sure that a save will follow. The caller holds mu.
func (m *monitor) schedule() {
	if !m.scheduled {
		m.scheduled = true
		time.AfterFunc(max(m.pause, savePeriod), m.saveInBackground)
	}
}

func (m *monitor) saveInBackground() {
	m.mu.Lock()
	ended := m.ended
	m.mu.Unlock()

	began := time.Now()
	m.recorder.update()

	m.mu.Lock()
	defer m.mu.Unlock()
	m.scheduled = false
	m.pause = saveSpacing * time.Since(began)
	if m.running > 0 || m.ended > ended {
		m.schedule()
	}
}

func (m *monitor) dispatches() (launched, checked uint64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.launched, m.checked
}
