package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/wavetank/wavetank/internal/testenv"
)

// listener builds a program that prints the number of each signal that it
// gets, and exits with 9 at SIGTERM.
func listener(t *testing.T) string {
	t.Helper()
	const source = `#include <signal.h>
		#include <unistd.h>
		static void tell(int s) {
			char line[] = {'0' + s / 10, '0' + s % 10, '\n'};
			if (write(1, line, 3) != 3 || s == SIGTERM) _exit(9);
		}
		int main(void) {
			for (int s = 1; s <= SIGTERM; s++) signal(s, tell);
			for (tell(0);;) pause();
		}`
	path := filepath.Join(t.TempDir(), "listener")
	testenv.Run(t, []byte(source), "cc", "-xc", "-", "-o", path)
	return path
}

// running is a command that has printed its first line.
type running struct {
	*exec.Cmd
	t   *testing.T
	out *bufio.Reader
}

// start runs a script in a session of its own, which has a terminal if one is given.
func start(t *testing.T, script string, terminal *os.File) running {
	t.Helper()
	cmd := shell(t, script)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: terminal != nil}
	if terminal != nil {
		cmd.Stdin = terminal
	}
	out, err := cmd.StdoutPipe()
	testenv.Check(t, err)
	testenv.Check(t, cmd.Start())
	r := running{cmd, t, bufio.NewReader(out)}
	r.hears(0)
	return r
}

func (r running) hears(s syscall.Signal) {
	r.t.Helper()
	if line, err := r.out.ReadString('\n'); line != fmt.Sprintf("%02d\n", int(s)) {
		r.t.Fatalf("got %q, %v; want signal %d", line, err, s)
	}
}

// ends waits until no process holds the output open.
func (r running) ends(rest, ending string) {
	r.t.Helper()
	got, _ := io.ReadAll(r.out)
	_ = r.Wait()
	if string(got) != rest || r.ProcessState.String() != ending {
		r.t.Errorf("got %q and %v, want %q and %s", got, r.ProcessState, rest, ending)
	}
}

func TestSignalsReachTheProgram(t *testing.T) {
	r := start(t, "exec env --default-signal wavetank run "+listener(t), nil)
	relayed := []syscall.Signal{
		unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGABRT, unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM,
	}
	for _, s := range relayed {
		testenv.Check(t, r.Process.Signal(s))
		r.hears(s)
	}
	testenv.Check(t, r.Process.Signal(unix.SIGTERM))
	r.ends("15\n", exited(9))
}

func TestTheProgramDoesNotOutliveTheCommand(t *testing.T) {
	for _, s := range []syscall.Signal{unix.SIGTERM, unix.SIGKILL} {
		r := start(t, "exec env --default-signal wavetank run sh -c 'echo 00; exec sleep 100'", nil)
		testenv.Check(t, r.Process.Signal(s))
		r.ends("", "signal: "+s.String())
	}
}

func TestAnIgnoredHangUpStaysIgnored(t *testing.T) {
	script{`trap '' HUP; wavetank run sh -c 'kill -HUP $PPID $$; echo alive'`, exited(0), "alive\n", ""}.check(t)
}

func openTerminal(t *testing.T) (keyboard, terminal *os.File) {
	t.Helper()
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	testenv.Check(t, err)
	testenv.Check(t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(keyboard.Fd()), unix.TIOCGPTN)
	testenv.Check(t, err)
	terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	testenv.Check(t, err)
	t.Cleanup(func() { _, _ = keyboard.Close(), terminal.Close() })
	return keyboard, terminal
}

func TestCtrlCArrivesOnce(t *testing.T) {
	keyboard, terminal := openTerminal(t)
	r := start(t, "exec env --default-signal wavetank run "+listener(t), terminal)
	for range 20 {
		_, err := keyboard.WriteString("\x03")
		testenv.Check(t, err)
		r.hears(unix.SIGINT)
		testenv.Check(t, r.Process.Signal(unix.SIGUSR1)) // a repeat would come before this
		r.hears(unix.SIGUSR1)
	}
	testenv.Check(t, r.Process.Signal(unix.SIGTERM))
	r.ends("15\n", exited(9))
}

func TestAnInterruptSentToTheCommandEndsAProgramInATerminal(t *testing.T) {
	_, terminal := openTerminal(t)
	r := start(t, `exec env --default-signal wavetank run awk 'BEGIN { print "00"; fflush(); getline }'`, terminal)
	testenv.Check(t, r.Process.Signal(unix.SIGINT))
	r.ends("", "signal: interrupt")
}
