package child

import (
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"
)

const (
	pollPeriod = 50 * time.Millisecond

	// noticeDelay spares the user a message about a short wait.
	noticeDelay = time.Second

	// stopWait is how long processes get to end after a signal to stop.
	stopWait = time.Second
)

// A Process is one that the program has left running.
type Process struct {
	PID  int
	Name string
}

func (p Process) String() string { return fmt.Sprintf("%q (process %d)", p.Name, p.PID) }

// A Wait says how long to wait for processes that the program has left running.
type Wait struct {
	// Wanted returns the ids of those whose end matters. It is given all below this process, and may add others.
	Wanted func([]Process) []int
	// Limit is for the whole wait.
	Limit time.Duration
	// Grace is how long it goes on while none is wanted, in case another is about to start one.
	Grace time.Duration
	// Notice is called once if the wait is not short.
	Notice func([]Process)
}

// Await follows [Relay.Run]. It returns the processes that are left in the end, and the signal, if any, that cut the
// wait short. Signals go to the wanted processes. If the program was told to stop, they get only a moment.
func (r *Relay) Await(w Wait) (left []Process, stopped syscall.Signal) {
	began := time.Now()
	deadline := began.Add(w.Limit)
	lastWanted := began
	noticed := false
	poll := time.NewTicker(pollPeriod)
	defer poll.Stop()
	for {
		left, more := r.remaining()
		wanted := w.Wanted(left)
		now := time.Now()
		if len(wanted) > 0 {
			lastWanted = now
		}
		if r.stopping && deadline.Sub(now) > stopWait {
			deadline = now.Add(stopWait)
		}
		inGrace := more && !r.stopping && now.Sub(lastWanted) < w.Grace
		if len(wanted) == 0 && !inGrace || now.After(deadline) {
			return left, stopped
		}
		if !noticed && len(left) > 0 && now.Sub(began) >= noticeDelay {
			noticed = true
			w.Notice(left)
		}
		select {
		case <-poll.C:
		case <-r.exits:
		case s := <-r.signals:
			passOn(s.(syscall.Signal), wanted)
			if slices.Contains(stopSignals, s) {
				r.stopping = true
				stopped = s.(syscall.Signal)
			}
		}
	}
}

func passOn(s syscall.Signal, pids []int) {
	for _, pid := range pids {
		if pid > 0 && !repeatsKeyboard(s, pid) {
			_ = syscall.Kill(pid, s) // it may have just ended
		}
	}
}

// remaining lists the program's descendants. The list may miss one that is just starting, so more tells if any is left.
func (r *Relay) remaining() (left []Process, more bool) {
	_, hasChildren := reap()
	if !hasChildren {
		return nil, false
	}
	left = descendants(os.Getpid(), r.preexisting)
	return left, len(left) > 0 || len(r.preexisting) == 0
}

// reap collects the children that have ended, the orphans that this process has adopted among them.
func reap() (ended map[int]Ending, hasChildren bool) {
	ended = map[int]Ending{}
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		switch {
		case err != nil || pid == 0:
			return ended, err == nil
		case status.Signaled():
			ended[pid] = Ending{Signal: status.Signal()}
		case status.Exited():
			ended[pid] = Ending{Status: status.ExitStatus()}
		}
	}
}
