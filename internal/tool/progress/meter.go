package progress

import (
	"fmt"
	"os"
	"time"
)

// A Meter shows how much of some counted work is done: on a terminal's last line,
// or else in an occasional line of its own.
type Meter struct {
	file         *os.File
	terminal     bool
	noun         string
	total        int
	start, shown time.Time
}

// NewMeter returns one for a total of things, such as "cases".
func NewMeter(f *os.File, total int, noun string) *Meter {
	return &Meter{f, isTerminal(f), noun, total, time.Now(), time.Now()}
}

// Show says how many are done, unless it has just said so.
func (m *Meter) Show(done int) {
	period := 10 * time.Second
	if m.terminal {
		period = 100 * time.Millisecond
	}
	if time.Since(m.shown) < period {
		return
	}
	m.shown = time.Now()
	percent := 100 * done / max(m.total, 1)
	elapsed := time.Since(m.start).Truncate(time.Second)
	text := fmt.Sprintf("wavetank: %d%% after %v, %d of %d %s", percent, elapsed, done, m.total, m.noun)
	if m.terminal {
		showLast(m.file, text)
	} else {
		fmt.Fprintln(m.file, text)
	}
}

// Clear makes way for other output.
func (m *Meter) Clear() {
	if m.terminal {
		showLast(m.file, "")
	}
}
