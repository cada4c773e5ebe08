package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/wavetank/wavetank/internal/record"
)

// A measurement is one kernel's verified time on one runner.
type measurement struct {
	Runner string          `json:"runner"`
	Rounds []time.Duration `json:"rounds_ns"`       // of one launch, in each round
	Stats  *record.Figures `json:"stats,omitempty"` // of all launches; nil for a peer
}

// A comparison holds measurements whose rounds alternated, and so pair up.
type comparison struct {
	Kernel       string        `json:"kernel"`
	Size         int           `json:"size"`
	Measurements []measurement `json:"measurements"`
}

// A schedule says how long to measure. In each round, each runner in turn launches for a period.
type schedule struct {
	rounds int
	period time.Duration
}

// compare measures a kernel on each runner.
func (w *workshop) compare(ctx context.Context, k kernel, size int, runners []runner, plan schedule) (comparison, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel() // after an error, this ends the other launchers
	dir := w.path(k.name)
	defer func() { _ = os.RemoveAll(dir) }() // large, but it goes with the workshop at the latest

	p := k.problem(size)
	args, err := p.save(dir)
	if err != nil {
		return comparison{}, err
	}
	c := comparison{k.name, size, make([]measurement, len(runners))}
	sessions := make([]*session, len(runners))

	start := func(i int, r runner) error {
		cmd, err := r.command(ctx, w, k.name)
		if err != nil {
			return err
		}
		cmd.Args = append(append(cmd.Args, k.name), args...)
		if sessions[i], err = startSession(cmd, filepath.Join(dir, r.name)); err != nil {
			return err
		}
		_, err = sessions[i].launch() // the first launch compiles or translates
		return err
	}
	round := func(i int, _ runner) error {
		elapsed, err := sessions[i].sample(plan.period)
		c.Measurements[i].Rounds = append(c.Measurements[i].Rounds, elapsed)
		return err
	}
	finish := func(i int, r runner) (err error) {
		c.Measurements[i].Runner = r.name
		if err := sessions[i].end(); err != nil {
			return err
		}
		if r.emulated {
			if c.Measurements[i].Stats, err = sessions[i].figures(k.name); err != nil {
				return err
			}
		}
		return sessions[i].verify(p)
	}

	steps := []func(int, runner) error{start}
	for range plan.rounds {
		steps = append(steps, round)
	}
	for _, step := range append(steps, finish) {
		for i, r := range runners {
			if err := step(i, r); err != nil {
				return comparison{}, fmt.Errorf("%s on %s: %w", k.name, r.name, err)
			}
		}
	}
	return c, nil
}

// save writes the arguments into a new folder, and returns how to tell a launcher of the problem.
func (p problem) save(dir string) ([]string, error) {
	if err := os.Mkdir(dir, 0o755); err != nil {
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
