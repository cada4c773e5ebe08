package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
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

// A task is a runner at work on a problem.
type task struct {
	runner
	problem *problem
	session *session
	result  measurement
}

// compare measures a kernel on each runner that takes it.
func (w *workspace) compare(
	ctx context.Context, k kernel, size int, runners []runner, timing schedule,
) (comparison, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel() // after an error, this ends the other launchers
	dir := w.path(k.name())
	defer w.discard(dir)

	own := k.problem(size)
	var tasks []*task
	for _, r := range runners {
		if p := r.problem(k, size, &own); p != nil {
			tasks = append(tasks, &task{runner: r, problem: p, result: measurement{Runner: r.name, Role: r.role}})
		}
	}

	steps := []func(*task) error{func(t *task) error { return t.start(ctx, w, k, filepath.Join(dir, t.name)) }}
	for range timing.rounds {
		steps = append(steps, func(t *task) error { return t.round(timing.period) })
	}
	for _, step := range append(steps, (*task).finish) {
		for _, t := range tasks {
			if err := step(t); err != nil {
				return comparison{}, fmt.Errorf("%s on %s: %w", k.name(), t.name, err)
			}
		}
	}
	result := comparison{Kernel: k.name(), Size: size, group: k.group}
	for _, t := range tasks {
		result.Measurements = append(result.Measurements, t.result)
	}
	return result, nil
}

func (t *task) start(ctx context.Context, w *workspace, k kernel, dir string) error {
	cmd, err := t.command(ctx, w, k)
	if err != nil {
		return err
	}
	args, err := t.problem.save(dir)
	if err != nil {
		return err
	}
	cmd.Args = slices.Concat(cmd.Args, []string{k.name()}, args)
	cmd.Dir = dir
	if w.keep {
		fmt.Fprintf(os.Stderr, "bench: cd %s && %v\n", dir, cmd) // it writes its results there
	}
	t.session, err = startSession(cmd)
	if err != nil {
		return err
	}
	for range t.warmUps() {
		if _, err := t.session.launch(); err != nil {
			return err
		}
	}
	return nil
}

// warmUps returns how many launches go untimed. The first compiles, but Wavetank translates only what runs often.
func (t *task) warmUps() int {
	if slices.Contains([]role{peer, interpreter, bounded, checked}, t.role) {
		return 1
	}
	return *warmUpFlag
}

func (t *task) round(period time.Duration) error {
	elapsed, err := t.session.sample(period)
	t.result.Rounds = append(t.result.Rounds, elapsed)
	return err
}

func (t *task) finish() error {
	resident, err := t.session.end()
	if err != nil {
		return err
	}
	t.result.Launches = t.session.launches
	t.result.Overhead = resident
	for _, a := range t.problem.arguments {
		t.result.Overhead -= 2 * int64(len(a.data))
	}
	if t.role != peer && t.role != bounded && t.role != checked {
		t.result.Stats, err = t.session.figures()
		if err != nil {
			return err
		}
	}
	return t.session.verify(t.problem)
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
