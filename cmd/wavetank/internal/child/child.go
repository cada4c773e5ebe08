// Package child runs a program so that the process between it and its caller
// goes unnoticed: the program has the caller's files and process group, gets
// its signals, and the way it ends can be repeated.
package child

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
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

// Relay holds this process's signals for a program.
type Relay struct{ signals chan os.Signal }

// NewRelay starts to hold signals. They do not end this process until
// [Relay.Run] has returned.
func NewRelay() *Relay {
	r := &Relay{make(chan os.Signal, 4*len(relayed))}
	for _, s := range relayed {
		if !signal.Ignored(s) { // as under nohup; the program inherits that
			signal.Notify(r.signals, s)
		}
	}
	return r
}

// Run starts a program, and passes signals to it until it ends.
func (r *Relay) Run(path string, args, env []string) (pid int, ending Ending, err error) {
	defer signal.Stop(r.signals)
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
	pid = cmd.Process.Pid
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case s := <-r.signals:
			if !repeatsKeyboard(s.(syscall.Signal), pid) {
				_ = cmd.Process.Signal(s) // it may have just ended
			}
		case err := <-ended:
			if cmd.ProcessState == nil {
				return pid, Ending{}, err
			}
			status := cmd.ProcessState.Sys().(syscall.WaitStatus)
			if status.Signaled() {
				return pid, Ending{Signal: status.Signal()}, nil
			}
			return pid, Ending{Status: status.ExitStatus()}, nil
		}
	}
}
