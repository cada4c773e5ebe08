// Package child runs a program so that the process between it and its caller
// goes unnoticed: the program has the caller's files and process group, gets
// its signals, and the way it ends can be repeated. What it leaves running
// in the background can be waited for.
package child

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
)

// Ending is the way a process ended.
type Ending struct {
	Status int
	Signal syscall.Signal // that killed it, or 0
}

// Success reports whether the process exited with status 0.
func (e Ending) Success() bool { return e == Ending{} }

func (e Ending) String() string {
	if e.Signal != 0 {
		return fmt.Sprint("signal: ", e.Signal)
	}
	return fmt.Sprint("exit status ", e.Status)
}

// Repeat ends this process in the same way. Dying of the signal, and not just
// exiting with its number, is what makes a shell leave its loop at Ctrl-C.
func (e Ending) Repeat() {
	if e.Signal != 0 {
		dieOf(e.Signal)
		os.Exit(128 + int(e.Signal)) // the first process of a container cannot kill itself
	}
	os.Exit(e.Status)
}

// relayed lists the signals with which callers steer or end a program. Those
// of job control go to the whole process group, and need no help.
var relayed = []os.Signal{
	syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGABRT,
	syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM, syscall.SIGTERM,
}

// stopSignals are those of them that ask a program to end.
var stopSignals = []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM}

// Relay holds this process's signals for a program. While it runs or awaits
// one it reaps all children, so nothing else may wait for a child then.
type Relay struct {
	signals, exits chan os.Signal
	preexisting    []Process // those that were below this process before the program
	stopping       bool      // one of stopSignals has come
}

// NewRelay starts to hold signals. They do not end this process until [Relay.Release].
func NewRelay() *Relay {
	r := &Relay{signals: make(chan os.Signal, 4*len(relayed)), exits: make(chan os.Signal, 1)}
	for _, s := range relayed {
		if !signal.Ignored(s) { // as under nohup; the program inherits that
			signal.Notify(r.signals, s)
		}
	}
	signal.Notify(r.exits, syscall.SIGCHLD)
	return r
}

// Release lets signals act as usual. It may be called more than once, from any goroutine.
func (r *Relay) Release() {
	signal.Stop(r.signals)
	signal.Stop(r.exits)
}

// Run starts a program, and passes signals to it until it ends.
func (r *Relay) Run(path string, args, env []string) (pid int, ending Ending, err error) {
	adoptOrphans()
	r.preexisting, _ = r.remaining()
	// The kernel ties the program's life to that of the thread that starts it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd := &exec.Cmd{
		Path: path, Args: args, Env: env,
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		SysProcAttr: diesWithParent(),
	}
	if err := cmd.Start(); err != nil {
		return 0, Ending{}, err
	}
	program := cmd.Process
	defer program.Release() //nolint:errcheck // it cannot fail
	for {
		select {
		case s := <-r.signals:
			r.stopping = r.stopping || slices.Contains(stopSignals, s)
			passOn(s.(syscall.Signal), []int{program.Pid})
		case <-r.exits:
			ended, _ := reap()
			if ending, done := ended[program.Pid]; done {
				return program.Pid, ending, nil
			}
		}
	}
}
