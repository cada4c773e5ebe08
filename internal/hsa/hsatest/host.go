package hsatest

import (
	"bytes"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// How long tests wait.
const (
	Patience = time.Minute           // for what must happen
	Moment   = 20 * time.Millisecond // for what must not
)

// A Host pretends to be the process that a runtime serves. It is its own standard error, and never really ends.
type Host struct {
	AtHand  atomic.Uint64 // bytes of memory; plenty at first
	Aborted chan struct{}
	Exited  chan int // the status

	variables map[string]string

	mu     sync.Mutex
	stderr bytes.Buffer
}

// NewHost returns one that has only the given variables, each written as NAME=value.
func NewHost(variables ...string) *Host {
	h := &Host{Aborted: make(chan struct{}, 1), Exited: make(chan int, 1), variables: map[string]string{}}
	h.AtHand.Store(1 << 40)
	for _, v := range variables {
		name, value, _ := strings.Cut(v, "=")
		h.variables[name] = value
	}
	return h
}

// LookupEnv is like [os.LookupEnv].
func (h *Host) LookupEnv(name string) (string, bool) {
	value, set := h.variables[name]
	return value, set
}

// MemoryAtHand returns AtHand.
func (h *Host) MemoryAtHand() (bytes uint64, known bool) { return h.AtHand.Load(), true }

// Abort sends on Aborted.
func (h *Host) Abort() { h.Aborted <- struct{}{} }

// Exit sends on Exited.
func (h *Host) Exit(status int) { h.Exited <- status }

func (h *Host) Write(p []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.stderr.Write(p)
}

// Said returns all that has been written.
func (h *Host) Said() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.stderr.String()
}

// WantSaid fails the test unless some text has been written.
func (h *Host) WantSaid(tb testing.TB, text string) {
	tb.Helper()
	if said := h.Said(); !strings.Contains(said, text) {
		tb.Errorf("standard error lacks %q:\n%s", text, said)
	}
}

// Receive waits for a value, and fails the test if none comes.
func Receive[T any](tb testing.TB, c <-chan T) (v T) {
	tb.Helper()
	select {
	case v = <-c:
	case <-time.After(Patience):
		tb.Fatal("timed out")
	}
	return v
}
