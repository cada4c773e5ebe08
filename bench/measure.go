package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/wavetank/wavetank/internal/run/record"
)

// A measurement is one kernel's verified time on one runner.
type measurement struct {
	Runner   string          `json:"runner"`
	Role     role            `json:"role"`
	Rounds   []time.Duration `json:"rounds_ns"` // of one launch, in each round
	Launches int             `json:"launches"`
	// Overhead is the most memory that was resident, less the launcher's two copies of each buffer.
	Overhead int64           `json:"overhead_bytes"`
	Stats    *record.Figures `json:"stats,omitempty"` // of all launches; nil for a peer, and under the checks
}

// A comparison holds measurements whose rounds alternated, and so pair up.
type comparison struct {
	Kernel       string        `json:"kernel"`
	Size         int           `json:"size"`
	Measurements []measurement `json:"measurements"`

	group group
}

// A schedule says how long to measure. In each round, each runner in turn launches for a period.
type schedule struct {
	rounds int
	period time.Duration
}

// A contender is a runner at work on a problem.
type contender struct {
	runner
	problem *problem
	session *session
	result  measurement
}

// compare measures a kernel on each runner that takes it.
func (w *workshop) compare(ctx context.Context, k kernel, size int, runners []runner, plan schedule) (comparison, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel() // after an error, this ends the other launchers
	dir := w.path(k.name())
	defer w.discard(dir)

	own := k.problem(size)
	var contenders []*contender
	for _, r := range runners {
		if p := r.problem(k, size, &own); p != nil {
			contenders = append(contenders, &contender{runner: r, problem: p, result: measurement{Runner: r.name, Role: r.role}})
		}
	}

	steps := []func(*contender) error{func(c *contender) error { return c.start(ctx, w, k, filepath.Join(dir, c.name)) }}
	for range plan.rounds {
		steps = append(steps, func(c *contender) error { return c.round(plan.period) })
	}
	for _, step := range append(steps, (*contender).finish) {
		for _, c := range contenders {
			if err := step(c); err != nil {
				return comparison{}, fmt.Errorf("%s on %s: %w", k.name(), c.name, err)
			}
		}
	}
	result := comparison{Kernel: k.name(), Size: size, group: k.group}
	for _, c := range contenders {
		result.Measurements = append(result.Measurements, c.result)
	}
	return result, nil
}

func (c *contender) start(ctx context.Context, w *workshop, k kernel, dir string) error {
	cmd, err := c.command(ctx, w, k)
	if err != nil {
		return err
	}
	args, err := c.problem.save(dir)
	if err != nil {
		return err
	}
	cmd.Args, cmd.Dir = append(append(cmd.Args, k.name()), args...), dir
	if w.keep {
		fmt.Fprintf(os.Stderr, "bench: cd %s && %v\n", dir, cmd) // it writes its results there
	}
	if c.session, err = startSession(cmd); err != nil {
		return err
	}
	_, err = c.session.launch() // the first launch compiles or translates
	return err
}

func (c *contender) round(period time.Duration) error {
	elapsed, err := c.session.sample(period)
	c.result.Rounds = append(c.result.Rounds, elapsed)
	return err
}

func (c *contender) finish() error {
	resident, err := c.session.end()
	if err != nil {
		return err
	}
	c.result.Launches, c.result.Overhead = c.session.launches, resident
	for _, a := range c.problem.arguments {
		c.result.Overhead -= 2 * int64(len(a.data))
	}
	if c.role != peer && c.role != bounded && c.role != checked {
		if c.result.Stats, err = c.session.figures(); err != nil {
			return err
		}
	}
	return c.session.verify(c.problem)
}

// save writes the arguments into a new folder, and returns how to tell a launcher of the problem.
func (p *problem) save(dir string) ([]string, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	args := []string{p.grid.String(), p.group.String()}
	for i, a := range p.arguments {
		path := filepath.Join(dir, fmt.Sprint("argument-", i))
		if err := os.WriteFile(path, a.data, 0o644); err != nil {
			return nil, err
		}
		args = append(args, a.kind+":"+path)
	}
	return args, nil
}
