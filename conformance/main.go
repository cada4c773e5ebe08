// Conformance runs a sample of AMD's own test suites on Wavetank, and prints a table of the outcomes.
// `make conformance` starts it in the root that scripts/rocm-root makes. See docs/conformance.md.
package main

import (
	"context"
	_ "embed" // for the known failures
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

//go:embed known.txt
var knownText string

// config is what the flags choose.
type config struct {
	wavetank, logs string
	suites         []*suite
	gpus           []*target.GPU
	width          float64 // the sample's size, over the usual one
	seed           uint64
	jobs           int
	limit          time.Duration // for one case
	times          bool
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := conform(ctx, parseFlags())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "conformance:", err)
		os.Exit(1)
	}
}

func parseFlags() *config {
	c := &config{suites: suites, gpus: target.All(), width: 1}
	flag.StringVar(&c.wavetank, "wavetank", "wavetank", "the `command` to test")
	flag.StringVar(&c.logs, "logs", "build/conformance", "the `folder` for what the suites print")
	flag.Uint64Var(&c.seed, "seed", 1, "chooses the sample")
	flag.IntVar(&c.jobs, "jobs", min(runtime.NumCPU(), 4), "programs to run at once; one may take 5 GB")
	flag.DurationVar(&c.limit, "limit", 30*time.Second, "the time after which a case is given up")
	flag.BoolVar(&c.times, "times", false, "also report the time of each suite's dispatches, and of translating")
	flag.Func("sample", "a `factor` for the sample's size, or all (default 1)", func(text string) (err error) {
		c.width, err = parseWidth(text)
		return err
	})
	flag.Func("suites", "`names`, with commas (default all)", func(text string) (err error) {
		c.suites, err = parseList(text, lookUpSuite)
		return err
	})
	flag.Func("gpus", "`names`, with commas (default all)", func(text string) (err error) {
		c.gpus, err = parseList(text, target.Lookup)
		return err
	})
	flag.Parse()
	return c
}

func parseWidth(text string) (float64, error) {
	if strings.EqualFold(text, "all") {
		return math.Inf(1), nil
	}
	width, err := strconv.ParseFloat(text, 64)
	if err != nil || !(width > 0) {
		return 0, errors.New("give a number above 0, or all")
	}
	return width, nil
}

func parseList[T comparable](text string, lookUp func(string) (T, error)) (list []T, err error) {
	for name := range strings.SplitSeq(text, ",") {
		item, err := lookUp(strings.TrimSpace(name))
		if err != nil {
			return nil, err
		}
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list, nil
}

func conform(ctx context.Context, c *config) error {
	known, err := parseKnown(knownText)
	if err != nil {
		return fmt.Errorf("known.txt: %w", err)
	}
	jobs, err := c.listJobs()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(c.logs, 0o777); err != nil {
		return err
	}
	var running sync.WaitGroup
	slots := make(chan struct{}, max(c.jobs, 1))
	for _, j := range jobs {
		slots <- struct{}{}
		running.Go(func() {
			j.run(ctx)
			fmt.Fprintf(os.Stderr, "%v: %d cases in %.0f s\n", j, len(j.results), j.took.Seconds())
			<-slots
		})
		if ctx.Err() != nil {
			break
		}
	}
	running.Wait()
	err = report(os.Stdout, jobs, known)
	if c.times {
		err = errors.Join(err, reportTimes(os.Stdout, c.suites, jobs))
	}
	return errors.Join(err, ctx.Err())
}

// listJobs pairs each suite with the GPUs that it has code for.
func (c *config) listJobs() (jobs []*job, err error) {
	for _, s := range c.suites {
		gpus, err := s.runsOn(c.gpus)
		if err != nil {
			return nil, fmt.Errorf("%s is not installed: %w; run this through make conformance", s.name, err)
		}
		for _, gpu := range gpus {
			jobs = append(jobs, &job{config: c, suite: s, gpu: gpu})
		}
	}
	if len(jobs) == 0 {
		return nil, errors.New("none of those suites has code for any of those GPUs")
	}
	return jobs, nil
}
