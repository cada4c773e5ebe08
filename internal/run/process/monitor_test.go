package process

import (
	"testing"
	"time"
)

func (m *monitor) hasTimer() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.scheduled
}

func TestTheRecordCatchesUpAndThenTheMonitorRests(t *testing.T) {
	const dispatches = 3 * eagerSaves
	f := startProcess(t, "WAVETANK_REPORTED=1")
	q, packet := f.queue(nil), f.launch("nothing", 64)
	for range dispatches {
		f.run(q, packet)
	}
	for began := time.Now(); f.library.recorder.tools.monitor.hasTimer(); time.Sleep(time.Millisecond) {
		if time.Since(began) > time.Minute {
			t.Fatal("an idle device still has a timer")
		}
	}
	got := f.saved()
	if !got.Incomplete || got.Presence.MidKernel || len(got.Kernels) != 1 || got.Kernels[0].Dispatches != dispatches {
		t.Errorf("saved %+v", got)
	}
}
