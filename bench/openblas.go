package main

import (
	"context"
	"slices"
	"time"
)

// openBLAS is that peer with each of its core types, ready to compute one product on one thread.
type openBLAS []*task

func (w *workspace) startOpenBLAS(ctx context.Context, name string, p problem) (openBLAS, error) {
	k := kernel{file: name, group: product}
	var tasks openBLAS
	for _, r := range openBLASRunners(1) {
		t := &task{runner: r, problem: &p}
		if err := t.start(ctx, w, k, w.path(name, r.name)); err != nil {
			return nil, err
		}
		tasks = append(tasks, t)
	}
	return tasks, nil
}

// time returns what the fastest takes just now.
func (o openBLAS) time() (time.Duration, error) {
	var times []time.Duration
	for _, t := range o {
		elapsed, err := t.session.sample(*periodFlag)
		if err != nil {
			return 0, err
		}
		times = append(times, elapsed)
	}
	return slices.Min(times), nil
}

// finish verifies the product.
func (o openBLAS) finish() error {
	for _, t := range o {
		if err := t.finish(); err != nil {
			return err
		}
	}
	return nil
}
