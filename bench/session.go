package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/wavetank/wavetank/internal/run/record"
)

// A session is a running launcher. It holds one problem, and is idle between launches.
type session struct {
	cmd    *exec.Cmd
	input  io.WriteCloser
	output *bufio.Reader

	launches int
}

func startSession(cmd *exec.Cmd) (*session, error) {
	cmd.Stderr = os.Stderr
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &session{cmd: cmd, input: input, output: bufio.NewReader(output)}, cmd.Start()
}

// launch runs the kernel once, and returns the time from its launch to its end.
func (s *session) launch() (elapsed time.Duration, err error) {
	_, err = fmt.Fprintln(s.input)
	if err == nil {
		_, err = fmt.Fscanln(s.output, &elapsed)
	}
	if err != nil {
		return 0, errors.Join(errors.New("the launcher stopped"), s.input.Close(), s.cmd.Wait())
	}
	s.launches++
	return elapsed, nil
}

// sample returns the median time of as many launches as fill a period, and at least one.
func (s *session) sample(period time.Duration) (time.Duration, error) {
	var times []time.Duration
	for start := time.Now(); len(times) == 0 || time.Since(start) < period; {
		elapsed, err := s.launch()
		if err != nil {
			return 0, err
		}
		times = append(times, elapsed)
	}
	return median(times), nil
}

// end lets the launcher save its results and exit. It returns the most bytes that were resident.
func (s *session) end() (resident int64, err error) {
	err = s.input.Close()
	if err == nil {
		_, err = fmt.Fscanln(s.output, &resident)
	}
	return resident, errors.Join(err, s.cmd.Wait())
}

// verify checks what the last launch of an ended session computed.
func (s *session) verify(p *problem) error {
	for i, a := range p.arguments {
		if a.check == nil {
			continue
		}
		result, err := os.ReadFile(filepath.Join(s.cmd.Dir, fmt.Sprint("result-", i)))
		if err != nil {
			return err
		}
		if err := a.check(result); err != nil {
			return fmt.Errorf("wrong result in argument %d: %w", i, err)
		}
	}
	return nil
}

// figures returns what --stats said of an ended session.
func (s *session) figures() (*record.Figures, error) {
	data, err := os.ReadFile(filepath.Join(s.cmd.Dir, statsFile))
	if err != nil {
		return nil, err
	}
	var report record.Report
	if err := json.Unmarshal(data, &report); err != nil {
		return nil, err
	}
	return &report.Totals, nil
}
