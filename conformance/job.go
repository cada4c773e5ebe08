package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/gpu"
)

// A job runs the sample of one suite on one GPU.
type job struct {
	*config
	suite *suite
	gpu   *target.GPU

	folder string    // the programs' working folder
	log    io.Writer // gets all that they print

	results  []result
	messages []string // that Wavetank printed during cases that did not fail
	err      error    // why it could not go on
	took     time.Duration
	work     gpu.Counts // only with -times
}

// A testCase is one of a program.
type testCase struct{ program, name string }

func (c testCase) String() string { return filepath.Base(c.program) + " " + c.name }

type result struct {
	testCase
	verdict verdict
	reason  string // empty if the program's own output gives it
}

// A verdict is how a case ended. If one runs twice, the greater verdict stands.
type verdict uint8

const (
	none verdict = iota
	skipped
	passed
	unfinished  // it was still running at the limit
	unsupported // it failed for want of a feature that Wavetank lacks
	failed
)

func (j *job) String() string { return j.suite.name + " on " + j.gpu.Name }

func (j *job) logPath() string { return filepath.Join(j.logs, j.suite.name+"-"+j.gpu.Name+".log") }

func (j *job) sampleSize() float64 { return j.suite.sampleSize(j.gpu, j.width) }

// startLimit is the time that a program may take for its first case.
// One that reads all its data takes minutes to start.
func (j *job) startLimit() time.Duration {
	if j.suite.data != nil {
		return j.limit + 20*time.Minute
	}
	return j.limit + time.Minute
}

func (j *job) run(ctx context.Context) {
	start := time.Now()
	j.err = j.runSample(ctx)
	j.took = time.Since(start)
}

func (j *job) runSample(ctx context.Context) error {
	log, err := os.Create(j.logPath())
	if err != nil {
		return err
	}
	defer log.Close() //nolint:errcheck // no verdict depends on it
	j.log = log
	j.folder, err = os.MkdirTemp("", "wavetank-conformance-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(j.folder) //nolint:errcheck // it is in the temporary folder anyway
	if data := j.suite.data; data != nil {
		if err := data.writeSample(j.dataPath(), j); err != nil {
			return err
		}
	}
	if prepare := j.suite.prepare; prepare != nil {
		if err := prepare(ctx, j.folder); err != nil {
			return err
		}
	}
	pending, err := j.choose(ctx)
	alone := j.suite.alone
	for len(pending) > 0 && err == nil {
		var results []result
		results, err = j.runBatch(ctx, nextBatch(pending, alone))
		// After a crash that no case can be blamed for, the next one runs alone.
		alone = j.suite.alone || len(results) == 0
		j.results = append(j.results, results...)
		pending = without(pending, results)
	}
	return err
}

func (j *job) dataPath() string { return filepath.Join(j.folder, filepath.Base(j.suite.data.path)) }

// nextBatch returns the first cases, as many as one process can be given.
func nextBatch(pending []testCase, alone bool) []testCase {
	const longestArgument = 127 << 10 // Linux allows 128 KiB, and a flag comes first
	n, length := 1, len(pending[0].name)
	for !alone && n < len(pending) && pending[n].program == pending[0].program {
		length += len(",") + len(pending[n].name)
		if length >= longestArgument {
			break
		}
		n++
	}
	return pending[:n]
}

func without(cases []testCase, done []result) []testCase {
	isDone := map[testCase]bool{}
	for _, r := range done {
		isDone[r.testCase] = true
	}
	return slices.DeleteFunc(cases, func(c testCase) bool { return isDone[c] })
}

// choose lists the cases of each program, and returns the sample.
func (j *job) choose(ctx context.Context) (chosen []testCase, err error) {
	programs, err := find(j.suite.programs)
	if err != nil {
		return nil, err
	}
	var all []testCase
	var candidates []candidate
	for _, program := range programs {
		names, err := j.list(ctx, program)
		if err != nil {
			return nil, fmt.Errorf("listing the cases of %s: %w", program, err)
		}
		for _, name := range names {
			all = append(all, testCase{program, name})
			candidates = append(candidates, candidate{program + j.suite.framework.group(name), j.suite.isQuick(name)})
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s lists no cases", j.suite.programs)
	}
	for _, i := range sample(candidates, j.sampleSize(), j.random()) {
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

// list returns each case of a program once.
func (j *job) list(ctx context.Context, program string) ([]string, error) {
	if names, listed := j.suite.lists.Load(program); listed {
		return names.([]string), nil
	}
	ctx, cancel := context.WithTimeout(ctx, j.startLimit())
	defer cancel()
	names, err := j.suite.framework.list(func(args ...string) (string, error) {
		cmd := j.command(ctx, program, args)
		cmd.Stderr = j.log
		output, err := cmd.Output()
		return string(output), err
	})
	seen := map[string]bool{}
	names = slices.DeleteFunc(names, func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated || j.suite.never != nil && j.suite.never.MatchString(name)
	})
	if err == nil && j.suite.sameCases {
		j.suite.lists.Store(program, names)
	}
	return names, err
}

// command prepares a program, free of the caller's settings for GoogleTest. The end of ctx kills its children too.
func (j *job) command(ctx context.Context, program string, args []string) *exec.Cmd {
	s := j.suite
	// The suites' own threads would spin while kernels need the cores, and what a killed run leaves goes with the folder.
	variables := append([]string{"OMP_WAIT_POLICY=passive", "TMPDIR=" + j.folder}, s.settings...)
	if s.dataVariable != "" {
		variables = append(variables, s.dataVariable+"="+j.folder+"/")
	} else if s.data != nil {
		args = append([]string{"--data", j.dataPath()}, args...)
	}
	run := []string{"run", "--gpu", j.gpu.Name}
	if j.times {
		run = append(run, "--stats", j.statsPath())
	}
	line := slices.Concat(run, s.flags, []string{program}, s.args, args)
	cmd := exec.CommandContext(ctx, j.wavetank, line...)
	cmd.Dir = j.folder
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GTEST_") })
	cmd.Env = append(cmd.Env, variables...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	fmt.Fprintf(j.log, "$ %.2000s\n", strings.Join(slices.Concat(variables, cmd.Args), " "))
	return cmd
}
